package io.fenceline.sim.planted;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.sim.promises.BrokenPromiseException;
import io.fenceline.sim.promises.Promise;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Shows that the simulator can fail. */
class PlantedFaultTest {
  private static final int BATCH = 8;
  private static final int MAX_SEEDS = 1_500;
  private static PlantedBuild build;

  @BeforeAll
  static void compile(@TempDir Path folder) throws IOException {
    build = new PlantedBuild(PlantedFault.ALL, folder);
  }

  @AfterAll
  static void close() throws IOException {
    build.close();
  }

  static List<PlantedFault> faults() {
    return PlantedFault.ALL;
  }

  @ParameterizedTest
  @MethodSource("faults")
  void isCaughtByASeedThatPassesWithoutIt(PlantedFault fault) throws ReflectiveOperationException {
    Map.Entry<?, ?> caught = search(fault);
    if (!caught.getKey().equals(fault.hint())) {
      System.out.printf("new hint for \"%s\": %s%n", fault, caught.getKey());
    }

    assertThat(Stream.of(Promise.values()))
        .anyMatch(promise -> caught.getValue().toString().startsWith(promise + ": "));
    assertThat(build.failures("", (Long) caught.getKey(), 1)).isEmpty();
  }

  /** Seeds move with every change, and a transcript does not. */
  @ParameterizedTest
  @MethodSource("faults")
  void breaksItsPromiseInItsTranscript(PlantedFault fault)
      throws IOException, ReflectiveOperationException {
    List<String> written = Files.readAllLines(fault.transcript());

    assertThat(build.replay("", written)).isEqualTo(written);
    // The planted build has its own copy of each class, so the exception is known by its name.
    assertThatThrownBy(
            () -> build.replay(fault.name(), written), "%s with the fault", fault.transcript())
        .cause()
        .hasMessageStartingWith(fault.breaks() + ": ")
        .extracting(broken -> broken.getClass().getName())
        .isEqualTo(BrokenPromiseException.class.getName());
  }

  @Test
  void aFailureIsExplainedInAPage() throws ReflectiveOperationException {
    PlantedFault fault = PlantedFault.ALL.get(0);
    Map.Entry<?, ?> caught = search(fault);

    assertThat(build.diagnosis(fault.name(), (Long) caught.getKey()).lines())
        .hasSizeBetween(5, 70)
        .anyMatch(line -> line.contains(" REVOKED "))
        .last()
        .asString()
        .startsWith(caught.getValue().toString().split(":", 2)[0]);
  }

  /** Every change to the product moves the seeds, so a hint that no longer fits only costs time. */
  private static Map.Entry<?, ?> search(PlantedFault fault) throws ReflectiveOperationException {
    Map<?, ?> failures = build.failures(fault.name(), fault.hint(), 1);
    for (long first = 1; failures.isEmpty() && first <= MAX_SEEDS; first += BATCH) {
      failures = build.failures(fault.name(), first, BATCH);
    }
    assertThat(failures).as("seeds that catch %s", fault).isNotEmpty();
    return failures.entrySet().iterator().next();
  }
}
