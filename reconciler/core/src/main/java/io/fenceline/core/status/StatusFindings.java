package io.fenceline.core.status;

import io.fenceline.core.failover.SelfFenceTimeout;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;

/**
 * The wording of the findings that only a plan's status reports. {@link AttentionList} and {@link
 * FailoverReadiness} decide which of them apply. Those that rules report too are in {@link
 * Findings}.
 */
final class StatusFindings {
  private StatusFindings() {}

  // The plan as a whole.

  static Finding retired(PlanName plan) {
    return new Finding(
        Code.WRONG_STATE,
        null,
        plan + " is retired, and nothing is checked or enforced",
        Remedy.recover(plan).withAdvice("to bring it back, remove retired: true in Git, then: "));
  }

  static Finding orphaned(PlanName plan) {
    return new Finding(
        Code.ORPHANED,
        null,
        plan + " was deleted from Git, but is still enforced",
        Remedy.manual(
            "restore its file in Git; to stop managing the plan, also set retired: true"));
  }

  /** Only the status offers this. A pull request's preview shows the same hold before the merge. */
  static Finding orRevert(Finding hold) {
    return hold.or(List.of(Remedy.manual("revert the change in Git")));
  }

  static Finding noOtherSite(PlanName plan) {
    return new Finding(
        Code.NOT_READY,
        null,
        plan + " has no other site to fail over to",
        Remedy.standby(plan, null).withAdvice("add another site in Git, then: "));
  }

  // The owner.

  static Finding ownerFenced(PlanName plan, SiteName owner) {
    return new Finding(
        Code.OWNER_STOPPED,
        owner,
        "the owner " + owner + " is fenced, so nothing is serving",
        Remedy.failover(plan, owner).withAdvice("to start it again: "));
  }

  /** If the whole site is down, service comes back by a failover, so that is offered first. */
  static Finding ownerSilent(PlanContext context, Site owner) {
    Finding silent = Findings.silentNode(owner);
    Remedy preview =
        Remedy.dryRunFailover(context.name(), Destinations.insteadOf(context, owner.name()))
            .withAdvice("if " + owner.name() + " is not serving, preview a failover: ");
    return new Finding(silent.code(), silent.site(), silent.message(), preview)
        .or(silent.remedies());
  }

  static Finding fenceUnconfirmed(PlanContext context, Site owner, Target fence) {
    return new Finding(
        Code.DEVICE_SILENT,
        owner.name(),
        "%s/%s is not known to have answered since node %s fell silent"
            .formatted(owner.name(), fence.name(), owner.node()),
        Remedy.dryRunFailover(context.name(), Destinations.insteadOf(context, owner.name()))
            .withAdvice("to read it now: "));
  }

  static Finding ownerPartlyFenced(PlanName plan, SiteEvidence owner) {
    String readings = String.join("; ", owner.describe(owner.closedNonPowerFences()));
    return new Finding(
        Code.OWNER_STOPPED,
        owner.name(),
        "the owner is partly fenced, and may not be serving: " + readings,
        Remedy.failover(plan, owner.name()).withAdvice("to unfence it: "));
  }

  static Finding ownerNotRestarted(PlanContext context, SiteName owner, SiteEvidence primary) {
    return new Finding(
        Code.OWNER_STOPPED,
        owner,
        "the owner %s is not running, and is not started while %s appears to be a primary"
            .formatted(owner, primary.name()),
        Findings.remediesForDrift(context, primary));
  }

  static Finding probeFailing(PlanName plan, SiteName owner, String detail) {
    return new Finding(
        Code.PROBE_FAILING,
        owner,
        "%s's probe fails while its workload runs, so the probe could not prevent an unnecessary failover: %s"
            .formatted(owner, detail),
        Remedy.check(plan, owner).withAdvice("fix the probe, then check again: "));
  }

  static Finding awaitingSelfFence(PlanName plan, SelfFenceTimeout timeout, Duration remaining) {
    SiteName site = timeout.site();
    return new Finding(
        Code.AWAITING_SELF_FENCE,
        site,
        "waiting until %s must have fenced itself: %s left of %s"
            .formatted(site, SecondsText.format(remaining), timeout.describe()),
        Remedy.manual("wait"),
        Remedy.attest(plan, site).withAdvice("if " + site + " is really down: "));
  }

  static Finding deadmanNotRunning(ArmingRecord arming) {
    return new Finding(
        Code.NOT_ARMED,
        arming.site(),
        arming.site() + "'s dead-man switch is not running: " + arming.trouble(),
        Remedy.manual("fix it; Fenceline retries by itself"));
  }

  // Any site.

  static Finding decommissioned(PlanName plan, SiteName site, DecommissionRecord record) {
    return new Finding(
        Code.DECOMMISSIONED,
        site,
        "%s was decommissioned by %s (%s). It is not proven fenced, so shields still block its networks and Fenceline still tries to fence it"
            .formatted(site, record.who(), record.reason()),
        Remedy.releaseNetwork(plan, site)
            .withAdvice("nothing is needed; if one of its networks is reused: "));
  }

  static Finding owesFence(PlanName plan, SiteName site) {
    return new Finding(
        Code.OWES_FENCE,
        site,
        site + " owes a fence: it is not yet confirmed to be durably fenced",
        Remedy.fence(plan, site).withAdvice("Fenceline keeps trying to fence it; to try now: "));
  }

  static Finding debtNotCollected(PlanName plan, SiteEvidence site, Exposure.Debt debt) {
    List<Remedy> remedies =
        List.of(
            Remedy.fence(plan, site.name())
                .withAdvice("once its devices are reachable and working again: "),
            Remedy.decommission(plan, site.name()).withAdvice("if it will never return: "));
    return Findings.unproven(site, site.site().levels(), debt.since(), remedies);
  }

  static Finding drifted(PlanContext context, SiteEvidence site) {
    return new Finding(
        Code.DRIFT,
        site.name(),
        site.name() + " is not fenced although it is not the owner, which risks split brain",
        Findings.remediesForDrift(context, site));
  }

  static Finding miswired(PlanName plan, SiteName site, Target fence) {
    return new Finding(
        Code.MISWIRED,
        site,
        "%s/%s is wired to the wrong host: it identifies another host, or it reported power off while %s's workload was running. Fenceline does not use it"
            .formatted(site, fence.name(), site),
        Remedy.approve(plan).withAdvice("correct the device in Git, then: "),
        Remedy.manual("if the device is correct after all, this clears once its host is powered on")
            .continuing());
  }

  static Finding preparing(PlanName plan, SiteName site, Origin origin) {
    return new Finding(
        Code.PREPARING,
        site,
        site + " is being prepared by " + origin.who() + ": " + origin.why(),
        Remedy.endPrepare(plan, site).withAdvice("when that work is done: "));
  }

  static Finding shieldStuck(PlanName plan, SiteEvidence site, Target shield) {
    String failure = Findings.describeFailure(site, shield, Action.UNFENCE, Tick.ZERO);
    return new Finding(
        Code.SHIELD_STUCK,
        site.name(),
        site.name() + "'s shield could not be lowered (" + failure + ")",
        Remedy.check(plan, site.name()).withAdvice("fix it, then check again: "));
  }

  static Finding startGateFailing(Site site, String problem) {
    return new Finding(
        Code.START_GATE_FAILING,
        site.name(),
        "node %s cannot manage the start gate, which keeps an old primary from starting after a reboot: %s"
            .formatted(site.node(), problem),
        Remedy.manual("fix the cause on that host; the node tries again by itself"));
  }

  // Short forms for the reasons why a plan cannot fail over. The attention list has the details.

  static Finding miswiredGap(PlanName plan, SiteName site, Target fence) {
    return new Finding(
        Code.MISWIRED,
        site,
        site + "/" + fence.name() + " is wired to the wrong host",
        Remedy.status(plan));
  }

  static Finding lagUnknown(SiteName site, String detail) {
    return new Finding(
        Code.LAG_UNKNOWN,
        site,
        "%s has not been compared with the owner for longer than max_loss_seconds, so a failover could need consent: %s"
            .formatted(site, detail),
        Remedy.manual(
            "make the owner accept " + site + "'s connections again; fenceline doctor tests them"));
  }

  static Finding owesFenceGap(PlanName plan, SiteName site) {
    return new Finding(Code.OWES_FENCE, site, site + " owes a fence", Remedy.fence(plan, site));
  }

  static Finding preparingGap(PlanName plan, SiteName site) {
    return new Finding(
        Code.PREPARING,
        site,
        site + " is being prepared",
        Remedy.endPrepare(plan, site).withAdvice("when that work is done: "));
  }

  static Finding driftGap(PlanContext context, SiteEvidence site) {
    return new Finding(
        Code.DRIFT,
        site.name(),
        site.name() + " is not fenced",
        Findings.remediesForDrift(context, site));
  }
}
