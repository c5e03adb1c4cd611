package io.fenceline.engine.leader;

import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.decide.Decision;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.DeviceView;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Firing;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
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
record Interlock(List<Transaction.Guard> guards, List<Transaction.Write> writes) {
  /** The views are those on which the decision rests, by device. */
  static Interlock of(PlanEntry entry, Decision decision, Map<String, DeviceView> views) {
    List<Transaction.Guard> guards = new ArrayList<>();
    List<Transaction.Write> writes = new ArrayList<>();
    PlanState state = decision.state();
    Map<String, Stake> before =
        entry.state().map(old -> Stake.byDevice(old, true)).orElse(Map.of());
    Stake.byDevice(state, true)
        .forEach(
            (device, stake) -> {
              DeviceView view = Objects.requireNonNull(views.get(device), device);
              String firing = Keys.device(device) + Keys.FIRING;
              String veto = Keys.device(device) + Keys.VETO;
              DeviceCall change =
                  decision.issued().stream()
                      .filter(call -> changes(call, state, device))
                      .findFirst()
                      .orElse(null);
              boolean vetoes = stake.withdrawsLeave(before.get(device));
              if (change != null || vetoes) {
                guards.add(Stored.unchanged(firing, view.firing()));
              }
              if (vetoes) {
                writes.add(Codec.put(veto, new Firing.Veto(entry.name())));
              }
              if (change != null) {
                guards.add(new Transaction.RevisionIs(veto, view.vetoRevision()));
                writes.add(
                    Codec.put(
                        firing,
                        new Firing(
                            entry.name(),
                            change.site(),
                            change.target(),
                            change.action(),
                            change.issued())));
              }
            });
    return new Interlock(guards, writes);
  }

  private static boolean changes(DeviceCall call, PlanState state, String device) {
    return call.action().changes()
        && call.role() == Target.Role.FENCE
        && call.targetIn(state).filter(target -> target.device().equals(device)).isPresent();
  }
}
