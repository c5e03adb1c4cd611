package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Answers the commands that start, amend or reverse a change of owner: {@code failover}, {@code
 * attest}, {@code abort} and {@code recover}. They only write the operation into the state, and
 * {@link OperationRule} carries it out. An empty answer means that the request is waiting for
 * readings, and the dispatcher calls again on the next decision.
 */
public final class FailoverCommands {
  private FailoverCommands() {}

  public static Optional<Reply> failover(Draft draft, Origin origin, Command.Failover failover) {
    List<Finding> refusals = Eligibility.refusalsByState(draft, failover);
    if (!refusals.isEmpty() && !failover.dryRun()) {
      return Optional.of(Reply.refused(FailoverAdvice.forRequest(draft, failover, refusals)));
    }
    Preflight preflight = Preflight.begin(draft, origin.id());
    if (!FailoverPreflight.awaitReads(draft, failover, preflight)) {
      return Optional.empty();
    }
    if (failover.dryRun()) {
      DryRun run = FailoverAssessment.of(draft, failover, preflight.since());
      return Optional.of(
          Reply.of(
              run.withRefusals(FailoverAdvice.forRequest(draft, failover, run.refusals()))
                  .withBlockers(FailoverAdvice.forRequest(draft, failover, run.blockers()))));
    }
    refusals = Eligibility.refusalsByReadings(draft, failover, preflight.since());
    return Optional.of(
        refusals.isEmpty()
            ? accept(draft, origin, failover, preflight.since())
            : Reply.refused(FailoverAdvice.forRequest(draft, failover, refusals)));
  }

  /**
   * An operator's {@link #failover}. If the plan is waiting for its turn in an evacuation, it goes
   * ahead.
   */
  public static Optional<Reply> failoverNow(Draft draft, Origin origin, Command.Failover failover) {
    Optional<Reply> reply = failover(draft, origin, failover);
    Operation operation = draft.state().operation();
    if (reply.filter(answer -> answer.kind() == Reply.Kind.ACCEPTED).isPresent()
        && operation != null
        && operation.consent().heldBy() != null) {
      setAwaitedEvacuation(draft, null);
      draft.note(
          origin.asPartOf(operation.origin(), origin.why()),
          Event.PROGRESS,
          failover.to(),
          origin.id().equals(operation.consent().heldBy())
              ? "its turn in the evacuation has come"
              : "it no longer waits for its turn in the evacuation");
    }
    return reply;
  }

  /** Makes the grant wait for the plan's turn in an evacuation, or with null ends that wait. */
  public static void setAwaitedEvacuation(Draft draft, @Nullable OperationId evacuation) {
    Operation operation = requireNonNull(draft.state().operation());
    draft.setOperation(operation.withConsent(operation.consent().withHeldBy(evacuation)));
  }

  /**
   * Starts a failover that has been judged, or adds its consent to the one that is already under
   * way.
   *
   * @param fresh a reading since this tick that shows an attested site running voids the
   *     attestation
   */
  public static Reply accept(Draft draft, Origin origin, Command.Failover failover, Tick fresh) {
    boolean amends = Eligibility.amends(draft.state(), failover);
    OwnerChange change = OwnerChange.of(draft.state(), failover);
    String atRisk =
        amends
                || !LossLimit.applies(draft, change)
                || change.expectsFinalPosition(draft)
                || InSyncCheck.isLossless(draft, change, failover.attested())
            ? ""
            : "; at risk: " + LossLimit.describe(draft, change);
    if (!amends) {
      Optional<Finding> waiting = FailoverAssessment.commitsWillWait(draft, change);
      start(draft, origin, change);
      waiting.ifPresent(warning -> draft.note(origin, Event.PROGRESS, change.to(), warning.text()));
      if (failover.planned()) {
        new SwitchoverChecks(draft, change)
            .notCarried(fresh)
            .forEach(
                warning -> draft.note(origin, Event.PROGRESS, warning.site(), warning.message()));
      }
    }
    Operation operation = requireNonNull(draft.state().operation());
    OperationId id = operation.origin().id();
    Consent consent = operation.consent();
    for (SiteName site : failover.attested()) {
      consent =
          consent.withAttestation(
              site, new Consent.Attestation(origin.who(), failover.attestReason(), fresh));
      draft.note(
          origin.asPartOf(operation.origin(), failover.attestReason()),
          Event.ATTESTED,
          site,
          origin.who() + " attests that " + site + " is down",
          draft.at(site).describe(draft.plan().site(site).requiredFences()));
    }
    if (failover.acceptDataLoss()) {
      consent = consent.withAcceptDataLoss(true);
      draft.note(
          origin.asPartOf(operation.origin(), origin.why()),
          Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          origin.who() + " accepts losing the writes that " + failover.to() + " lacks",
          StandbyReadiness.problems(draft, draft.at(failover.to())).stream()
              .map(Finding::message)
              .toList());
    }
    if (failover.acceptUnknownLoss()) {
      consent = consent.withAcceptUnknownLoss(true);
      draft.note(
          origin.asPartOf(operation.origin(), origin.why()),
          Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          origin.who() + " accepts losing the writes since " + failover.to() + " was last in sync");
    }
    draft.setOperation(operation.withConsent(consent));
    return Reply.accepted(
        id,
        (amends ? "continuing the failover of " : "failing over ")
            + draft.name()
            + " to "
            + failover.to()
            + atRisk);
  }

  private static void start(Draft draft, Origin origin, OwnerChange change) {
    PrepareSteps.giveWayTo(draft, origin);
    boolean prepares = SwitchoverChecks.prepares(draft, change);
    draft.setOperation(
        Operation.begin(origin, change.kind(), change.to(), Consent.NONE, draft.now())
            .withStage(prepares ? Operation.Stage.PREPARE : Operation.Stage.RAISE)
            .withReplaces(draft.state().operation()));
    draft.note(origin, Event.STARTED, change.to(), change.steps().startMessage(change.to()));
  }

  /** Adds an attestation to the operation under way. */
  public static Optional<Reply> attest(Draft draft, Origin origin, Command.Attest attest) {
    SiteName site = attest.site();
    Operation operation = draft.state().operation();
    if (operation == null || !acceptsAttestation(operation, draft.at(site))) {
      return Optional.of(Reply.refused(FailoverRefusals.nothingToAttestFor(draft, site)));
    }
    return failover(
        draft,
        origin,
        Command.Failover.to(operation.to())
            .withExpectedGeneration(attest.expectedGeneration())
            .withAttestation(List.of(site), origin.why()));
  }

  /** After the grant, only a site that has been found running again needs an attestation. */
  private static boolean acceptsAttestation(Operation operation, SiteEvidence site) {
    boolean drifted =
        site.exposure().driftSince() != null
            || operation.obstacles().stream()
                .anyMatch(
                    obstacle ->
                        site.name().equals(obstacle.site())
                            && obstacle.code() == Finding.Code.DRIFT);
    return FailoverSteps.of(operation).fencesAnySite()
        && !operation.isPreparing()
        && (operation.stage() != Operation.Stage.UNFENCE || drifted);
  }

  /**
   * Before the revoke, an abort drops the operation. After it, it is a failover to the last owner.
   */
  public static Reply abort(Draft draft, Origin origin, Command.Abort abort) {
    Operation operation = draft.state().operation();
    SiteName lastOwner = draft.state().ownership().lastOwner();
    if (operation == null) {
      return Reply.refused(Findings.wrongState(draft, "there is no failover to abort"));
    }
    if (operation.precedesRevoke() && FailoverSteps.of(operation).has(Step.RAISE_SHIELDS)) {
      draft.setOperation(operation.replaces());
      draft.note(
          operation.origin(),
          Event.FAILED,
          operation.to(),
          "aborted by " + origin.who() + " before anything was revoked");
      String calledOff = "the failover to " + operation.to() + " is cancelled";
      draft.note(origin, Event.COMPLETED, operation.to(), calledOff);
      return Reply.accepted(origin.id(), calledOff);
    }
    if (lastOwner == null || (lastOwner.equals(operation.to()) && !abort.acceptDataLoss())) {
      return Reply.refused(FailoverRefusals.nothingToAbort(draft, operation.to(), lastOwner));
    }
    Command.Failover back =
        Command.Failover.to(lastOwner).withAcceptDataLoss(abort.acceptDataLoss());
    Optional<Finding> loss =
        Eligibility.refusalsByReadings(draft, back, draft.now()).stream().findFirst();
    if (loss.isPresent()) {
      return Reply.refused(
          FailoverRefusals.abortWouldLoseWrites(draft.name(), lastOwner, loss.get()));
    }
    return Reply.accepted(
        requireNonNull(accept(draft, origin, back, draft.now()).operation()),
        "going back to " + lastOwner);
  }

  public static Optional<Reply> recover(Draft draft, Origin origin, Command.Recover recover) {
    if (draft.state().phase() != Phase.FROZEN) {
      return Optional.of(
          Reply.refused(Findings.wrongState(draft, "only a frozen plan is recovered")));
    }
    Preflight preflight = Preflight.begin(draft, origin.id());
    if (!FailoverPreflight.awaitReads(draft, recover, preflight)) {
      return Optional.empty();
    }
    RecoveryAssessment assessment = new RecoveryAssessment(draft, recover, preflight.since());
    if (recover.dryRun()) {
      return Optional.of(Reply.of(FailoverAssessment.of(draft, assessment)));
    }
    List<Finding> refusals = assessment.refusals();
    if (!refusals.isEmpty()) {
      return Optional.of(Reply.refused(refusals));
    }
    SiteName owner = assessment.owner().orElseThrow();
    new Ledger(draft).raiseFrozenGeneration(recover.above());
    start(draft, origin, OwnerChange.recovery(owner));
    if (recover.acceptDataLoss()) {
      draft.setOperation(
          requireNonNull(draft.state().operation())
              .withConsent(Consent.NONE.withAcceptDataLoss(true)));
      draft.note(
          origin,
          Event.DATA_LOSS_ACCEPTED,
          owner,
          origin.who() + " accepts losing the writes that " + owner + " lacks",
          assessment.readings().stream().map(DryRun.Step::text).toList());
    }
    return Optional.of(Reply.accepted(origin.id(), "recovering " + draft.name() + " to " + owner));
  }
}
