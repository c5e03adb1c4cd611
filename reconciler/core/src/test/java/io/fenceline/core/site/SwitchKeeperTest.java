package io.fenceline.core.site;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.Fixture;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.site.SwitchKeeper.Holder;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The races between plans that whole simulated nodes seldom hit. */
class SwitchKeeperTest {
  private static final Holder ERP = new Holder(new PlanName("erp"), Fixture.DC1);
  private static final Holder CRM = new Holder(new PlanName("crm"), Fixture.DC1);

  private final SwitchKeeper keeper = new SwitchKeeper(Duration.ZERO);

  @Test
  void aPlanThatJoinsDuringACallWaitsForOneOfItsOwnWhichComesEarly() {
    keeper.claim(ERP, holding(40, 100));
    assertThat(begin(0).action()).isEqualTo(Action.ARM);
    keeper.claim(CRM, holding(40, 100));
    assertThat(keeper.begin(at(0))).isEmpty();
    keeper.ended(Outcome.done(""));
    assertThat(keeper.status(CRM, at(0))).isEqualTo(SwitchStatus.UNKNOWN);

    assertThat(keeper.nextDue(at(0))).contains(at(1));
    assertThat(complete(1)).isEqualTo(Action.RENEW);
    assertThat(keeper.status(CRM, at(1)).expiry()).isEqualTo(at(40));
    assertThat(keeper.nextDue(at(1))).contains(at(11));
  }

  @Test
  void aLongerTimeOutCountsFromWhenItIsSentEvenIfThatFails() {
    keeper.claim(ERP, holding(40, 100));
    keeper.claim(CRM, holding(8, 100));
    complete(0);
    assertThat(keeper.status(ERP, at(0)).expiry()).isEqualTo(at(8));

    keeper.withdraw(CRM);
    assertThat(begin(1).target().expiresAfter()).isEqualTo(at(40));
    assertThat(keeper.status(ERP, at(1)).expiry()).isEqualTo(at(40));
    keeper.ended(Outcome.failed("no answer"));
    assertThat(keeper.status(ERP, at(2)).expiry()).isEqualTo(at(40));
  }

  @Test
  void aPlanThatComesBackDuringTheDisarmIsNotToldThatTheSwitchRuns() {
    keeper.claim(ERP, holding(40, 100));
    complete(0);
    keeper.claim(ERP, new SwitchClaim(dog(40), false, at(100)));
    assertThat(begin(1).action()).isEqualTo(Action.DISARM);
    assertThat(keeper.hasReleased(ERP, at(1))).isFalse();

    keeper.claim(ERP, holding(40, 100));
    assertThat(keeper.status(ERP, at(1)).expiry()).isNull();
    keeper.ended(Outcome.done(""));
    assertThat(complete(2)).isEqualTo(Action.ARM);
  }

  @Test
  void aPlanThatIsHeldBackIsToldByWhomAndGoesOnOnceThatOneLetsGo() {
    keeper.claim(ERP, new SwitchClaim(dog(40), true, null));
    keeper.claim(CRM, holding(40, 100));
    assertThat(keeper.begin(at(0))).isEmpty();
    assertThat(keeper.status(CRM, at(0)).failure()).isNull();
    assertThat(keeper.status(CRM, at(1)).failure()).contains("shared with erp,");

    keeper.claim(ERP, new SwitchClaim(dog(40), false, null));
    assertThat(keeper.hasReleased(ERP, at(2))).isTrue();
    assertThat(complete(2)).isEqualTo(Action.ARM);
    assertThat(keeper.status(CRM, at(2))).isEqualTo(new SwitchStatus(at(40), null));
  }

  private SwitchCall begin(int second) {
    return keeper.begin(at(second)).orElseThrow().call();
  }

  private Action complete(int second) {
    Action action = begin(second).action();
    keeper.ended(Outcome.done(""));
    return action;
  }

  private static SwitchClaim holding(int expires, int until) {
    return new SwitchClaim(dog(expires), true, at(until));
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
        null,
        new Expiry(at(expires), true),
        "dog");
  }
}
