package io.fenceline.core.failover;

import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.List;

/**
 * The obstacles that the {@link FailoverSteps} report, in the words that an operator reads. Each
 * also offers an abort, if there is an owner to go back to.
 */
final class FailoverFindings {
  private final PlanContext context;
  private final Operation operation;
  private final PlanName plan;
  private final SiteName to;

  FailoverFindings(PlanContext context, Operation operation) {
    this.context = context;
    this.operation = operation;
    this.plan = context.name();
    this.to = operation.to();
  }

  Finding orAbort(Finding finding) {
    return finding.or(Findings.abortRemedy(context, operation));
  }

  private Finding obstacle(Code code, SiteName site, String message, Remedy... remedies) {
    return orAbort(new Finding(code, site, message, remedies));
  }

  /** Every level has been tried at a site, and none is proof. */
  Finding unproven(SiteEvidence site) {
    Tick revoked = operation.stageBegan();
    boolean running =
        site.nodeIsSilent()
            ? !site.workloadIsActive() && site.seenServingSince(revoked, operation.from())
            : site.workloadIsActive();
    String needsShield =
        context.plan().site(to).shields().isEmpty()
            ? "in Git, add a shield for " + to + ", then "
            : "";
    Remedy remedy =
        running
            ? Remedy.check(plan, site.name())
                .withAdvice("its workload is still running; stop it or fix the fence, then: ")
            : Remedy.attest(plan, site.name())
                .withAdvice("if " + site.name() + " is really down: " + needsShield);
    List<Level> levels = OwnerChange.of(operation).levels(site.site());
    return orAbort(Findings.unproven(site, levels, revoked, List.of(remedy)));
  }

  /** During a return to the last owner, the alternative is to stay where the writes are. */
  Finding catchUpFailed(String message) {
    Finding failed =
        new Finding(
            Code.CATCH_UP_FAILED,
            to,
            message,
            Remedy.acceptDataLoss(plan, to).withAdvice("to go on, and lose the missing writes: "));
    SiteName source =
        OwnerChange.of(operation).source(context).map(SiteEvidence::name).orElse(null);
    return source != null && to.equals(context.state().ownership().lastOwner())
        ? failed.or(
            List.of(Remedy.failover(plan, source).withAdvice("to stay at " + source + ": ")))
        : orAbort(failed);
  }

  Finding oldCallOutstanding() {
    return obstacle(
        Code.BUSY,
        to,
        "an earlier fence request has not finished, and could still fence " + to,
        Remedy.manual("wait until it has ended or timed out"));
  }

  Finding awaitingTurn(OperationId evacuation) {
    return obstacle(
        Code.AWAITING_TURN,
        to,
        "%s lost its owner together with the other plans on its host, and is waiting for its turn in evacuation %s"
            .formatted(plan, evacuation),
        Remedy.evacuations(evacuation)
            .withAdvice("if the evacuation has ended, run it again; see: "),
        Remedy.failover(plan, to).withAdvice("to promote it now: "));
  }

  Finding probeSaysPrimary(SiteName site, Evidence answer) {
    return obstacle(
        Code.SEEN_ACTIVE,
        site,
        "%s's probe answers as a primary, so %s is not promoted: %s"
            .formatted(site, to, answer.reading().detail()),
        Remedy.manual("stop that database"),
        Remedy.approve(plan)
            .withAdvice(
                "if the probe or the fence points at the wrong server, correct it in Git, then: "));
  }

  Finding noLongerFenced(SiteName site) {
    return obstacle(
        Code.DRIFT,
        site,
        site + " is not fenced any more, so " + to + " is not promoted",
        Remedy.fence(plan, site),
        Remedy.attest(plan, site).withAdvice("if it is really down: "));
  }

  Finding unfenceFailed(Target fence) {
    String failure =
        Findings.describeFailure(context.at(to), fence, Action.UNFENCE, operation.stageBegan());
    return obstacle(
        Code.PROMOTION_STUCK,
        to,
        to + " is the new owner, but could not be unfenced (" + failure + ")",
        Remedy.manual(
            context.at(to).nodeIsSilent()
                ? to
                    + " must be reachable to serve: restore its power, its network and its node; Fenceline retries by itself"
                : "fix it; Fenceline retries by itself"),
        Remedy.failover(plan, Destinations.insteadOf(context, to))
            .withAdvice("to promote another site instead: "));
  }
}
