package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** A site's targets, read from every node. */
class SurveyTest extends AdoptedPlanFixture {
  @Test
  void everyNodeThatMayLeadReadsTheLeadersTargetsAndNoStateChanges() {
    runSeconds(60);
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
    sim.simNode(DC1).kill();
    runSeconds(5);
    CompletableFuture<Optional<SiteReadings>> asked = node().readings(PlanTemplate.PLAN, DC2, 3);
    sim.simNode(DC2).kill();

    assertThat(result(asked).orElseThrow().readings())
        .extracting(SiteReadings.Row::detail)
        .containsExactly("node dc1 is silent", "node dc2 gave no answer", "on");
    runSeconds(80);
    assertThat(keys())
        .noneMatch(
            key -> key.startsWith(StoreKeys.SURVEYS) || key.startsWith(StoreKeys.SURVEY_RESULTS));
  }

  @Test
  void aHungDeviceCostsOnlyItsOwnRows() {
    sim.world().at(PlanTemplate.PLAN, DC2).setBehavior(PlanTemplate.BMC, DeviceBehavior.HUNG);

    assertThat(rows(DC2, null))
        .contains("db dc2 FENCED", "host dc2 UNKNOWN", "host witness UNKNOWN");
  }

  @Test
  void anUnknownSiteOrLevelHasNoReadings() {
    assertThat(result(node().readings(PlanTemplate.PLAN, new SiteName("dc9"), null))).isEmpty();
    assertThat(result(node().readings(PlanTemplate.PLAN, DC2, 2))).isEmpty();
  }

  private List<String> rows(SiteName site, @Nullable Integer level) {
    return result(node().readings(PlanTemplate.PLAN, site, level)).orElseThrow().readings().stream()
        .map(row -> row.target() + " " + row.node() + " " + row.state())
        .toList();
  }

  private List<String> keys() {
    return sim.store().snapshot().entries().stream().map(entry -> entry.key()).toList();
  }
}
