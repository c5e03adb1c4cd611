package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A change of owner that is under way, or that is only being considered. It answers which sites and
 * fence levels its {@link FailoverSteps} apply to, for the steps themselves and for {@link
 * Eligibility}.
 *
 * @param from the site that holds the plan, or last did
 */
public record OwnerChange(Operation.Kind kind, SiteName to, @Nullable SiteName from) {
  public static OwnerChange of(Operation operation) {
    return new OwnerChange(operation.kind(), operation.to(), operation.from());
  }

  /** The change that a command asks for. If one is already going to that site, it is that one. */
  public static OwnerChange of(PlanState state, Command.Failover failover) {
    Operation current = state.operation();
    if (current != null && !current.isPreparing() && current.to().equals(failover.to())) {
      return of(current);
    }
    Ownership ownership = state.ownership();
    return new OwnerChange(
        FailoverSteps.kindFor(failover, ownership),
        failover.to(),
        ownership.owner() != null || current == null ? ownership.owner() : current.from());
  }

  /** The recovery of a frozen plan, whose last owner is not known. */
  static OwnerChange recovery(SiteName to) {
    return new OwnerChange(Operation.Kind.RECOVERY, to, null);
  }

  public FailoverSteps steps() {
    return FailoverSteps.of(kind);
  }

  /** The other sites that may be active. Until a recovery has begun, that is all of them. */
  List<SiteEvidence> sitesToFence(PlanContext context) {
    boolean all = steps().has(Step.REVOKE_ALL_SITES) && context.state().phase() == Phase.FROZEN;
    return context.othersThan(to).stream().filter(site -> all || site.mayBeActive()).toList();
  }

  /** Whether this is the site that a planned failover asks to hand over. */
  public boolean handsOver(SiteName site) {
    return steps().has(Step.STOP_OLD_OWNER) && site.equals(from);
  }

  /** Whether this is a third site in a planned failover, which must be fenced already. */
  boolean onlyVerifies(SiteName site) {
    return steps().has(Step.STOP_OLD_OWNER) && !site.equals(from);
  }

  /** The fence levels that may be used on a site. */
  public List<Level> levels(Site site) {
    return sparesPower(site) ? List.of(site.workloadLevel().orElseThrow()) : site.levels();
  }

  /** Whether a site is stopped by its workload level alone, and its power is never cut. */
  boolean sparesPower(Site site) {
    return handsOver(site.name()) && site.workloadLevel().isPresent();
  }

  /** The site whose writes the destination may lack; empty if it is the destination, or unknown. */
  Optional<SiteEvidence> source(PlanContext context) {
    return LastWriter.of(context).filter(site -> !site.equals(to)).map(context::at);
  }

  /**
   * Whether the source is expected to be fenced at its workload level, and then to report its final
   * position for each of the destination's replicated workloads.
   */
  boolean expectsFinalPosition(PlanContext context) {
    List<Target> standbys = context.plan().site(to).workloads(Ability.REPLICATION);
    SiteEvidence source = source(context).orElse(null);
    if (source == null || standbys.isEmpty() || source.isPoweredOff()) {
      return false;
    }
    Optional<Level> level = source.site().workloadLevel();
    return level.isPresent()
        && level.get().targets().stream().allMatch(target -> mayBeFenced(source, target))
        && standbys.stream()
            .allMatch(standby -> StandbyReadiness.counterpart(standby, source.site()).isPresent());
  }

  /**
   * A database that has crashed gives no answer, but its own node can still start it as a standby.
   */
  private static boolean mayBeFenced(SiteEvidence site, Target target) {
    return target.runOn() == Place.SITE
        ? site.canReach(target, Action.FENCE)
        : isUsable(site, target);
  }

  /** The first level that stands a chance of proving a site fenced, going by its readings. */
  Optional<Level> likelyProof(SiteEvidence site) {
    return likelyProof(site, levels(site.site()));
  }

  static Optional<Level> likelyProof(SiteEvidence site, List<Level> levels) {
    return levels.stream()
        .filter(level -> level.targets().stream().allMatch(target -> isUsable(site, target)))
        .findFirst();
  }

  /** Whether a fence answers, controls the right host, and would not stop another plan's owner. */
  private static boolean isUsable(SiteEvidence site, Target target) {
    // A workload that has crashed reads UNKNOWN, yet its own node can still fence it.
    boolean local = target.layer() == Layer.WORKLOAD && target.runOn() == Place.SITE;
    return site.canReach(target, Action.FENCE)
        && !site.isMiswired(target)
        && (site.of(target).reads(FenceState.FENCED)
            || site.shared(target).others().staying().isEmpty())
        && (local
            ? site.of(target).reading().answered()
            : !site.of(target).reads(FenceState.UNKNOWN));
  }
}
