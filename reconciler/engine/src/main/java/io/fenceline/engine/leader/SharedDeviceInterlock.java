package io.fenceline.engine.leader;

import io.fenceline.core.decider.Decision;
import io.fenceline.core.kernel.SharedDeviceUsage;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.SharedDeviceView;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Orders the decisions of plans that share a power device, which otherwise commit side by side. One
 * that changes the device and one that takes back its leave for that each write a record that the
 * other is guarded by, so whichever lands second is decided again. Vetoes do not exclude each
 * other.
 */
record SharedDeviceInterlock(List<Transaction.Guard> guards, List<Transaction.Write> writes) {
  /** The views are those on which the decision rests, by device. */
  static SharedDeviceInterlock of(
      PlanEntry entry, Decision decision, Map<String, SharedDeviceView> views) {
    List<Transaction.Guard> guards = new ArrayList<>();
    List<Transaction.Write> writes = new ArrayList<>();
    PlanState state = decision.state();
    Map<String, SharedDeviceUsage> before =
        entry.state().map(old -> SharedDeviceUsage.byDevice(old, true)).orElse(Map.of());
    SharedDeviceUsage.byDevice(state, true)
        .forEach(
            (device, usage) -> {
              SharedDeviceView view = Objects.requireNonNull(views.get(device), device);
              String firing = StoreKeys.devicePrefix(device) + StoreKeys.FIRING;
              String veto = StoreKeys.devicePrefix(device) + StoreKeys.VETO;
              DeviceCall change =
                  decision.issued().stream()
                      .filter(call -> changes(call, state, device))
                      .findFirst()
                      .orElse(null);
              boolean vetoes = usage.withdrawsPermission(before.get(device));
              if (change != null || vetoes) {
                guards.add(Stored.unchanged(firing, view.lastChange()));
              }
              if (vetoes) {
                writes.add(RecordCodec.put(veto, new SharedDeviceChange.Veto(entry.name())));
              }
              if (change != null) {
                guards.add(new Transaction.RevisionIs(veto, view.vetoRevision()));
                writes.add(
                    RecordCodec.put(
                        firing,
                        new SharedDeviceChange(
                            entry.name(),
                            change.site(),
                            change.target(),
                            change.action(),
                            change.issued())));
              }
            });
    return new SharedDeviceInterlock(guards, writes);
  }

  private static boolean changes(DeviceCall call, PlanState state, String device) {
    return call.action().changes()
        && call.role() == Target.Role.FENCE
        && call.targetIn(state).filter(target -> target.device().equals(device)).isPresent();
  }
}
