package io.fenceline.core.site;

import io.fenceline.core.plan.Fencing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.driver.FenceState;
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
public record Charge(
    Site site,
    Generation generation,
    Fencing rates,
    Duration after,
    boolean binding,
    @Nullable Target running,
    int starts,
    boolean fenced) {

  /** Whether the plan asks its owner to be armed. */
  static boolean isWanted(PlanState state) {
    return state.plan().fencing().selfFence().enabled()
        && !state.plan().observesOnly()
        && state.automation().disarmSince().isEmpty();
  }

  /** The charge of a site after a look at the store; null when it has none. */
  static @Nullable Charge following(
      @Nullable Charge before,
      SiteName name,
      NodeName node,
      PlanState state,
      @Nullable Arming record) {
    Site site = state.plan().sites().get(name);
    if (site != null && site.node().equals(node) && state.isOwner(name)) {
      return owning(before, site, state, record != null && record.isFor(state) ? record : null);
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
    Charge after =
        new Charge(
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

  private static Charge owning(
      @Nullable Charge before, Site site, PlanState state, @Nullable Arming record) {
    Fencing rates = state.plan().fencing();
    Arming.Timings promised = record == null ? null : record.timings();
    boolean wanted = isWanted(state);
    Duration planned = rates.selfFence().after();
    Duration after =
        promised != null && (!wanted || promised.after().compareTo(planned) < 0)
            ? promised.after()
            : planned;
    boolean fenced =
        before != null
            && before.fenced
            && before.generation.equals(state.generation())
            && !runsAgain(site, state, record);
    return new Charge(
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
        site.provers().stream()
            .filter(target -> state.site(site.name()).target(target.name()).miswired())
            .map(Target::level)
            .collect(Collectors.toSet());
    return site.withTargets(
        site.targets().stream()
            .filter(target -> !target.proves() || !levels.contains(target.level()))
            .toList());
  }

  private static boolean runsAgain(Site site, PlanState state, @Nullable Arming record) {
    return record != null
        && record.stage() == Arming.Stage.SELF_FENCED
        && site.fences().stream()
            .noneMatch(
                target -> state.site(site.name()).target(target.name()).reads(FenceState.FENCED))
        && site.provers().stream()
            .filter(target -> site.workloads().isEmpty() || site.workloads().contains(target))
            .map(target -> state.site(site.name()).target(target.name()))
            .allMatch(
                known ->
                    known.reads(FenceState.NOT_FENCED) && known.readSince(record.asOf().next()));
  }

  /** Whether there is nothing in it that a later process must know. */
  public boolean isEmpty() {
    return !binding && running == null;
  }

  Charge withRunning(@Nullable Target value) {
    return new Charge(site, generation, rates, after, binding, value, starts, fenced);
  }

  Charge withStarts(int value) {
    return new Charge(site, generation, rates, after, binding, running, value, fenced);
  }

  Charge withFenced(boolean value) {
    return new Charge(site, generation, rates, after, binding, running, starts, value);
  }
}
