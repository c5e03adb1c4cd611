package io.fenceline.core.failover;

import io.fenceline.core.failover.OtherStandbys.Standby;
import io.fenceline.driver.Ability;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Operation;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Takes the place of {@link LossLimit} in a plan with managed synchronous replication, where no
 * acknowledged write may be lost. The destination must be in the in-sync set, or catch up from a
 * site that is, or reach the old owner's final position. Only {@code --accept-data-loss} waives
 * that.
 */
public final class InSyncCheck {
  private InSyncCheck() {}

  static boolean replacesLossLimit(PlanContext context) {
    return context.plan().replication().isManaged();
  }

  public static boolean isInSync(PlanContext context, SiteName site) {
    return context.state().replication().inSync().contains(site);
  }

  /** Whether a failover is expected to lose nothing, even if the old owner cannot be read. */
  static boolean isLossless(
      PlanContext context, OwnerChange change, Collection<SiteName> attested) {
    return isInSync(context, change.to())
        || (!restsOnAttestation(context, change, attested)
            && members(context, change.to()).stream().anyMatch(Standby::isFencedAndReachable));
  }

  /** The refusal before the revoke, unless the final position is expected to be read. */
  static Optional<Finding> refusal(
      PlanContext context, OwnerChange change, Collection<SiteName> attested) {
    return LossLimit.applies(context, change)
            && !change.expectsFinalPosition(context)
            && !isLossless(context, change, attested)
        ? Optional.of(notInSync(context, change))
        : Optional.empty();
  }

  /** Whether the old owner's power may be cut, which puts its final position out of reach. */
  static StepResult checkBeforePowerCut(Draft draft, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    return check(
        draft, operation, isLossless(draft, change, operation.consent().attestations().keySet()));
  }

  static StepResult checkBeforeGrant(Draft draft, Operation operation) {
    return check(draft, operation, hasEveryWrite(draft, operation));
  }

  /** Whether the destination is in the set, or has caught up from a member since the fence. */
  static boolean hasEveryWrite(PlanContext context, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    return isInSync(context, operation.to())
        || (!restsOnAttestation(context, change, operation.consent().attestations().keySet())
            && change
                .source(context)
                .filter(
                    source ->
                        members(context, operation.to()).stream()
                            .anyMatch(member -> CatchUp.hasCaughtUpFrom(member, source, operation)))
                .isPresent());
  }

  /** The other members of the set, as sources for a catch-up. */
  static List<Standby> members(PlanContext context, SiteName destination) {
    return context.plan().site(destination).workloads(Ability.SYNCHRONOUS_COMMIT).stream()
        .flatMap(workload -> OtherStandbys.of(context, destination, workload).stream())
        .filter(other -> isInSync(context, other.site().name()))
        .toList();
  }

  /**
   * An attestation can be false. Promoting a member stops the old owner's commits all the same,
   * because they wait for it. Promoting another site would let them go on through that member.
   */
  private static boolean restsOnAttestation(
      PlanContext context, OwnerChange change, Collection<SiteName> attested) {
    return change
        .source(context)
        .filter(source -> source.isDecommissioned() || attested.contains(source.name()))
        .filter(source -> !source.verdict().isFenced())
        .isPresent();
  }

  private static StepResult check(Draft draft, Operation operation, boolean lossless) {
    OwnerChange change = OwnerChange.of(operation);
    return lossless || !LossLimit.applies(draft, change) || operation.consent().acceptDataLoss()
        ? StepResult.DONE
        : StepResult.blockedBy(
            new FailoverFindings(draft, operation).orAbort(notInSync(draft, change)));
  }

  static Finding notInSync(PlanContext context, OwnerChange change) {
    SiteName source = change.source(context).map(SiteEvidence::name).orElseThrow();
    Set<SiteName> inSync = context.state().replication().inSync();
    List<Remedy> remedies = new ArrayList<>();
    inSync.stream()
        .limit(1)
        .forEach(
            site ->
                remedies.add(
                    Remedy.failover(context.name(), site)
                        .withAdvice("to lose nothing, once " + site + " can be reached: ")));
    remedies.add(
        Remedy.acceptDataLoss(context.name(), change.to())
            .withAdvice("to go ahead, and lose those writes: "));
    return new Finding(
        Finding.Code.NOT_IN_SYNC,
        change.to(),
        "%s is not in sync, so it may lack writes that %s acknowledged; %s"
            .formatted(
                change.to(),
                source,
                inSync.isEmpty()
                    ? "no site is in sync"
                    : "in sync: "
                        + inSync.stream().map(SiteName::value).collect(Collectors.joining(", "))),
        remedies);
  }
}
