package io.fenceline.engine.agent;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.PlanName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts each recorded call that falls to this node, once. */
final class CallRunner {
  /** A call that was started, remembered for as long as the mirror shows it open. */
  private static final class Started {
    private @Nullable ChangeCall change;
    private boolean over;
  }

  private final DeviceCaller shop;
  private final Map<PlanName, Map<DeviceCall, Started>> started = new HashMap<>();
  private final Set<PlanName> awaitingFirstHeartbeat = new LinkedHashSet<>();
  private int changesUnderWay;
  private @Nullable Runnable onDrained;

  CallRunner(DeviceCaller shop) {
    this.shop = shop;
  }

  void sync(PlanEntry entry) {
    Map<DeviceCall, Started> mine =
        started.computeIfAbsent(entry.name(), name -> new LinkedHashMap<>());
    for (DeviceCall call : List.copyOf(mine.keySet())) {
      Started run = requireNonNull(mine.get(call));
      Seen<CallRecord> seen = entry.calls().get(call.id());
      boolean open = seen != null && seen.value().call().equals(call) && !seen.value().finished();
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
        if (record.call().action().changes() && !shop.hasSentHeartbeat()) {
          // The leader would take the claim for a dead process's, and issue the call again.
          awaitingFirstHeartbeat.add(entry.name());
        } else {
          start(entry.name(), seen.stored(), mine);
        }
      }
    }
  }

  /** One of this process's reports has come back through the mirror. */
  void heartbeatConfirmed() {
    List<PlanName> plans = List.copyOf(awaitingFirstHeartbeat);
    awaitingFirstHeartbeat.clear();
    plans.forEach(plan -> sync(shop.mirror().plan(plan)));
  }

  /** Starts nothing more, and tells when the changes in flight have been reported. */
  void drain(Runnable then) {
    onDrained = then;
    List.copyOf(started.keySet()).forEach(plan -> sync(shop.mirror().plan(plan)));
    notifyIfDrained();
  }

  private boolean isMine(DeviceCall call) {
    return onDrained == null
        && (call.node() == null ? shop.isLeading() : call.node().equals(shop.self().name()));
  }

  private void start(PlanName plan, Stored<CallRecord> record, Map<DeviceCall, Started> mine) {
    DeviceCall call = record.value().call();
    Started run = new Started();
    if (call.action().changes()) {
      mine.put(call, run);
      changesUnderWay++;
      run.change =
          new ChangeCall(
              shop,
              plan,
              record,
              ending -> {
                run.over = true;
                if (ending == ChangeCall.Ending.NEVER_CLAIMED) {
                  mine.remove(call);
                  // This node may have lost the lead and regained it meanwhile.
                  shop.loop().retry(() -> sync(shop.mirror().plan(plan)));
                }
                changesUnderWay--;
                notifyIfDrained();
              });
      run.change.start();
    } else {
      shop.task(plan, call, call.action(), call.timeout())
          .ifPresent(
              task -> {
                mine.put(call, run);
                shop.perform(
                    task,
                    result ->
                        new CallClaim(shop, plan, record)
                            .finish(result, written -> run.over = true));
              });
    }
  }

  private void notifyIfDrained() {
    if (onDrained != null && changesUnderWay == 0) {
      onDrained.run();
    }
  }
}
