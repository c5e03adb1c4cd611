package io.fenceline.kernel;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The other plans on a shared power device.
 *
 * @param lastCall the last call that changed it, unless that was this plan's
 */
public record OtherDeviceUsers(List<SharedDeviceUsage> usages, @Nullable PowerCall lastCall) {
  public static final OtherDeviceUsers NONE = new OtherDeviceUsers(List.of(), null);

  /**
   * One plan's fence or unfence of the device. No other plan starts one while it is open.
   *
   * @param outcome how it went, if that is known. A repeating call has one while it is still open
   */
  public record PowerCall(
      PlanName plan, Action action, Tick issued, boolean open, @Nullable Outcome outcome) {}

  public List<SharedDeviceUsage> matching(Predicate<SharedDeviceUsage> test) {
    return usages.stream().filter(test).toList();
  }

  public boolean any(Predicate<SharedDeviceUsage> test) {
    for (SharedDeviceUsage usage : usages) {
      if (test.test(usage)) {
        return true;
      }
    }
    return false;
  }

  public List<SharedDeviceUsage> staying() {
    return matching(SharedDeviceUsage::isStaying);
  }

  public boolean isChanging() {
    return lastCall != null && lastCall.open();
  }

  public boolean isChanging(Action action) {
    return lastCall != null && lastCall.open() && lastCall.action() == action;
  }

  /** Whether another plan is repeating a fence that gets no answer. */
  public boolean isRepeatingUnansweredFence() {
    return lastCall != null && isChanging(Action.FENCE) && lastCall.outcome() != null;
  }

  OtherDeviceUsers withLeaving(Set<PlanName> plans) {
    return new OtherDeviceUsers(
        usages.stream()
            .map(usage -> plans.contains(usage.plan()) ? usage.asLeaving() : usage)
            .toList(),
        lastCall);
  }
}
