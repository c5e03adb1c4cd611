package io.fenceline.engine.device;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Place;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.kernel.RoutineCheck;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the tasks that depend on a plan's present state: the target's settings, the primary that a
 * standby follows, and the networks that a shield refuses. A call that needs none of that uses
 * {@link Devices.Task#of}.
 */
public final class TaskFactory {
  private final Mirror mirror;
  private final NodeJournal journal;

  public TaskFactory(Mirror mirror, NodeJournal journal) {
    this.mirror = mirror;
    this.journal = journal;
  }

  /**
   * The task for a call that the leader recorded. Empty if the plan has since dropped or replaced
   * the target, if it is a change and the plan is not enforced, or if the store has lost data that
   * this node has seen.
   */
  public Optional<Devices.Task> forCall(PlanName plan, DeviceCall call) {
    return forCall(plan, call, call.action());
  }

  /** The check that follows a recorded change. It waits no longer than a check usually does. */
  public Optional<Devices.Task> forReadBack(PlanName plan, DeviceCall call) {
    return forCall(plan, call, Action.CHECK)
        .map(
            task ->
                task.withTimeout(
                    Collections.min(List.of(call.timeout(), task.target().timeout()))));
  }

  public static Devices.Task forRoutineCheck(PlanState state, RoutineCheck check) {
    return forTarget(state, check.site(), check.target(), check.action())
        .withBegan(state.tick())
        .withUpstream(upstream(state, state.upstream(), check.site(), check.target()))
        .withRoutine(true);
  }

  /** A call of a drill. The node makes those by itself, so they are in no call record. */
  public static Devices.Task forDrill(PlanState state, SiteName site, Target target) {
    return forTarget(state, site, target, Action.MAKE_COPY)
        .withUpstream(upstream(state, state.upstream(), site, target));
  }

  /** The check for a {@link NodeQuery}. Empty if a commit has dropped the target. */
  public Optional<Devices.Task> forQuery(TargetRef ref) {
    PlanState state = mirror.plan(ref.plan()).state().orElse(null);
    Site site = state == null ? null : state.plan().sites().get(ref.site());
    Target target = site == null ? null : site.target(ref.target()).orElse(null);
    if (state == null || target == null) {
      return Optional.empty();
    }
    return Optional.of(
        forTarget(state, ref.site(), target, Action.CHECK)
            .withTimeout(Collections.min(List.of(target.timeout(), NodeQuery.MAX_READ_TIME))));
  }

  /**
   * The counterparts that the doctor has a workload log in to. They come from the plan in force, to
   * whose addresses its secrets are bound. A decommissioned site's address may have been reused,
   * and a site whose node is silent would only cost a time-out for each plan.
   */
  public List<Upstream> peers(Devices.Task check, Duration now) {
    PlanState state = mirror.plan(check.plan()).state().orElse(null);
    if (state == null || !check.target().can(Ability.REPLICATION)) {
      return List.of();
    }
    var nodes = mirror.members().nodes(now);
    return state.plan().sitesOtherThan(check.site()).stream()
        .filter(site -> state.site(site.name()).decommission() == null)
        .filter(
            site ->
                check.target().runOn() == Place.LEADER
                    || Optional.ofNullable(nodes.get(site.node()))
                        .filter(node -> node.isLive())
                        .isPresent())
        .flatMap(
            site -> Stream.ofNullable(upstream(state, site.name(), check.site(), check.target())))
        .toList();
  }

  private Optional<Devices.Task> forCall(PlanName plan, DeviceCall call, Action action) {
    PlanState state = journal.trustedState(mirror.plan(plan)).orElse(null);
    Target target = state == null ? null : call.targetIn(state).orElse(null);
    if (state == null || target == null || !(state.isEnforced() || action.onlyReads())) {
      return Optional.empty();
    }
    SiteName source = Objects.requireNonNullElse(call.source(), state.upstream());
    return Optional.of(
        forTarget(state, call.site(), target, action)
            .withGeneration(call.generation())
            .withBegan(state.tick())
            .withTimeout(call.timeout())
            .withUpstream(upstream(state, source, call.site(), target))
            .withArgument(
                action == Action.RESTORE_POLICY ? policyToRestore(state, call) : call.position())
            .withCleanStop(call.cleanStop() && action == Action.FENCE)
            .withDiscardDiverged(call.discardDiverged()));
  }

  private static Devices.Task forTarget(
      PlanState state, SiteName site, Target target, Action action) {
    return Devices.Task.of(state.plan().name(), site, target, action, state.generation())
        .withPerimeter(state.perimeter(site, target))
        .withGroup(group(state, site, target));
  }

  private static @Nullable ReplicationGroup group(PlanState state, SiteName site, Target target) {
    if (!target.can(Ability.REPLICATION)) {
      return null;
    }
    Set<SiteName> required = state.replication().required();
    return new ReplicationGroup(
        state.plan().sitesOtherThan(site).stream()
            .filter(other -> state.site(other.name()).decommission() == null)
            .flatMap(other -> Stream.ofNullable(upstream(state, other.name(), site, target)))
            .toList(),
        required == null
            ? null
            : required.stream().map(SiteName::value).collect(Collectors.toCollection(TreeSet::new)),
        required != null && state.plan().replication().mode() == ReplicationPolicy.Mode.STRICT);
  }

  private static @Nullable String policyToRestore(PlanState state, DeviceCall call) {
    Machine machine = state.site(call.site()).target(call.target()).machine();
    return machine == null ? null : machine.restorePolicy();
  }

  private static @Nullable Upstream upstream(
      PlanState state, SiteName source, SiteName site, Target target) {
    Site owner = state.plan().sites().get(source);
    return owner == null
            || owner.name().equals(site)
            || !target.isFence()
            || target.layer() != Layer.WORKLOAD
        ? null
        : StandbyReadiness.counterpart(target, owner)
            .map(other -> new Upstream(owner.name().value(), other.settings()))
            .orElse(null);
  }
}
