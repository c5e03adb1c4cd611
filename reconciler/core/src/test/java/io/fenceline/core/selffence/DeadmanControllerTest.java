package io.fenceline.core.selffence;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.Fixture;
import io.fenceline.core.selffence.DeadmanController.PlanSite;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The races between plans that whole simulated nodes seldom hit. */
class DeadmanControllerTest {
  private static final PlanSite ERP = new PlanSite(new PlanName("erp"), Fixture.DC1);
  private static final PlanSite CRM = new PlanSite(new PlanName("crm"), Fixture.DC1);

  private final DeadmanController keeper = new DeadmanController(Duration.ZERO);

  @Test
  void aPlanThatJoinsDuringACallWaitsForOneOfItsOwnWhichComesEarly() {
    keeper.register(ERP, holding(40, 100));
    assertThat(begin(0).action()).isEqualTo(Action.ARM);
    keeper.register(CRM, holding(40, 100));
    assertThat(keeper.beginNextCall(at(0))).isEmpty();
    keeper.callEnded(Outcome.done(""));
    assertThat(keeper.status(CRM, at(0))).isEqualTo(DeadmanStatus.UNKNOWN);

    assertThat(keeper.nextWakeUp(at(0))).contains(at(1));
    assertThat(complete(1)).isEqualTo(Action.RENEW);
    assertThat(keeper.status(CRM, at(1)).expiry()).isEqualTo(at(40));
    assertThat(keeper.nextWakeUp(at(1))).contains(at(11));
  }

  @Test
  void aLongerTimeOutCountsFromWhenItIsSentEvenIfThatFails() {
    keeper.register(ERP, holding(40, 100));
    keeper.register(CRM, holding(8, 100));
    complete(0);
    assertThat(keeper.status(ERP, at(0)).expiry()).isEqualTo(at(8));

    keeper.unregister(CRM);
    assertThat(begin(1).target().expiresAfter()).isEqualTo(at(40));
    assertThat(keeper.status(ERP, at(1)).expiry()).isEqualTo(at(40));
    keeper.callEnded(Outcome.failed("no answer"));
    assertThat(keeper.status(ERP, at(2)).expiry()).isEqualTo(at(40));
  }

  @Test
  void aPlanThatComesBackDuringTheDisarmIsNotToldThatTheSwitchRuns() {
    keeper.register(ERP, holding(40, 100));
    complete(0);
    keeper.register(ERP, new DeadmanDemand(dog(40), false, at(100)));
    assertThat(begin(1).action()).isEqualTo(Action.DISARM);
    assertThat(keeper.hasReleased(ERP, at(1))).isFalse();

    keeper.register(ERP, holding(40, 100));
    assertThat(keeper.status(ERP, at(1)).expiry()).isNull();
    keeper.callEnded(Outcome.done(""));
    assertThat(complete(2)).isEqualTo(Action.ARM);
  }

  @Test
  void aPlanIsToldWhichPlanBlocksTheRenewalAndArmsOnceThatReleasesTheSwitch() {
    keeper.register(ERP, new DeadmanDemand(dog(40), true, null));
    keeper.register(CRM, holding(40, 100));
    assertThat(keeper.beginNextCall(at(0))).isEmpty();
    assertThat(keeper.status(CRM, at(0)).failure()).isNull();
    assertThat(keeper.status(CRM, at(1)).failure()).contains("shared with erp,");

    keeper.register(ERP, new DeadmanDemand(dog(40), false, null));
    assertThat(keeper.hasReleased(ERP, at(2))).isTrue();
    assertThat(complete(2)).isEqualTo(Action.ARM);
    assertThat(keeper.status(CRM, at(2))).isEqualTo(new DeadmanStatus(at(40), null));
  }

  private DeadmanCall begin(int second) {
    return keeper.beginNextCall(at(second)).orElseThrow().call();
  }

  private Action complete(int second) {
    Action action = begin(second).action();
    keeper.callEnded(Outcome.done(""));
    return action;
  }

  private static DeadmanDemand holding(int expires, int until) {
    return new DeadmanDemand(dog(expires), true, at(until));
  }

  private static Duration at(int second) {
    return Duration.ofSeconds(second);
  }

  private static Target dog(int expires) {
    return new Target(
        new TargetName("dog"),
        Target.Role.DEADMAN,
        "test",
        new Settings(Map.of()),
        Layer.POWER,
        3,
        true,
        Place.SITE,
        Place.SITE,
        at(20),
        "dog",
        Set.of(Ability.DEADMAN),
        Set.of(),
        Map.of(),
        null,
        new Expiry(at(expires), true),
        "dog");
  }
}
