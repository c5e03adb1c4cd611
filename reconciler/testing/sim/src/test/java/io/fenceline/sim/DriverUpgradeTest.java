package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.SettingKind;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The plan in force has no setting kinds, as in format 1, and Git is read with newer drivers. */
class DriverUpgradeTest extends EditedPlanFixture {
  private static final Map<SettingKind, Set<String>> KINDS =
      Map.of(
          SettingKind.TIMING, Set.of("wait"),
          SettingKind.NOT_A_DESTINATION, Set.of("user"));

  private int historyBefore;

  @BeforeEach
  void storeThePlanWithoutKinds() {
    commit(sending("home", 1, Map.of()));
    approve();
    assertThat(state().plan()).isEqualTo(sending("home", 1, Map.of()));
    historyBefore = history().size();
  }

  @Test
  void anUnchangedPlanIsNotHeldAndLeavesNoHistory() {
    commit(sending("home", 1, KINDS));

    assertThat(state().plan()).isEqualTo(sending("home", 1, KINDS));
    assertThat(history()).hasSize(historyBefore);
  }

  @Test
  void anUnchangedPlanIsNotHeldDuringAFailover() {
    sim.world().host(DC1).cutMains();
    runSeconds(5);
    submit(Command.Failover.to(DC2));
    Plan upgraded = sending("home", 1, KINDS);
    Site owner = upgraded.site(DC1);
    Target probe = Objects.requireNonNull(owner.probe());
    upgraded =
        upgraded.withSite(
            owner.withProbe(
                probe.describedAs(Set.of(Ability.CHEAP_READS), Set.of(), probe.settingKinds())));
    commit(upgraded);

    assertThat(state().operation()).isNotNull();
    assertThat(held()).isEmpty();
    assertThat(state().plan()).isEqualTo(upgraded);
  }

  @Test
  void aHarmlessEditMadeDuringTheUpgradeApplies() {
    commit(sending("home", 2, KINDS));

    assertThat(state().plan()).isEqualTo(sending("home", 2, KINDS));
  }

  @Test
  void aNewDestinationMadeDuringTheUpgradeIsHeld() {
    commit(sending("away", 1, KINDS));

    assertThat(held()).anyMatch(hold -> hold.contains("dc1/db would send the secret db"));
  }

  private static Plan sending(String url, int wait, Map<SettingKind, Set<String>> kinds) {
    Map<String, Object> settings =
        Map.of("url", url, "wait", wait, "user", "fencer", "password", Map.of("secret", "db"));
    Plan plan = plan();
    for (Site site : List.copyOf(plan.sites().values())) {
      plan =
          edited(
              plan,
              site.name(),
              PlanTemplate.DATABASE,
              target ->
                  with(target, settings, target.abilities())
                      .describedAs(target.abilities(), Set.of("password"), kinds));
    }
    return plan;
  }
}
