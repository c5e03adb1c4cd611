package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.sim.promises.BrokenPromiseException;
import io.fenceline.sim.scenario.Scenario;
import io.fenceline.sim.scenario.Transcript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Plays each scenario under {@code src/test/scenarios}. A line that starts with {@code >} is a
 * step, one with {@code #} a comment, and the rest is what the step before must print. {@code
 * -Drewrite} writes what is printed into the files, to be reviewed as a diff.
 */
class ScenarioTest {
  private static final Path FOLDER = Path.of("src/test/scenarios");

  static List<Named<List<String>>> scenarios() throws IOException {
    List<Named<List<String>>> scenarios = new ArrayList<>();
    try (Stream<Path> files = Files.walk(FOLDER)) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        if (System.getProperty("rewrite") != null) {
          Files.write(file, Transcript.replay(Files.readAllLines(file)));
        }
        List<String> lines = Files.readAllLines(file);
        int from = 0;
        for (int to = 1; to <= lines.size(); to++) {
          if (to == lines.size() || Transcript.beginsScenario(lines.get(to))) {
            scenarios.add(
                Named.of(FOLDER.relativize(file) + ":" + (from + 1), lines.subList(from, to)));
            from = to;
          }
        }
      }
    }
    // A file may open with a comment, which is no scenario.
    scenarios.removeIf(
        scenario -> scenario.getPayload().stream().allMatch(line -> line.matches("(#.*)?")));
    return scenarios;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("scenarios")
  void playsAsWritten(List<String> written) {
    assertThat(String.join("\n", Transcript.replay(written))).isEqualTo(String.join("\n", written));
  }

  @Test
  void aDeviceThatLiesIsCaughtByGroundTruth() {
    Scenario scenario = new Scenario("start");
    scenario.play("device dc1 db lying");

    assertThatThrownBy(() -> scenario.play("failover dc2 accept-data-loss"))
        .isInstanceOf(BrokenPromiseException.class)
        .hasMessageStartingWith("silence proves nothing");
  }

  @Test
  void aDebtThatEndsOnALieIsCaughtByGroundTruth() {
    Scenario scenario = new Scenario("start");
    List.of(
            "site dc1 is-cut-off",
            "wait 5",
            "failover dc2 attest=dc1",
            "device dc1 host lying",
            "device dc1 db dark",
            "site dc1 is-reconnected")
        .forEach(scenario::play);

    assertThatThrownBy(() -> scenario.play("wait 30"))
        .isInstanceOf(BrokenPromiseException.class)
        .hasMessageStartingWith("no waiver");
  }
}
