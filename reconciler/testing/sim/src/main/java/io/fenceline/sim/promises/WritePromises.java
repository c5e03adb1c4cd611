package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import io.fenceline.driver.Ability;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Database;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Instance;
import io.fenceline.sim.world.Waiver;
import io.fenceline.sim.world.World;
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
  private static final Duration LATE_FENCE = Duration.ofSeconds(3);

  private final Truth truth;
  private final World world;

  /**
   * When each site, or a path between the sites, last had a fault that could keep it from being
   * read.
   */
  private final Map<SiteName, Long> unreadable = new HashMap<>();

  /** The last site that took a write while it held the plan. */
  private Truth.@Nullable Past writer;

  private long lastSelfFenceWait;

  WritePromises(Truth truth, World world) {
    this.truth = truth;
    this.world = world;
  }

  /** Called a few times a second, with the sites whose nodes can be given calls. */
  void sample(Predicate<SiteName> nodeIsWell) {
    for (Truth.Past past : truth.sites) {
      Instance instance = past.instance;
      if (!nodeIsWell.test(past.site())
          || instance.health(Blueprint.DATABASE) != Health.WORKING
          || !instance.database().isRunning()
          || isMisconfigured(past.site())) {
        unreadable.put(past.site(), truth.now());
      }
      if (past.owns && instance.acceptsWrites()) {
        writer = past;
      }
    }
  }

  private boolean isMisconfigured(SiteName name) {
    Site site = truth.state == null ? null : truth.state.plan().sites().get(name);
    return site != null && site.targets().stream().anyMatch(Blueprint::hasWrongPort);
  }

  void armed(Arming record) {
    Optional.ofNullable(record.timings())
        .flatMap(Arming.Timings::safeWait)
        .ifPresent(wait -> lastSelfFenceWait = wait.toNanos());
  }

  /** Nobody can know who wrote last. */
  void storeLostUnseen() {
    writer = null;
  }

  void granted(Truth.Past owner, Operation operation) {
    Truth.Past source = writer;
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
    List<Truth.Past> holders =
        truth.sites.stream()
            .filter(past -> past.inPlan && past.instance.database().has(lost.get(0)))
            .toList();
    for (Truth.Past holder : holders) {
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
            || holders.stream().filter(past -> !past.equals(source) && !past.decommissioned).count()
                < quorum
            || isWaived(owner, source),
        () -> loss.get() + ", of which some were synchronous commits");
    boolean agreed =
        operation.consent().acceptUnknownLoss() || source.attested || source.decommissioned;
    // The oldest are covered by max_lag_bytes.
    int lagging = (int) (plan.failover().maxLagBytes() / Database.WRITE_BYTES) + 1;
    long span = lost.size() <= lagging ? 0 : lost.get(lost.size() - 1) - lost.get(lagging);
    Promise.NO_WRITE_IS_LOST_SILENTLY.require(
        agreed
            || plan.sharedStorage()
            || span <= allowedSpan(plan, source)
            || isWaived(owner, source),
        () -> loss.get() + ", made over " + Seconds.of(Duration.ofNanos(span)));
  }

  private long allowedSpan(Plan plan, Truth.Past source) {
    Duration fence =
        Stream.ofNullable(plan.sites().get(source.site()))
            .flatMap(site -> site.fences().stream())
            .map(Target::timeout)
            .max(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    return plan.failover().maxLoss().plus(fence).plus(LATE_FENCE).toNanos()
        + (plan.fencing().selfFence().backsFailover() ? lastSelfFenceWait : 0);
  }

  /** The leader takes a few seconds to notice that a node is back. */
  private boolean wasReadable(Truth.Past site) {
    return unreadable.getOrDefault(site.site(), Truth.NEVER)
        < truth.revoked - Facts.SILENT_AFTER.toNanos();
  }

  private boolean isWaived(Truth.Past owner, Truth.Past source) {
    return truth.waives(owner) || truth.waives(source);
  }
}
