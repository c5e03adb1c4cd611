package io.fenceline.engine.agent;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.PlanName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Watches a plan's call records, and starts each call that is this node's to make, once. A call
 * with no node named is the leader's. The package's comment describes the life of a call.
 */
final class CallRunner {
  /** A call that was started, remembered for as long as the mirror shows it open. */
  private static final class Started {
    private @Nullable ChangeCall change;
    private boolean over;
  }

  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final TaskFactory tasks;
  private final Map<PlanName, Map<DeviceCall, Started>> started = new HashMap<>();
  private final Set<PlanName> awaitingFirstHeartbeat = new LinkedHashSet<>();
  private int changesUnderWay;
  private @Nullable Runnable onDrained;

  CallRunner(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices,
      TaskFactory tasks) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.devices = devices;
    this.tasks = tasks;
  }

  void sync(PlanEntry entry) {
    Map<DeviceCall, Started> mine =
        started.computeIfAbsent(entry.name(), name -> new LinkedHashMap<>());
    for (DeviceCall call : List.copyOf(mine.keySet())) {
      Started run = requireNonNull(mine.get(call));
      Seen<CallRecord> seen = entry.calls().get(call.id());
      boolean open = seen != null && seen.value().call().equals(call) && !seen.value().finished();
      if (run.change != null) {
        entry.state().ifPresent(run.change::stateChanged);
      }
      if (run.over && !open) {
        mine.remove(call);
      } else if (run.change != null
          && (seen == null || !open || seen.value().cancelled() || !isMine(call))) {
        run.change.withdraw();
      }
    }
    for (Seen<CallRecord> seen : entry.calls().values()) {
      CallRecord record = seen.value();
      if (!record.finished()
          && record.claim() == null
          && isMine(record.call())
          && !mine.containsKey(record.call())) {
        if (record.call().action().changes() && !hasSentHeartbeat()) {
          // The leader does not know this process yet. It would take the claim for a dead
          // process's, and issue the call again.
          awaitingFirstHeartbeat.add(entry.name());
        } else {
          start(new CallClaim(self, store, loop, mirror, entry.name(), seen.stored()), mine);
        }
      }
    }
  }

  /** One of this process's heartbeats has come back through the mirror. */
  void heartbeatConfirmed() {
    List<PlanName> plans = List.copyOf(awaitingFirstHeartbeat);
    awaitingFirstHeartbeat.clear();
    plans.forEach(plan -> sync(mirror.plan(plan)));
  }

  /** Starts no more calls, and calls back once the changes in flight have written their results. */
  void drain(Runnable then) {
    onDrained = then;
    List.copyOf(started.keySet()).forEach(plan -> sync(mirror.plan(plan)));
    notifyIfDrained();
  }

  private boolean isMine(DeviceCall call) {
    return onDrained == null
        && (call.node() == null
            ? self.leads(mirror.members().leader())
            : call.node().equals(self.name()));
  }

  /** Whether the node's heartbeat in the store is from this process, and not an earlier one. */
  private boolean hasSentHeartbeat() {
    ClusterMembers.SeenHeartbeat own = mirror.members().heartbeats().get(self.name());
    return own != null && own.value().incarnation().equals(self.incarnation());
  }

  private void start(CallClaim claim, Map<DeviceCall, Started> mine) {
    DeviceCall call = claim.call();
    Started run = new Started();
    if (!call.action().changes()) {
      // Only a change of a fence does harm if it is made twice, so no other call is claimed.
      Devices.Task task = tasks.forCall(claim.plan(), call).orElse(null);
      if (task != null) {
        mine.put(call, run);
        devices.perform(task, result -> claim.finish(result, written -> run.over = true));
      }
      return;
    }
    Consumer<ChangeCall.Ending> onEnd =
        ending -> {
          run.over = true;
          if (ending == ChangeCall.Ending.NEVER_CLAIMED) {
            mine.remove(call);
            // The call may be this node's again, if it has lost the lead and regained it.
            loop.retry(() -> sync(mirror.plan(claim.plan())));
          }
          changesUnderWay--;
          notifyIfDrained();
        };
    mine.put(call, run);
    changesUnderWay++;
    run.change = new ChangeCall(self, loop, mirror, journal, devices, tasks, claim, onEnd);
    run.change.start();
  }

  private void notifyIfDrained() {
    if (onDrained != null && changesUnderWay == 0) {
      onDrained.run();
    }
  }
}
