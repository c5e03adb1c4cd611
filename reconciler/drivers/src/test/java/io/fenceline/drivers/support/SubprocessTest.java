package io.fenceline.drivers.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.io.TempDir;

class SubprocessTest {
  /** Repeated, since a killed program is sometimes gone at once without being waited for. */
  @RepeatedTest(10)
  void aDaemonsStarterHasExitedWhenTheRunEnds(@TempDir Path directory) throws IOException {
    Path ids = directory.resolve("ids");
    String starter = "sleep 60 & echo $$ $! > \"$0.new\"; mv \"$0.new\" \"$0\"; wait";

    new Subprocess("starter", List.of("/bin/sh", "-c", starter, ids.toString()))
        .startsDaemon(() -> Files.exists(ids))
        .run(Deadline.after(Duration.ofSeconds(30)))
        .orThrow();

    String[] written = Files.readString(ids).strip().split(" ", -1);
    boolean starterIsThere = Files.exists(Path.of("/proc", written[0]));
    ProcessHandle daemon = ProcessHandle.of(Long.parseLong(written[1])).orElseThrow();
    try {
      assertThat(starterIsThere).as("the starter is still there").isFalse();
      assertThat(ProcessTable.find(daemon.pid())).as("the daemon").isPresent();
      assertThat(ProcessHandle.current().descendants()).doesNotContain(daemon);
    } finally {
      daemon.destroyForcibly();
    }
  }
}
