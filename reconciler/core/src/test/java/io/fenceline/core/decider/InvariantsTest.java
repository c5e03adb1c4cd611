package io.fenceline.core.decider;

import static io.fenceline.core.Fixture.DC1;
import static io.fenceline.core.Fixture.DC2;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.core.Fixture;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Each invariant refuses a decision that no rule should ever make. */
class InvariantsTest {
  private static final Exposure.Debt DEBT =
      new Exposure.Debt(Fixture.TICK, Instant.EPOCH, "", false);
  private static final PlanState ACTIVE = Fixture.active();
  private static final PlanState REVOKED =
      ACTIVE.withOwnership(new Ownership(Phase.FENCING, new Generation(4), null, DC1));
  private static final PlanState GRANTED =
      REVOKED.withOwnership(new Ownership(Phase.PROMOTING, new Generation(4), DC2, DC1));
  private static final PlanState PROVEN =
      Fixture.reading(GRANTED, DC1, "db", Reading.fenced(true, ""));

  @Test
  void aGrantPastAProvenSitePasses() {
    assertThatCode(
            () ->
                Invariants.check(
                    REVOKED,
                    Fixture.draft(PROVEN),
                    List.of(Fixture.call(DC2, "db", Action.UNFENCE))))
        .doesNotThrowAnyException();
  }

  @Test
  void theGenerationCannotFall() {
    refuses(REVOKED, Fixture.draft(ACTIVE), List.of(), "the generation fell");
  }

  @Test
  void theOwnerCannotChangeWithoutARevoke() {
    refuses(
        ACTIVE,
        Fixture.draft(
            PROVEN.withOwnership(new Ownership(Phase.PROMOTING, ACTIVE.generation(), DC2, DC1))),
        List.of(),
        "within a generation");
  }

  @Test
  void aGrantNeedsProofOrAnAttestation() {
    refuses(REVOKED, Fixture.draft(owing(GRANTED, DC1)), List.of(), "neither fenced nor attested");
  }

  @Test
  void aGrantPastATransientProofNeedsADebt() {
    refuses(
        REVOKED,
        Fixture.draft(Fixture.reading(GRANTED, DC1, "host", Reading.fenced(false, ""))),
        List.of(),
        "owes nothing");
  }

  @Test
  void aGrantWaitsForAFenceAgainstItsSite() {
    refuses(
        REVOKED,
        Fixture.draft(PROVEN, Fixture.call(DC2, "host", Action.FENCE)),
        List.of(),
        "a fence outstanding");
  }

  @Test
  void aDebtNeedsDurableProofToEnd() {
    refuses(
        owing(ACTIVE, DC2),
        Fixture.draft(Fixture.reading(ACTIVE, DC2, "host", Reading.fenced(false, ""))),
        List.of(),
        "without durable proof");
  }

  @Test
  void aDebtEndsOnTheProofThatWasRecordedEvenIfTheReadingHasSinceExpired() {
    PlanState before = owing(ACTIVE, DC2);
    Draft draft = Fixture.draft(Fixture.reading(before, DC2, "db", Reading.fenced(true, "")));
    new Ledger(draft).applyVerdict(draft.at(DC2));
    draft.update(
        state -> Fixture.reading(state, DC2, "db", Reading.noAnswer("node dc2 is silent")));

    assertThatCode(() -> Invariants.check(before, draft, List.of())).doesNotThrowAnyException();
  }

  @Test
  void aDebtDoesNotEndWithoutARecordedProof() {
    refuses(
        owing(ACTIVE, DC2),
        Fixture.draft(Fixture.reading(ACTIVE, DC2, "db", Reading.fenced(true, ""))),
        List.of(),
        "without durable proof");
  }

  @Test
  void aChangeOfPlanDoesNotEndADebt() {
    PlanState dropped =
        ACTIVE
            .withPlan(ACTIVE.plan().withSites(Map.of(DC1, ACTIVE.plan().site(DC1))))
            .withSites(Map.of(DC1, ACTIVE.site(DC1)));

    refuses(owing(ACTIVE, DC2), Fixture.draft(dropped), List.of(), "without durable proof");
  }

  @Test
  void theOwnerIsNotFenced() {
    refuses(
        ACTIVE,
        Fixture.draft(ACTIVE),
        List.of(Fixture.call(DC1, "host", Action.FENCE)),
        "the owner dc1 would be fenced");
  }

  @Test
  void noOtherSiteIsUnfenced() {
    refuses(
        ACTIVE,
        Fixture.draft(ACTIVE),
        List.of(Fixture.call(DC2, "db", Action.UNFENCE)),
        "without owning the plan");
  }

  private static PlanState owing(PlanState state, SiteName site) {
    return Fixture.exposing(state, site, exposure -> exposure.withDebt(DEBT));
  }

  private static void refuses(PlanState before, Draft after, List<DeviceCall> issued, String why) {
    assertThatThrownBy(() -> Invariants.check(before, after, issued))
        .isInstanceOf(BrokenInvariantException.class)
        .hasMessageContaining(why);
  }
}
