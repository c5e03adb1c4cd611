package io.fenceline.stores;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction.Write;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullJournalDiskTest {
  /** Runs in a mount namespace of its own, in which the directory is a small disk. */
  static final class OnSmallDisk {
    public static void main(String[] args) throws IOException {
      Path filler = Path.of(args[0], "filler");
      try (Journal journal = SqliteJournal.open(Path.of(args[0], "journal.db"))) {
        report("empty", journal);
        try {
          Files.write(filler, new byte[4 << 20]);
        } catch (IOException full) {
          report("full", journal);
        }
        boolean failed =
            journal
                .write(List.of(new Write("key", "x".repeat(100_000))))
                .handle((done, error) -> error != null)
                .join();
        System.out.println("write failed: " + failed);
        Files.delete(filler);
        report("freed", journal);
        journal.write(List.of(new Write("key", "value"))).join();
      }
    }

    private static void report(String when, Journal journal) {
      System.out.println(when + ": " + journal.findProblem().join().orElse("writable"));
    }
  }

  @Test
  void aFullDiskShowsBeforeAWriteFailsAndClearsByItself(@TempDir Path disk) throws Exception {
    Services.requireRoot("mount a small disk");
    Process process =
        new ProcessBuilder(
                Services.program("unshare", "util-linux").toString(),
                "--mount",
                "sh",
                "-c",
                "mount -t tmpfs -o size=2m journal \"$0\" && exec \"$@\" \"$0\"",
                disk.toString(),
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                OnSmallDisk.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    assertThat(output)
        .containsSubsequence(
            "empty: writable",
            "full: " + disk.resolve("journal.db") + ": No space left on device",
            "write failed: true",
            "freed: writable");
  }
}
