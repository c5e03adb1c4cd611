package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Call;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.DeviceErrors;
import java.util.Optional;
import java.util.function.BiFunction;

/** Applies a fence or a shield to every HAProxy instance of a target. */
final class HaproxyDevice implements Fence {
  private final HaproxyGroup group;
  private final TrafficBlock block;

  HaproxyDevice(HaproxyGroup group, TrafficBlock block) {
    this.group = group;
    this.block = block;
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          block.requireRole(call);
          return block.combine(group.map(call, this::read));
        });
  }

  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    return group.map(call, block::transience).stream().flatMap(Optional::stream).findFirst();
  }

  @Override
  public Outcome fence(Call call) {
    return change(call, "closed ", this::close);
  }

  @Override
  public Outcome unfence(Call call) {
    return change(
        call,
        "opened ",
        (instance, share) -> {
          instance.change(share.deadline(), block::open);
          return Outcome.done("");
        });
  }

  private Reading read(HaproxyInstance instance, Call call) {
    Reading found = DeviceErrors.catchAsReading(() -> block.read(instance, call));
    return found.withDetail(instance.socket().name() + ": " + found.detail());
  }

  private Outcome close(HaproxyInstance instance, Call call) {
    Reading found =
        HaproxyGroup.repeatUntil(
            call,
            () -> {
              instance.change(call.deadline(), worker -> block.close(worker, call));
              return block.read(instance, call);
            },
            reading -> reading.state() == FenceState.FENCED);
    return found.state() == FenceState.FENCED ? Outcome.done("") : Outcome.failed(found.detail());
  }

  private Outcome change(
      Call call, String done, BiFunction<HaproxyInstance, Call, Outcome> change) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          block.requireRole(call);
          return group.change(call, done + block.name(), change);
        });
  }
}
