package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Readings and diagnoses, asked of every node through the store. */
class NodeQueryTest extends AdoptedPlanFixture {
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
    assertThat(queryKeys()).isEmpty();
  }

  @Test
  void aDiagnosisReachesEveryLiveNodeAndItsAnswersAreDeletedOnceRead() {
    sim.simNode(DC1).kill();
    runSeconds(5);

    DiagnosisResults results = result(node().diagnose(List.of(PlanTemplate.PLAN)));

    assertThat(results.nodeAddresses().keySet())
        .map(String::valueOf)
        .containsExactly("dc2", "witness");
    assertThat(results.rows())
        .filteredOn(
            row -> row.site().name().equals(DC2) && row.target().name().equals(PlanTemplate.BMC))
        .extracting(row -> row.node() + (row.diagnosis() == null ? " none" : " diagnosed"))
        .containsExactly("dc1 none", "dc2 diagnosed", "witness diagnosed");
    runSeconds(1);
    assertThat(queryKeys()).isEmpty();
  }

  @Test
  void diagnosesBeyondTheLimitAreRefusedUntilOneHasEnded() {
    List<PlanName> plans = List.of(PlanTemplate.PLAN);
    List<CompletableFuture<DiagnosisResults>> underWay =
        Stream.generate(() -> node().diagnose(plans)).limit(4).toList();

    assertThat(node().diagnose(plans)).isCompletedExceptionally();
    underWay.forEach(this::result);
    assertThat(result(node().diagnose(plans)).plans()).hasSize(1);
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

  private List<String> queryKeys() {
    return sim.store().snapshot().entries().stream()
        .map(entry -> entry.key())
        .filter(key -> key.startsWith(StoreKeys.QUERIES) || key.startsWith(StoreKeys.ANSWERS))
        .toList();
  }
}
