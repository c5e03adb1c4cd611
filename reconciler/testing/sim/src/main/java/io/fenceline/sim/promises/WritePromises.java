package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Ability;
import io.fenceline.kernel.Facts;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimDatabase;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimWorld;
import io.fenceline.sim.world.Waiver;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks at every grant, of any kind, that no acknowledged write is lost silently.
 *
 * <p>A write is acknowledged as soon as the owner's database has it. Under quorum commit, one that
 * enough standbys have is also a synchronous commit. It compares the logs themselves, and takes
 * from the store only who was granted the plan, and what operators agreed to.
 */
final class WritePromises {
  /**
   * A fence that began within the limit may take its whole time-out, and one heartbeat may be late.
   */
  private static final Duration HEARTBEAT_ALLOWANCE = Duration.ofSeconds(3);

  private final GroundTruth truth;
  private final SimWorld world;

  /**
   * When each site, or a path between the sites, last had a fault that could keep it from being
   * read.
   */
  private final Map<SiteName, Long> unreadable = new HashMap<>();

  /** The last site that took a write while it held the plan. */
  private GroundTruth.@Nullable SiteTruth writer;

  private long lastSelfFenceWaitNanos;

  WritePromises(GroundTruth truth, SimWorld world) {
    this.truth = truth;
    this.world = world;
  }

  /** Called a few times a second, with the sites whose nodes can be given calls. */
  void sample(Predicate<SiteName> nodeIsHealthy) {
    for (GroundTruth.SiteTruth siteTruth : truth.sites) {
      SimInstance instance = siteTruth.instance;
      if (!nodeIsHealthy.test(siteTruth.site())
          || instance.behavior(PlanTemplate.DATABASE) != DeviceBehavior.WORKING
          || !instance.database().isRunning()
          || isMisconfigured(siteTruth.site())) {
        unreadable.put(siteTruth.site(), truth.now());
      }
      if (siteTruth.owns && instance.acceptsWrites()) {
        writer = siteTruth;
      }
    }
  }

  private boolean isMisconfigured(SiteName name) {
    Site site = truth.state == null ? null : truth.state.plan().sites().get(name);
    return site != null && site.targets().stream().anyMatch(PlanTemplate::hasWrongPort);
  }

  void armed(ArmingRecord record) {
    Optional.ofNullable(record.timings())
        .flatMap(ArmingRecord.Timings::timeUntilSurelyFired)
        .ifPresent(wait -> lastSelfFenceWaitNanos = wait.toNanos());
  }

  /** Nobody can know who wrote last. */
  void storeLostUnseen() {
    writer = null;
  }

  void granted(GroundTruth.SiteTruth owner, Operation operation) {
    GroundTruth.SiteTruth source = writer;
    if (source == null || source.equals(owner) || operation.kind() == Operation.Kind.ADOPTION) {
      return;
    }
    List<Long> lost = source.instance.database().missingFrom(owner.instance.database());
    Plan plan = requireNonNull(truth.state).plan();
    if (lost.isEmpty()
        || operation.consent().acceptDataLoss()
        || !plan.sites().containsKey(owner.site())
        || plan.observesOnly()) {
      return;
    }
    boolean positions = !plan.site(owner.site()).workloads(Ability.REPLICATION).isEmpty();
    Supplier<String> loss =
        () ->
            "%s is granted the plan without %d writes of %s"
                .formatted(owner.instance, lost.size(), source.site());
    if (operation.kind() == Operation.Kind.PLANNED) {
      Promise.A_PLANNED_FAILOVER_LOSES_NOTHING.require(
          isWaived(owner, source)
              || (!positions && owner.instance.isLagStale() && truth.waived(Waiver.STALE_LAG)),
          loss);
      return;
    }
    if (plan.replication().isManaged() && operation.kind() != Operation.Kind.RECOVERY) {
      // Not all of these writes were acknowledged. CommitPromises judges those that were.
      return;
    }
    List<GroundTruth.SiteTruth> holders =
        truth.sites.stream()
            .filter(siteTruth -> siteTruth.inPlan && siteTruth.instance.database().has(lost.get(0)))
            .toList();
    for (GroundTruth.SiteTruth holder : holders) {
      Promise.NO_WRITE_IS_LOST_SILENTLY.require(
          !positions || !wasReadable(holder) || isWaived(owner, source) || truth.waives(holder),
          () -> loss.get() + ", though " + holder.site() + " could be read and has some");
    }
    // An admin who names the owner of a frozen plan answers for the sites that cannot be read.
    if (operation.kind() == Operation.Kind.RECOVERY) {
      return;
    }
    int quorum = world.quorum(truth.plan);
    Promise.NO_WRITE_IS_LOST_SILENTLY.require(
        !positions
            || quorum == 0
            || holders.stream()
                    .filter(siteTruth -> !siteTruth.equals(source) && !siteTruth.decommissioned)
                    .count()
                < quorum
            || isWaived(owner, source),
        () -> loss.get() + ", of which some were synchronous commits");
    boolean agreed =
        operation.consent().acceptUnknownLoss() || source.attested || source.decommissioned;
    // The oldest are covered by max_lag_bytes.
    int lagging = (int) (plan.failover().maxLagBytes() / SimDatabase.WRITE_BYTES) + 1;
    long span = lost.size() <= lagging ? 0 : lost.get(lost.size() - 1) - lost.get(lagging);
    Promise.NO_WRITE_IS_LOST_SILENTLY.require(
        agreed
            || plan.sharedStorage()
            || span <= allowedLossNanos(plan, source)
            || isWaived(owner, source),
        () -> loss.get() + ", made over " + SecondsText.format(Duration.ofNanos(span)));
  }

  private long allowedLossNanos(Plan plan, GroundTruth.SiteTruth source) {
    Duration fence =
        Stream.ofNullable(plan.sites().get(source.site()))
            .flatMap(site -> site.fences().stream())
            .map(Target::timeout)
            .max(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    return plan.failover().maxLoss().plus(fence).plus(HEARTBEAT_ALLOWANCE).toNanos()
        + (plan.fencing().selfFence().backsFailover() ? lastSelfFenceWaitNanos : 0);
  }

  /** The leader takes a few seconds to notice that a node is back. */
  private boolean wasReadable(GroundTruth.SiteTruth site) {
    return unreadable.getOrDefault(site.site(), GroundTruth.NEVER)
        < truth.revokedAt - Facts.SILENT_AFTER.toNanos();
  }

  private boolean isWaived(GroundTruth.SiteTruth owner, GroundTruth.SiteTruth source) {
    return truth.waives(owner) || truth.waives(source);
  }
}
