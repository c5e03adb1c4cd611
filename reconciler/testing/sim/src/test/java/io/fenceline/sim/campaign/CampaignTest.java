package io.fenceline.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CampaignTest {
  private static final int SEEDS = 4_000;

  @Test
  void thePromisesHoldAndEveryStateRuleAndFaultIsReached() {
    Campaign campaign = Campaign.run(1, SEEDS);
    System.out.println(campaign.report());

    assertThat(campaign.failures())
        .withFailMessage(() -> SeedExplainer.explain(campaign.failures().firstKey()))
        .isEmpty();
    assertThat(campaign.neverReached()).isEmpty();
  }

  @Test
  void aCampaignThatIsTooShortSaysWhatItMissed() {
    assertThat(Campaign.run(1, 1).neverReached())
        .contains("history: MISWIRED")
        .doesNotContain("states: ACTIVE");
  }

  @Test
  void aSeedReplaysExactly() {
    for (long seed = 1; seed <= 10; seed++) {
      assertThat(trace(seed))
          .anyMatch(line -> line.contains("the faults end"))
          .isEqualTo(trace(seed))
          .isNotEqualTo(trace(seed + 1));
    }
  }

  @Test
  void theProgramSaysHowToUseIt() {
    ByteArrayOutputStream printed = new ByteArrayOutputStream();

    assertThat(
            Simulate.run(
                List.of("--explain"), new PrintStream(printed, true, StandardCharsets.UTF_8)))
        .isEqualTo(2);
    assertThat(printed.toString(StandardCharsets.UTF_8)).startsWith("Usage: bin/simulate");
  }

  private static List<String> trace(long seed) {
    List<String> lines = new ArrayList<>();
    new SeedRun(seed).tracingTo(lines::add).run();
    return lines;
  }
}
