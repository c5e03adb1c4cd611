package io.fenceline.kernel;

import io.fenceline.driver.Machine;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.Timers;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a node has observed besides the plan's state.
 *
 * @param nodes every node that has ever reported
 * @param ages how long ago this node first saw each of the state's {@link Timers}
 * @param desired what the accepted commit says of the plan; null while no commit is accepted
 * @param storeConnectedFor how long this node has been hearing the store without a break
 * @param lastOutage how long the break before that lasted, unless another leader has been heard
 *     since
 * @param journalGeneration the highest generation of the journals that are ahead of the store, if
 *     any is
 * @param journalTick likewise the highest tick
 * @param takenDevices the desired devices that another plan in force still has; of a frozen plan
 *     that Git has ended, its own
 * @param otherDeviceUsers the other plans on each of its shared power devices
 * @param arming what the last owner's node has recorded of its self-fencing
 * @param wallClock for people to read; nothing is decided by it
 * @param monotonic the clock of this process, for reports; nothing is decided by it either
 */
@RecordBuilder
public record Facts(
    @Nullable NodeName leader,
    Map<NodeName, NodeFacts> nodes,
    List<OpenCall> calls,
    Map<Tick, Duration> ages,
    @Nullable Desired desired,
    Duration storeConnectedFor,
    Duration lastOutage,
    Generation journalGeneration,
    Tick journalTick,
    Map<String, PlanName> takenDevices,
    Map<String, OtherDeviceUsers> otherDeviceUsers,
    @Nullable ArmingRecord arming,
    Instant wallClock,
    Duration monotonic)
    implements FactsBuilder.With {
  /** A node that has missed its reports for this long is silent; sooner if it reports faster. */
  public static final Duration SILENT_AFTER = Duration.ofSeconds(3);

  /** The accepted commit's version of the plan, if there is such a commit and it has one. */
  public @Nullable Plan desiredPlan() {
    return desired == null ? null : desired.plan();
  }

  /** These facts, if some plans were about to leave the sites that own them. */
  public Facts leavingTogether(Set<PlanName> plans) {
    Map<String, OtherDeviceUsers> assumed = new TreeMap<>(otherDeviceUsers);
    assumed.replaceAll((device, others) -> others.withLeaving(plans));
    return new Facts(
        leader,
        nodes,
        calls,
        ages,
        desired,
        storeConnectedFor,
        lastOutage,
        journalGeneration,
        journalTick,
        takenDevices,
        assumed,
        arming,
        wallClock,
        monotonic);
  }

  /** Of the nodes that say what drivers they have. */
  public static Map<NodeName, NodeDrivers> driversByNode(Map<NodeName, NodeFacts> nodes) {
    Map<NodeName, NodeDrivers> toolkits = new TreeMap<>();
    nodes.forEach((name, node) -> toolkits.compute(name, (same, none) -> node.toolkit()));
    return toolkits;
  }

  /**
   * One node.
   *
   * @param silence counted only while the observer itself hears the store
   * @param silentAfter at most {@link #SILENT_AFTER}
   * @param heartbeatAge how long ago the observer first saw its last report, outages included
   * @param checksOverdueBy how overdue its oldest routine check is
   * @param toolkit null if it does not say
   * @param machine the hardware identity of its host; null if it does not say
   * @param gateProblems the plans whose start gate it cannot install or open, and why
   * @param journalProblem why its journal cannot be written; null if it can
   * @param relaxedLocally the plans whose commits were released on its host, without the store
   */
  public record NodeFacts(
      String incarnation,
      Duration silence,
      Duration silentAfter,
      Duration heartbeatAge,
      Duration checksOverdueBy,
      @Nullable NodeDrivers toolkit,
      @Nullable Machine machine,
      Map<PlanName, String> gateProblems,
      @Nullable String journalProblem,
      Set<PlanName> relaxedLocally) {
    public boolean isLive() {
      return silence.compareTo(silentAfter) < 0;
    }
  }

  /** The accepted commit, and its version of the plan; null where it has none. */
  public record Desired(String commit, @Nullable Plan plan) {}
}
