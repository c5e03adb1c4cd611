package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.sim.promises.GroundTruth.SiteTruth;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimCommits;
import io.fenceline.sim.world.SimDatabase;
import io.fenceline.sim.world.SimWorld;
import io.fenceline.sim.world.Waiver;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks managed synchronous replication against the writes that the databases really acknowledged.
 * A log that has a write has all that came before it, so only the last one is kept.
 */
final class CommitPromises {
  private final GroundTruth truth;
  private final SimWorld world;

  /** The last site that was granted the plan. Its commits count until another site is. */
  private @Nullable SiteTruth holder;

  /** The holder before that, if nobody agreed to lose its writes. It may still be running. */
  private @Nullable SiteTruth replaced;

  private long replacedAcknowledged;
  private long holderAcknowledged;

  /** The last acknowledged write that nobody has agreed to lose; 0 if there is none. */
  private long mustHold;

  /** How many standbys each commit must reach. A change takes a moment to reach the database. */
  private int strictStandbys;

  /** Set by a change of the setting by hand, until the set is true again. */
  private boolean changedByHand;

  private List<Object> circumstances = List.of();
  private long undisturbedSince;
  private long lastAcknowledgedAt;

  CommitPromises(GroundTruth truth, SimWorld world) {
    this.truth = truth;
    this.world = world;
  }

  /** Runs after every step, and does nothing unless a write has been acknowledged. */
  void afterStep() {
    PlanState state = truth.state;
    if (holder == null || state == null) {
      return;
    }
    changedByHand |= commits(holder).isChangedByHand();
    if (commits(holder).isRelaxedLocally()) {
      strictStandbys = 0;
    }
    if (commits(holder).lastAcknowledged() != holderAcknowledged) {
      holderAcknowledged = commits(holder).lastAcknowledged();
      mustHold = holderAcknowledged;
      lastAcknowledgedAt = truth.now();
      checkSet(state);
      checkStrict(holder);
    }
    if (replaced != null && commits(replaced).lastAcknowledged() != replacedAcknowledged) {
      replacedAcknowledged = commits(replaced).lastAcknowledged();
      SiteTruth old = replaced;
      SiteTruth owner = holder;
      Promise.NO_WRITE_IS_LOST_SILENTLY.require(
          holds(owner, replacedAcknowledged) || isWaived(old),
          () ->
              old.instance
                  + " is replaced, and acknowledges a write that "
                  + owner.site()
                  + " lacks");
    }
  }

  void stored(PlanState state) {
    ReplicationState replication = state.replication();
    SiteName owner = state.ownership().owner();
    if (holder == null && owner != null) {
      setHolder(truth.at(owner));
    }
    if (holder == null) {
      return;
    }
    checkSet(state);
    boolean settled =
        replication.reports().values().stream()
                .anyMatch(report -> report.version().equals(replication.version()))
            && commits(holder).waitsFor().equals(replication.required());
    strictStandbys =
        settled && commits(holder).waitsFor().size() >= standbysIfStrict(state)
            ? standbysIfStrict(state)
            : Math.min(strictStandbys, standbysIfStrict(state));
    if (state.isFrozenOrRetired()) {
      replaced = null;
    }
  }

  /** Nobody can know what was acknowledged. */
  void storeLostUnseen() {
    holder = null;
    replaced = null;
    mustHold = 0;
    strictStandbys = 0;
  }

  void granted(SiteTruth owner, Operation operation, PlanState next) {
    boolean lossless =
        next.plan().replication().isManaged()
            && next.isEnforced()
            && !operation.consent().acceptDataLoss()
            && !FailoverSteps.of(operation).has(FailoverSteps.Step.GRANT_FIRST_GENERATION);
    if (!holds(owner, mustHold)) {
      Promise.NO_WRITE_IS_LOST_SILENTLY.require(
          !lossless || truth.sites.stream().filter(site -> site.inPlan).anyMatch(this::isWaived),
          () -> owner.instance + " is granted the plan without a write that was acknowledged");
      mustHold = 0;
    }
    if (!owner.equals(holder)) {
      replaced = lossless && holder != null && !isWaived(holder) ? holder : null;
      replacedAcknowledged = holderAcknowledged;
      changedByHand = false;
      strictStandbys = 0;
      setHolder(owner);
    }
    if (!owner.instance.database().isConfiguredAsPrimary()) {
      strictStandbys = standbysIfStrict(next);
    }
  }

  /**
   * Checks that nothing takes too long. It is called a few times a second.
   *
   * @param reactionTime how long it may take to get a reading to the leader, and its decision back
   *     to the database; null while there is no healthy leader
   */
  void sample(Predicate<SiteName> nodeIsHealthy, @Nullable Duration reactionTime) {
    PlanState state = truth.state;
    if (holder == null || state == null || state.replication().required() == null) {
      undisturbedSince = truth.now();
      return;
    }
    SiteTruth owner = holder;
    List<Object> now =
        List.of(
            state.plan(),
            state.ownership(),
            standbysIfStrict(state),
            commits(owner).isChangedByHand(),
            world.confirmations(owner.instance).keySet());
    if (reactionTime == null
        || !now.equals(circumstances)
        || state.phase() != Phase.ACTIVE
        || !nodeIsHealthy.test(owner.site())
        || !canBeManaged(owner, state)) {
      circumstances = now;
      undisturbedSince = truth.now();
      return;
    }
    Duration limit = state.plan().replication().degradeAfter().plus(reactionTime);
    long overdueBefore = truth.now() - limit.toNanos();
    if (undisturbedSince > overdueBefore) {
      return;
    }
    String after = " after " + SecondsText.format(limit);
    Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS.require(
        standbysIfStrict(state) > 0 || lastAcknowledgedAt > overdueBefore,
        () -> "commits of " + owner.instance + " still wait" + after);
    Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS.require(
        commits(owner).waitsFor().size() >= standbysIfStrict(state),
        () -> "commits of " + owner.instance + " wait for too few standbys" + after);
    Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS.require(
        !commits(owner).isChangedByHand(),
        () -> "the setting of " + owner.instance + " is still someone else's" + after);
    // Fenceline has had the time to drop the members that the change left behind.
    changedByHand = false;
  }

  private static boolean canBeManaged(SiteTruth owner, PlanState state) {
    return owner.instance.acceptsWrites()
        && owner.instance.hasNoWaiver()
        && owner.instance.behavior(PlanTemplate.DATABASE) == DeviceBehavior.WORKING
        && !owner.instance.database().isRefusingLogins()
        && !commits(owner).reloadsSlowly()
        && !commits(owner).isRelaxedLocally()
        && state.plan().site(owner.site()).targets().stream().noneMatch(PlanTemplate::hasWrongPort);
  }

  private void checkSet(PlanState state) {
    for (SiteName name : state.replication().inSync()) {
      SiteTruth member = truth.at(name);
      // A disk can be lost at any moment. Such a site cannot be promoted, and confirms nothing.
      Promise.THE_IN_SYNC_SET_IS_TRUE.require(
          holds(member, mustHold)
              || member.instance.database().disk() != SimDatabase.Disk.HAS_DATA
              || isWaived(requireNonNull(holder))
              || isWaived(member),
          () -> member.instance + " is in the set, and lacks a write that was acknowledged");
    }
  }

  private void checkStrict(SiteTruth owner) {
    if (strictStandbys > 0) {
      long copies = truth.sites.stream().filter(site -> holds(site, mustHold)).count() - 1;
      Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS.require(
          copies >= strictStandbys || isWaived(owner),
          () -> owner.instance + " acknowledges a write that only " + copies + " standbys have");
    }
  }

  private static int standbysIfStrict(PlanState state) {
    ReplicationPolicy policy = state.plan().replication();
    return policy.mode() == ReplicationPolicy.Mode.STRICT
            && state.isEnforced()
            && state.replication().relaxed() == null
        ? policy.standbys()
        : 0;
  }

  private void setHolder(SiteTruth site) {
    holder = site;
    holderAcknowledged = commits(site).lastAcknowledged();
  }

  /** A false attestation excuses nothing here. */
  private boolean isWaived(SiteTruth site) {
    if (commits(site).isRelaxedLocally()) {
      return truth.waived(Waiver.RELAXED_LOCALLY);
    }
    Waiver waiver =
        changedByHand && Objects.equals(site, holder)
            ? Waiver.SETTING_CHANGED_BY_HAND
            : site.instance.waiverBesidesAttestation();
    return waiver != null && truth.waived(waiver);
  }

  private static boolean holds(SiteTruth site, long write) {
    return write == 0 || site.instance.database().has(write);
  }

  private static SimCommits commits(SiteTruth site) {
    return site.instance.database().commits();
  }
}
