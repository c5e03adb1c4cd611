package io.fenceline.stores;

import static io.fenceline.stores.RetryingStoreClient.putting;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction.Write;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.stores.sqlite.SqliteStore;
import io.fenceline.support.UserException;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** SQLite on disks that are full or noexec. Each case runs in a mount namespace of its own. */
class SqliteDiskTest {
  @TempDir Path disk;

  static final class OnSmallDisk {
    public static void main(String[] args) throws IOException {
      Path filler = Path.of(args[0], "filler");
      Path file = Path.of(args[0], "journal.db");
      try (Journal journal = SqliteJournal.open(file);
          Store store = SqliteStore.open(Path.of(args[0], "store.db"))) {
        assertThat(journal.findProblem().join()).isEmpty();
        assertThat(store.commit(putting("k", "v")).join()).isEqualTo(new CommitResult.Committed(2));

        // Together these are several times the reserve. The disk is filled again after each.
        for (int i = 0; i < 200; i++) {
          fill(filler);
          journal.write(List.of(new Write("k" + i % 5, "x".repeat(10_000)))).join();
          assertThat(store.commit(putting("k" + i % 5, "x".repeat(10_000))).join())
              .isEqualTo(new CommitResult.Committed(3 + i));
        }
        assertThat(journal.findProblem().join()).contains(file + ": No space left on device");

        String tooLarge = "x".repeat(1 << 20);
        assertThat(
                journal.write(List.of(new Write("large", tooLarge))).handle((done, e) -> e).join())
            .hasMessageContaining("disk is full");
        assertThat(store.commit(putting("large", tooLarge)).join().toString())
            .contains("disk is full");

        Files.delete(filler);
        assertThat(journal.findProblem().join()).isEmpty();
        assertThat(store.commit(putting("k", "v")).join())
            .isEqualTo(new CommitResult.Committed(203));
      }
      fill(filler);
      try (Journal journal = SqliteJournal.open(file)) {
        assertThat(journal.contents()).hasSize(5);
      }
      System.out.println("done");
    }

    private static void fill(Path filler) {
      assertThatIOException()
          .isThrownBy(
              () ->
                  Files.write(
                      filler,
                      new byte[4 << 20],
                      StandardOpenOption.CREATE,
                      StandardOpenOption.APPEND));
    }
  }

  /** Its first attempt has no directory that allows programs. Its second has the data directory. */
  static final class OnNoexecDisk {
    public static void main(String[] args) throws IOException {
      try {
        SqliteJournal.open(Path.of(args[0], "journal.db")).close();
      } catch (UserException e) {
        System.out.println(e.getMessage());
      }
      SqliteJournal.open(Path.of(args[0], "data", "journal.db")).close();
      System.out.println("done");
    }
  }

  @Test
  void aFullDiskIsReportedWhileTheWritesOfAFailoverStillFitAndClearsByItself() throws Exception {
    assertThat(run("mount -t tmpfs -o size=4m disk \"$0\"", OnSmallDisk.class)).contains("done");
  }

  @Test
  void theLibraryIsLoadedFromAnyDirectoryThatAllowsItOrTheRemedyIsGiven() throws Exception {
    String mounts =
        """
        mount -t tmpfs -o noexec disk "$0" && mkdir "$0/data" && mount -t tmpfs data "$0/data" &&
        mount --bind /var/tmp /var/tmp && mount -o remount,bind,noexec /var/tmp &&
        export JAVA_TOOL_OPTIONS="-Djava.io.tmpdir=$0 -Duser.home=$0"\
        """;
    assertThat(run(mounts, OnNoexecDisk.class))
        .containsSubsequence(disk + " (it is mounted noexec)", "-Dorg.sqlite.tmpdir=", "done")
        .doesNotContain("journal");
  }

  private String run(String mounts, Class<?> main) throws Exception {
    Services.requireRoot("mount a small disk");
    Process process =
        new ProcessBuilder(
                Services.program("unshare", "util-linux").toString(),
                "--mount",
                "sh",
                "-c",
                mounts + " && exec \"$@\" \"$0\"",
                disk.toString(),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
