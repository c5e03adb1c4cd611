package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** A site's targets, read from every node. */
class SurveyTest extends OnAdoptedPlan {
  @Test
  void everyNodeThatMayLeadReadsTheLeadersTargetsAndNoStateChanges() {
    pass(60);
    PlanState before = state();

    assertThat(rows(DC2, null))
        .startsWith(
            "db dc2 FENCED",
            "host dc1 NOT_FENCED",
            "host dc2 NOT_FENCED",
            "host witness NOT_FENCED",
            "edge dc2 NOT_FENCED");
    assertThat(rows(DC2, 1)).containsExactly("db dc2 FENCED");
    assertThat(state()).isEqualTo(before);
  }

  @Test
  void aSilentNodeAndOneThatDiesMeanwhileAreNamed() {
    sim.seat(DC1).kill();
    pass(5);
    CompletableFuture<Optional<SiteReadings>> asked = node().readings(Blueprint.PLAN, DC2, 3);
    sim.seat(DC2).kill();

    assertThat(result(asked).orElseThrow().readings())
        .extracting(SiteReadings.Row::detail)
        .containsExactly("node dc1 is silent", "node dc2 gave no answer", "on");
    pass(80);
    assertThat(keys())
        .noneMatch(key -> key.startsWith(Keys.SURVEYS) || key.startsWith(Keys.SURVEY_RESULTS));
  }

  @Test
  void aHungDeviceCostsOnlyItsOwnRows() {
    sim.world().at(Blueprint.PLAN, DC2).setHealth(Blueprint.BMC, Health.HUNG);

    assertThat(rows(DC2, null))
        .contains("db dc2 FENCED", "host dc2 UNKNOWN", "host witness UNKNOWN");
  }

  @Test
  void anUnknownSiteOrLevelHasNoReadings() {
    assertThat(result(node().readings(Blueprint.PLAN, new SiteName("dc9"), null))).isEmpty();
    assertThat(result(node().readings(Blueprint.PLAN, DC2, 2))).isEmpty();
  }

  private List<String> rows(SiteName site, @Nullable Integer level) {
    return result(node().readings(Blueprint.PLAN, site, level)).orElseThrow().readings().stream()
        .map(row -> row.target() + " " + row.node() + " " + row.state())
        .toList();
  }

  private List<String> keys() {
    return sim.store().snapshot().entries().stream().map(entry -> entry.key()).toList();
  }
}
