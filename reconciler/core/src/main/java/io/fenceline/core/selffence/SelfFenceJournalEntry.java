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
 * What a node's journal holds about a plan that its site was granted: all that it needs to fence
 * that site with no store.
 *
 * @param after the shorter of what the plan wants and what the node has promised
 * @param binding whether it must fence itself; false once it is disarmed, or durably fenced by the
 *     leader
 * @param running the dead-man switch that may be running
 * @param starts how many starts have already waited for the store in this outage
 * @param fenced whether it has fenced itself, and has not been seen running since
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

  /** The charge of a site after a look at the store; null when it has none. */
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
    // No record counts in a recovery, so a frozen plan needs no acknowledged disarm.
    boolean over =
        state.phase() == Phase.FROZEN
            ? state.automation().disarmSince().isPresent()
            : site == null
                || !site.node().equals(node)
                || state.phase() == Phase.RETIRED
                || !state.site(name).exposure().mayBeActive();
    SelfFenceJournalEntry after =
        new SelfFenceJournalEntry(
            site == null || over ? before.site : withoutMiswired(site, state),
            before.generation,
            before.rates,
            before.after,
            before.binding && !over,
            before.running,
            before.starts,
            before.fenced);
    return after.isEmpty() ? null : after;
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

  /** Whether there is nothing in it that a later process must know. */
  public boolean isEmpty() {
    return !binding && running == null;
  }
}
