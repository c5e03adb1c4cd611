package io.fenceline.engine.leader;

import io.fenceline.core.decider.Decision;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.SharedDeviceView;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Orders the decisions of plans that share a power device, which are otherwise committed
 * independently. A decision that switches the device writes its {@code firing} record, guarded by
 * the {@code veto} record. A decision that withdraws a plan's permission for that writes the veto,
 * guarded by the firing. If the two race, the second fails its guard and is made again. Two vetoes
 * do not conflict.
 */
record SharedDeviceInterlock(List<Transaction.Guard> guards, List<Transaction.Write> writes) {
  /** The {@code views} must be the ones that the decision was made from, by device. */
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
