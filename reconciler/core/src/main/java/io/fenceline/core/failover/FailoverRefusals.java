package io.fenceline.core.failover;

import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The wording of the reasons why a failover, an abort or an adoption is refused or cannot start.
 * The obstacles that an operation meets once it has started are in {@link FailoverFindings}.
 */
final class FailoverRefusals {
  private FailoverRefusals() {}

  // The request.

  /** During a failover to that site, the operator probably meant the site that blocks it. */
  static Finding destinationAttested(PlanContext context, SiteName site) {
    String message = site + " cannot be both the destination and attested down";
    Operation operation = context.state().operation();
    if (operation == null || !operation.to().equals(site)) {
      return new Finding(Code.WRONG_STATE, site, message, Remedy.failover(context.name(), site));
    }
    return operation.obstacles().stream()
        .filter(obstacle -> obstacle.offers(Remedy.Action.ATTEST))
        .findFirst()
        .map(
            obstacle ->
                new Finding(
                    Code.WRONG_STATE,
                    site,
                    message + "; the failover is waiting for " + obstacle.site(),
                    obstacle.remedies()))
        .orElseGet(
            () ->
                new Finding(
                    Code.WRONG_STATE,
                    site,
                    message,
                    Remedy.status(context.name())
                        .withAdvice("to see what the failover is waiting for: ")));
  }

  static Finding attestedSiteIsUp(PlanContext context, Command.Failover failover, SiteName site) {
    PlanName plan = context.name();
    Finding seen = Findings.seenActive(plan, site);
    if (Eligibility.amends(context.state(), failover)) {
      return seen;
    }
    List<Remedy> remedies = new ArrayList<>();
    remedies.add(
        Remedy.failover(plan, failover.to())
            .withAdvice(site + " is up, so do not attest it, and Fenceline will fence it: "));
    if (context.state().isOwner(site) && context.state().operation() == null) {
      remedies.add(
          Remedy.plannedFailover(plan, failover.to())
              .withAdvice("to switch over and lose no writes: "));
    }
    remedies.add(
        Remedy.check(plan, site).withAdvice("if it cannot be fenced, stop it by hand, then: "));
    return seen.withRemedies(remedies);
  }

  static Finding plannedSourceAttested(PlanName plan, SiteName to, SiteName attested) {
    return new Finding(
        Code.WRONG_STATE,
        attested,
        "a planned failover needs " + attested + " to hand over, so it cannot be attested down",
        Remedy.attestedFailover(plan, to, attested));
  }

  static Finding staleGeneration(PlanName plan, Generation actual, Generation expected) {
    return new Finding(
        Code.STALE_GENERATION,
        null,
        plan + " is at generation " + actual + ", not " + expected,
        Remedy.status(plan));
  }

  static Finding alreadyOwner(PlanName plan, SiteName to) {
    return new Finding(Code.IS_OWNER, to, to + " already owns " + plan, Remedy.status(plan));
  }

  /** Attesting any site but the owner is no reason for a new failover, so none is suggested. */
  static Finding nothingToAttestFor(PlanContext context, SiteName site) {
    PlanName plan = context.name();
    String serving =
        context.ownerIsServing() ? "; " + context.state().ownership().owner() + " is serving" : "";
    return new Finding(
        Code.WRONG_STATE,
        site,
        "an attestation applies to one failover, and no failover is waiting for one" + serving,
        context.state().isOwner(site)
            ? Remedy.attestedFailover(plan, Destinations.insteadOfAttested(context, site), site)
                .withAdvice("if " + site + " is really down, to start a failover: ")
            : Remedy.status(plan).withAdvice("there is nothing to attest; see: "));
  }

  static Finding nothingToAbort(PlanContext context, SiteName to, @Nullable SiteName lastOwner) {
    return new Finding(
        Code.WRONG_STATE,
        to,
        lastOwner == null
            ? "there is no earlier owner to go back to"
            : "the plan is already going back to " + lastOwner,
        Remedy.failover(context.name(), Destinations.insteadOf(context, to)));
  }

  static Finding abortWouldLoseWrites(PlanName plan, SiteName lastOwner, Finding loss) {
    return new Finding(
        loss.code(),
        lastOwner,
        loss.message(),
        Remedy.abortWithDataLoss(plan).withAdvice("to go ahead, and lose those writes: "));
  }

  // The sites.

  static Finding destinationPoweredOff(PlanContext context, SiteEvidence destination) {
    return new Finding(
        Code.NODE_SILENT,
        destination.name(),
        destination.name() + " is powered off, so its node is down too",
        powerOn(context, destination));
  }

  private static List<Remedy> powerOn(PlanContext context, SiteEvidence site) {
    boolean ownerServes =
        context.state().phase() == Phase.ACTIVE
            && context.owner().filter(owner -> !owner.nodeIsSilent()).isPresent()
            && site.site().workloadLevel().isPresent();
    return ownerServes
        ? List.of(Remedy.standby(context.name(), site.name()))
        : List.of(
            Remedy.prepare(context.name(), site.name()),
            Remedy.acceptDataLoss(context.name(), site.name())
                .withAdvice("power it on by hand; then: ")
                .continuing());
  }

  static Finding stillReturningToStandby(PlanName plan, SiteName site) {
    return new Finding(
        Code.BUSY, site, site + " is still returning to standby", Remedy.status(plan));
  }

  static Finding standbyCallOutstanding(PlanName plan, SiteName site, Duration timeout) {
    return new Finding(
        Code.BUSY,
        site,
        "a request to make "
            + site
            + " a standby was interrupted, and could still take effect for up to "
            + SecondsText.format(timeout)
            + " from its start",
        Remedy.standby(plan, site),
        Remedy.manual("wait until that time has passed"));
  }

  static Finding unfencedThirdSite(PlanName plan, SiteEvidence site) {
    return new Finding(
        Code.UNPROVEN,
        site.name(),
        site.name()
            + " may be active and reads "
            + site.verdict().state()
            + ", and a planned failover fences only the owner",
        Remedy.fence(plan, site.name()));
  }

  static Finding unfencedWhileObserving(PlanName plan, SiteEvidence site) {
    return new Finding(
        Code.OBSERVING,
        site.name(),
        site.name()
            + " reads "
            + site.verdict().state()
            + ", and Fenceline does not fence it while the plan is in observe mode",
        Remedy.check(plan, site.name()).withAdvice("stop it, then: "),
        Remedy.approve(plan).withAdvice("in Git, set enforcement: enforce, then: "));
  }

  // Lost writes.

  static Finding lossLimitExceeded(
      PlanContext context, OwnerChange change, Optional<Duration> window) {
    SiteName source = change.source(context).orElseThrow().name();
    String limit = SecondsText.format(context.plan().failover().maxLoss());
    return new Finding(
        Code.UNKNOWN_LOSS,
        change.to(),
        // The message omits the window. The finding is stored, and would change on every decision.
        window.isPresent()
            ? "%s may have kept writing for more than max_loss_seconds (%s) after %s was last in sync with it"
                .formatted(source, limit, change.to())
            : "it is not known when %s was last in sync with %s, so the loss may exceed max_loss_seconds (%s)"
                .formatted(change.to(), source, limit),
        Remedy.acceptUnknownLoss(context.name(), change.to())
            .withAdvice("to go ahead, and lose those writes: "));
  }

  static Finding lastWriterUnknown(PlanName plan, SiteName destination) {
    return new Finding(
        Code.UNKNOWN_LOSS,
        destination,
        "it is not known which site wrote last, so %s may lack any amount of writes"
            .formatted(destination),
        Remedy.acceptUnknownLoss(plan, destination)
            .withAdvice("to go ahead, and lose those writes: "));
  }

  static Finding quorumUnread(PlanName plan, SiteName destination, List<String> unread) {
    return new Finding(
        Code.QUORUM_UNREAD,
        destination,
        "%s cannot be read, and may hold synchronous commits that %s lacks"
            .formatted(String.join(" and ", unread), destination),
        Remedy.manual("bring back that standby and its node"),
        Remedy.acceptDataLoss(plan, destination)
            .withAdvice("to go ahead, and lose those commits: "));
  }

  // Automatic failover.

  static Finding ownerDown(PlanContext context, SiteName owner) {
    return new Finding(
        Code.OWNER_DOWN,
        owner,
        "the owner " + owner + " looks down, and no automatic failover can start",
        Remedy.dryRunFailover(context.name(), Destinations.insteadOf(context, owner))
            .withAdvice("to preview a manual failover: "));
  }

  static Finding ownerNeedsAttestation(Finding blocker) {
    return new Finding(
        Code.NEEDS_ATTESTATION,
        blocker.site(),
        "no fence can prove that the owner has stopped, so no failover was started: "
            + blocker.message(),
        blocker.remedies());
  }

  static Finding probeFailedEarlier(PlanContext context, SiteName owner) {
    return new Finding(
        Code.PROBE_FAILING,
        owner,
        owner
            + "'s probe was already failing before its node stopped sending heartbeats, so the workload may still be running",
        Remedy.failover(context.name(), Destinations.insteadOf(context, owner))
            .withAdvice("if " + owner + " is not serving: "));
  }

  static Finding cooldown(PlanContext context) {
    SiteName owner = context.state().ownership().owner();
    SiteName to = owner == null ? null : Destinations.insteadOf(context, owner);
    return new Finding(
        Code.COOLDOWN,
        null,
        "the cooldown after the last failover has not ended",
        Remedy.failover(context.name(), to).withAdvice("to fail over now: "));
  }

  // Adoption.

  static Finding deviceTaken(String device, PlanName holder) {
    return new Finding(
        Code.PENDING,
        null,
        "plan " + holder + " still uses the device " + device,
        Remedy.status(holder));
  }

  static Finding adoptionAwaitsFence(PlanContext context, SiteEvidence site) {
    PlanName plan = context.name();
    return new Finding(
        Code.PENDING,
        site.name(),
        "a new plan fences nothing by itself, so it is waiting for %s to be fenced (%s)"
            .formatted(site.name(), String.join("; ", site.describe(site.site().requiredFences()))),
        context.plan().observesOnly()
            ? Remedy.check(plan, site.name())
                .withAdvice("if it should not be running: stop it, then: ")
            : site.site().workloads().stream().anyMatch(workload -> site.of(workload).readsEmpty())
                ? Remedy.standby(plan, site.name()).withAdvice("to build a standby there: ")
                : Remedy.fence(plan, site.name()).withAdvice("if it should not be running: "));
  }

  static Finding readinessUnread(PlanName plan, SiteName site) {
    return new Finding(
        Code.PENDING, site, site + "'s readiness has not been read yet", Remedy.check(plan, site));
  }

  static Finding missingDriver(NodeName node, SiteName site, Target target) {
    return new Finding(
        Code.DEVICE_FAILING,
        site,
        NodeDrivers.missingDriverMessage(node, target),
        Remedy.manual(NodeDrivers.missingDriverFix(node)));
  }
}
