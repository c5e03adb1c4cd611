package io.fenceline.core.selffence;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * All that a node needs to fence one of its sites when it has no store, even after a restart. It is
 * in the node's journal from the site's grant until the duty has ended and the switch has stopped.
 *
 * @param site the site's targets, without the levels that are known to be miswired
 * @param generation the grant that the duty is for
 * @param rates the plan's fencing settings, for its retry and recheck intervals
 * @param after the shorter of the plan's {@code after_seconds} and the arming record's
 * @param binding whether the node must fence the site if no heartbeat counts. It is false once the
 *     store has acknowledged a disarm, or the leader has durably fenced the site
 * @param running the dead-man switch that may be running
 * @param starts how often the node has restarted since a heartbeat last counted. Beginning a fence
 *     counts as one restart, so that the next process gets no full grace
 * @param fenced whether the node has fenced the site, which has not been seen running since
 */
@RecordBuilder
public record SelfFenceJournalEntry(
    Site site,
    Generation generation,
    Fencing rates,
    Duration after,
    boolean binding,
    @Nullable Target running,
    int starts,
    boolean fenced)
    implements SelfFenceJournalEntryBuilder.With {

  /** Whether the plan asks its owner to be armed. */
  static boolean isArmingWanted(PlanState state) {
    return state.plan().fencing().selfFence().enabled()
        && !state.plan().observesOnly()
        && state.automation().disarmSince().isEmpty();
  }

  /**
   * The entry that follows from a state of the plan, or null if none is needed. A site that has
   * lost the plan keeps its duty for as long as it may be active, because a failover may be relying
   * on it.
   */
  static @Nullable SelfFenceJournalEntry next(
      @Nullable SelfFenceJournalEntry before,
      SiteName name,
      NodeName node,
      PlanState state,
      @Nullable ArmingRecord arming) {
    Site site = state.plan().sites().get(name);
    if (site != null && site.node().equals(node) && state.isOwner(name)) {
      return forOwner(before, site, state, arming != null && arming.isFor(state) ? arming : null);
    }
    if (before == null) {
      return null;
    }
    // A frozen plan has no owner who could write a disarm. None is needed, because a recovery never
    // waits on an arming record.
    boolean over =
        state.phase() == Phase.FROZEN
            ? state.automation().disarmSince().isPresent()
            : site == null
                || !site.node().equals(node)
                || state.phase() == Phase.RETIRED
                || !state.site(name).exposure().mayBeActive();
    SelfFenceJournalEntry next =
        before
            .withSite(site == null || over ? before.site : withoutMiswired(site, state))
            .withBinding(before.binding && !over);
    return next.isEmpty() ? null : next;
  }

  private static SelfFenceJournalEntry forOwner(
      @Nullable SelfFenceJournalEntry before,
      Site site,
      PlanState state,
      @Nullable ArmingRecord arming) {
    Fencing rates = state.plan().fencing();
    ArmingRecord.Timings promised = arming == null ? null : arming.timings();
    boolean wanted = isArmingWanted(state);
    Duration planned = rates.selfFence().after();
    Duration after =
        promised != null && (!wanted || promised.after().compareTo(planned) < 0)
            ? promised.after()
            : planned;
    boolean fenced =
        before != null
            && before.fenced
            && before.generation.equals(state.generation())
            && !isRunningAgain(site, state, arming);
    return new SelfFenceJournalEntry(
        withoutMiswired(site, state),
        state.generation(),
        rates,
        after,
        wanted || promised != null,
        before == null ? null : before.running,
        before == null ? 0 : before.starts,
        fenced);
  }

  /** A miswired target would power off some other host, so its whole level is left out. */
  private static Site withoutMiswired(Site site, PlanState state) {
    Set<Integer> levels =
        site.requiredFences().stream()
            .filter(target -> state.site(site.name()).target(target.name()).miswired())
            .map(Target::level)
            .collect(Collectors.toSet());
    return site.withTargets(
        site.targets().stream()
            .filter(target -> !target.isRequiredFence() || !levels.contains(target.level()))
            .toList());
  }

  /** Whether readings that began after the SELF_FENCED record show the site running. */
  private static boolean isRunningAgain(Site site, PlanState state, @Nullable ArmingRecord arming) {
    return arming != null
        && arming.stage() == ArmingRecord.Stage.SELF_FENCED
        && site.fences().stream()
            .noneMatch(
                target -> state.site(site.name()).target(target.name()).reads(FenceState.FENCED))
        && site.requiredFences().stream()
            .filter(target -> site.workloads().isEmpty() || site.workloads().contains(target))
            .map(target -> state.site(site.name()).target(target.name()))
            .allMatch(
                known ->
                    known.reads(FenceState.NOT_FENCED) && known.readSince(arming.asOf().next()));
  }

  /** Whether a later process needs nothing from it, so that it can be deleted from the journal. */
  public boolean isEmpty() {
    return !binding && running == null;
  }
}
