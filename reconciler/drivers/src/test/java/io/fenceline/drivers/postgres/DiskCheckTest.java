package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.DISK_FILLING;
import static io.fenceline.driver.WorkloadProblem.Kind.DISK_FULL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.testkit.Services;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiskCheckTest {
  private static final long GIB = 1L << 30;

  @TempDir private Path mountPoint;

  @Test
  void findsEachWayInWhichADiskBecomesUnusable() throws IOException {
    try (PrivateMounts shell = new PrivateMounts(mountPoint)) {
      shell.run("mount -t tmpfs -o size=200m,nr_inodes=500 data . && cd $PWD");
      shell.run("mkdir -p pg_wal pg_tblspc/16384 && truncate -s 16M pg_wal/" + "0".repeat(24));
      DiskCheck check = new DiskCheck(new DataDirectory(shell.directory()));
      shell.run("fallocate -l 150M fill");
      assertThat(check.problems(deadline())).isEmpty();
      assertThat(DiskCheck.roomFor(shell.directory().resolve("a/b"), 40 << 20, "a copy")).isEmpty();
      assertThat(
              DiskCheck.roomFor(shell.directory().resolve("a/b"), GIB, "a copy")
                  .orElseThrow()
                  .cause())
          .endsWith("has 50.0 MiB free, and a copy needs 1.0 GiB");

      shell.run("fallocate -l 185M fill");
      assertThat(check.problems(deadline()))
          .extracting(WorkloadProblem::kind)
          .containsExactly(DISK_FULL);
      assertThat(check.full(deadline()).orElseThrow().cause())
          .contains("pg_wal is full", "36.0 MiB");

      // Smaller segments need less room.
      shell.run("truncate -s 1M pg_wal/0*");
      assertThat(check.problems(deadline()))
          .extracting(WorkloadProblem::kind)
          .containsExactly(DISK_FILLING);
      assertThat(check.full(deadline())).isEmpty();

      shell.run("rm fill && mount -t tmpfs -o size=2m tablespace pg_tblspc/16384");
      assertThat(causes(shell)).singleElement().asString().contains("16384 is full");

      shell.run("umount pg_tblspc/16384 && rmdir pg_tblspc/16384 && ln -s absent pg_tblspc/16384");
      assertThat(causes(shell)).singleElement().asString().contains("16384 is missing");

      shell.run("rm pg_tblspc/16384 && chmod 500 pg_wal");
      assertThat(causes(shell)).singleElement().asString().matches(".*cannot write to .*pg_wal");

      shell.run("chmod 700 pg_wal && touch $(seq 490)");
      assertThat(causes(shell)).singleElement().asString().contains("run out of inodes");

      shell.run("rm $(seq 490) && mount -o remount,bind,ro $PWD");
      assertThat(causes(shell)).hasSize(2).allMatch(cause -> cause.contains("cannot write"));
    }
  }

  @Test
  void aLargeDiskIsNotFillingUpWhileItHasHundredsOfGigabytes() {
    assertThat(onTenTerabytes(500 * GIB)).isEmpty();
    assertThat(onTenTerabytes(50 * GIB)).contains(DISK_FILLING);
    assertThat(onTenTerabytes(1 << 20)).contains(DISK_FULL);
  }

  private Optional<WorkloadProblem.Kind> onTenTerabytes(long free) {
    return DiskCheck.judgeSpace(mountPoint, free, 10_000 * GIB, 36 << 20)
        .map(WorkloadProblem::kind);
  }

  /** With a new check, which has not counted the inodes yet. */
  private static List<String> causes(PrivateMounts shell) {
    return new DiskCheck(new DataDirectory(shell.directory()))
        .problems(deadline()).stream().map(WorkloadProblem::cause).toList();
  }

  private static Deadline deadline() {
    return Deadline.after(PostgresSites.CALL_TIMEOUT);
  }

  /** A shell in a mount namespace of its own. Its mounts end with it. */
  private static final class PrivateMounts implements AutoCloseable {
    private final Process process;
    private final Writer input;
    private final BufferedReader output;

    PrivateMounts(Path directory) throws IOException {
      String unshare = Services.program("unshare", "util-linux").toString();
      process =
          new ProcessBuilder(unshare, Services.isRoot() ? "-m" : "-rm", "sh")
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .start();
      input = process.outputWriter(UTF_8);
      output = process.inputReader(UTF_8);
    }

    /** The shell's working directory, as the shell sees it. */
    Path directory() {
      return Path.of("/proc/" + process.pid() + "/cwd");
    }

    void run(String command) throws IOException {
      input.write(command + "; echo $?\n");
      input.flush();
      assertThat(output.readLine()).as(command).isEqualTo("0");
    }

    @Override
    public void close() {
      process.destroyForcibly();
    }
  }
}
