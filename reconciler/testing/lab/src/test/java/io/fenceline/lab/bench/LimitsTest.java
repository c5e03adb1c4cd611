package io.fenceline.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.Main;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What {@link LimitsBenchmark} times, without the clock. */
class LimitsTest {
  private static final List<String> FENCELINE =
      List.of(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          "-cp",
          System.getProperty("java.class.path"),
          Main.class.getName());

  @TempDir Path directory;

  @ParameterizedTest
  @MethodSource("io.fenceline.lab.bench.LargeRepository#pastALimit")
  void tooMuchIsRefusedInASmallHeap(LargeRepository repository) throws Exception {
    assertThat(validate(repository)).contains("-Xmx256m", repository.says());
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("io.fenceline.lab.bench.LargeRepository#atTheLimits")
  void theMostThatIsAllowedFitsASmallHeap(LargeRepository repository) throws Exception {
    assertThat(validate(repository)).contains("-Xmx256m", repository.says());
  }

  private String validate(LargeRepository repository) throws IOException, InterruptedException {
    repository.writeTo(directory);
    return SmallHeap.validate(FENCELINE, directory);
  }
}
