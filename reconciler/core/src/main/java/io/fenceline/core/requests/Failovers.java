package io.fenceline.core.requests;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Eligibility;
import io.fenceline.core.judge.Forecast;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.judge.Recovery;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Consent;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.Tick;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The commands that start, amend or reverse a change of owner. */
final class Failovers {
  private Failovers() {}

  static Optional<Reply> failover(Draft draft, Origin origin, Command.Failover failover) {
    List<Finding> refusals = Eligibility.byState(draft, failover);
    if (!refusals.isEmpty() && !failover.dryRun()) {
      return Optional.of(Reply.refused(refusals));
    }
    Preflight preflight = new Preflight(draft, origin.id());
    if (!preflight.isReadyFor(failover)) {
      return Optional.empty();
    }
    if (failover.dryRun()) {
      return Optional.of(Reply.of(Forecast.of(draft, failover, preflight.since())));
    }
    refusals = Eligibility.byEvidence(draft, failover, preflight.since());
    return Optional.of(
        refusals.isEmpty()
            ? accept(draft, origin, failover, preflight.since())
            : Reply.refused(refusals));
  }

  /** As {@link #failover}, and it ends any wait for the plan's turn in an evacuation. */
  static Optional<Reply> failoverNow(Draft draft, Origin origin, Command.Failover failover) {
    Optional<Reply> reply = failover(draft, origin, failover);
    Operation operation = draft.state().operation();
    if (reply.filter(answer -> answer.kind() == Reply.Kind.ACCEPTED).isPresent()
        && operation != null
        && operation.consent().heldBy() != null) {
      hold(draft, null);
      draft.note(
          origin.joining(operation.origin(), origin.why()),
          Event.PROGRESS,
          failover.to(),
          origin.id().equals(operation.consent().heldBy())
              ? "its turn in the evacuation has come"
              : "it no longer waits for its turn in the evacuation");
    }
    return reply;
  }

  static void hold(Draft draft, @Nullable OperationId evacuation) {
    Operation operation = Objects.requireNonNull(draft.state().operation());
    draft.setOperation(operation.withConsent(operation.consent().withHeldBy(evacuation)));
  }

  static Reply accept(Draft draft, Origin origin, Command.Failover failover, Tick fresh) {
    boolean amends = Eligibility.amends(draft.state(), failover);
    Course course = Course.of(draft.state(), failover);
    String atRisk =
        amends || !LossLimit.applies(draft, course) || course.expectsFinalPosition(draft)
            ? ""
            : "; at risk: " + LossLimit.describe(draft, course);
    if (!amends) {
      start(draft, origin, course.kind(), failover.to());
    }
    Operation operation = Objects.requireNonNull(draft.state().operation());
    OperationId id = operation.origin().id();
    Consent consent = operation.consent();
    for (SiteName site : failover.attested()) {
      consent =
          consent.attesting(
              site, new Consent.Attestation(origin.who(), failover.attestReason(), fresh));
      draft.note(
          origin.joining(operation.origin(), failover.attestReason()),
          Event.ATTESTED,
          site,
          origin.who() + " attests that " + site + " is down",
          draft.at(site).describe(draft.plan().site(site).provers()));
    }
    if (failover.acceptDataLoss()) {
      consent = consent.withAcceptDataLoss(true);
      draft.note(
          origin.joining(operation.origin(), origin.why()),
          Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          origin.who() + " accepts losing what " + failover.to() + " lacks",
          Standing.doubts(draft, draft.at(failover.to())).stream().map(Finding::message).toList());
    }
    if (failover.acceptUnknownLoss()) {
      consent = consent.withAcceptUnknownLoss(true);
      draft.note(
          origin.joining(operation.origin(), origin.why()),
          Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          origin.who() + " accepts losing the writes since " + failover.to() + " was last in step");
    }
    draft.setOperation(operation.withConsent(consent));
    return Reply.accepted(
        id,
        (amends ? "going on with the failover of " : "failing over ")
            + draft.name()
            + " to "
            + failover.to()
            + atRisk);
  }

  private static void start(Draft draft, Origin origin, Operation.Kind kind, SiteName to) {
    draft.setOperation(
        Operation.begin(origin, kind, to, Consent.NONE, draft.now())
            .withReplaces(draft.state().operation()));
    String what =
        switch (kind) {
          case PLANNED -> "planned failover to ";
          case RETURN -> "going back to ";
          case RECOVERY -> "recovery to ";
          case FAILOVER, ADOPTION -> "failover to ";
        };
    draft.note(origin, Event.STARTED, to, what + to);
  }

  static Optional<Reply> attest(Draft draft, Origin origin, Command.Attest attest) {
    SiteName site = attest.site();
    Operation operation = draft.state().operation();
    if (operation == null
        || (operation.stage() == Operation.Stage.UNFENCE
            && operation.obstacles().stream()
                .noneMatch(
                    obstacle ->
                        site.equals(obstacle.site()) && obstacle.code() == Finding.Code.DRIFT)
            && draft.at(site).exposure().driftSince() == null)
        || operation.kind() == Operation.Kind.ADOPTION) {
      return Optional.of(
          Reply.refused(
              new Finding(
                  Finding.Code.WRONG_STATE,
                  site,
                  "an attestation holds for one failover, and none is waiting",
                  "fenceline failover "
                      + draft.name()
                      + " --to SITE --attest "
                      + site
                      + " --reason TEXT")));
    }
    return failover(
        draft,
        origin,
        new Command.Failover(
            operation.to(),
            false,
            false,
            attest.expectedGeneration(),
            false,
            List.of(site),
            origin.why()));
  }

  static Reply abort(Draft draft, Origin origin, Command.Abort abort) {
    Operation operation = draft.state().operation();
    SiteName lastOwner = draft.state().ownership().lastOwner();
    if (operation == null) {
      return Reply.refused(Troubles.wrongState(draft, "there is no failover to abort"));
    }
    if (operation.stage() == Operation.Stage.RAISE && operation.kind().promotesStandby()) {
      draft.setOperation(operation.replaces());
      draft.note(
          operation.origin(),
          Event.FAILED,
          operation.to(),
          "aborted by " + origin.who() + " before anything was revoked");
      return PlanCommands.completed(
          draft, origin, operation.to(), "the failover to " + operation.to() + " is called off");
    }
    if (lastOwner == null || (lastOwner.equals(operation.to()) && !abort.acceptDataLoss())) {
      return Reply.refused(
          new Finding(
              Finding.Code.WRONG_STATE,
              operation.to(),
              lastOwner == null
                  ? "there is no earlier owner to go back to"
                  : "the plan is already going back to " + lastOwner,
              "fenceline failover " + draft.name() + " --to SITE"));
    }
    Command.Failover back =
        new Command.Failover(lastOwner, false, false, null, abort.acceptDataLoss(), List.of(), "");
    Optional<Finding> loss = Eligibility.byEvidence(draft, back, draft.now()).stream().findFirst();
    if (loss.isPresent()) {
      return Reply.refused(
          new Finding(
              loss.get().code(),
              lastOwner,
              loss.get().message(),
              "to lose those writes: " + Next.abort(draft.name()) + " --accept-data-loss"));
    }
    return Reply.accepted(
        requireNonNull(accept(draft, origin, back, draft.now()).operation()),
        "going back to " + lastOwner);
  }

  static Optional<Reply> recover(Draft draft, Origin origin, Command.Recover recover) {
    if (draft.state().phase() != Phase.FROZEN) {
      return Optional.of(
          Reply.refused(Troubles.wrongState(draft, "only a frozen plan is recovered")));
    }
    Preflight preflight = new Preflight(draft, origin.id());
    if (!preflight.isReadyFor(recover)) {
      return Optional.empty();
    }
    Recovery recovery = new Recovery(draft, recover, preflight.since());
    if (recover.dryRun()) {
      Generation frozen = draft.state().generation().max(recover.above());
      return Optional.of(Reply.of(Forecast.of(draft, recovery, Ledger.afterRecovery(frozen))));
    }
    List<Finding> refusals = recovery.refusals();
    if (!refusals.isEmpty()) {
      return Optional.of(Reply.refused(refusals));
    }
    SiteName owner = recovery.owner().orElseThrow();
    new Ledger(draft).remember(recover.above());
    start(draft, origin, Operation.Kind.RECOVERY, owner);
    if (recover.acceptDataLoss()) {
      draft.setOperation(
          Objects.requireNonNull(draft.state().operation())
              .withConsent(Consent.NONE.withAcceptDataLoss(true)));
      draft.note(
          origin,
          Event.DATA_LOSS_ACCEPTED,
          owner,
          origin.who() + " accepts losing what " + owner + " lacks",
          recovery.readings().stream().map(DryRun.Step::text).toList());
    }
    return Optional.of(Reply.accepted(origin.id(), "recovering " + draft.name() + " to " + owner));
  }
}
