package io.fenceline.drivers.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AutoConfTest {
  @Test
  void editsFromSeveralThreadsAreAllKept(@TempDir Path path) {
    List<String> lines = IntStream.range(0, 16).mapToObj(i -> "setting" + i + " = 1").toList();

    lines.stream()
        .map(
            line ->
                CompletableFuture.runAsync(
                    () -> AutoConf.append(new DataDirectory(path), List.of(line)),
                    task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(AutoConf.lines(new DataDirectory(path))).containsExactlyInAnyOrderElementsOf(lines);
  }
}
