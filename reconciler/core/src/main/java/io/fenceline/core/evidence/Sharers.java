package io.fenceline.core.evidence;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Outcome;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The other plans on a shared power device.
 *
 * @param change the last call that changed it, unless that was this plan's
 */
public record Sharers(List<Stake> stakes, @Nullable Change change) {
  public static final Sharers NONE = new Sharers(List.of(), null);

  /**
   * One plan's fence or unfence. No other plan starts one while it is open.
   *
   * @param outcome how it went, if that is known; a standing call has one while it is still open
   */
  public record Change(
      PlanName plan, Action action, Tick issued, boolean open, @Nullable Outcome outcome) {}

  public List<Stake> which(Predicate<Stake> test) {
    return stakes.stream().filter(test).toList();
  }

  public boolean any(Predicate<Stake> test) {
    for (Stake stake : stakes) {
      if (test.test(stake)) {
        return true;
      }
    }
    return false;
  }

  public List<Stake> staying() {
    return which(Stake::isStaying);
  }

  public boolean isChanging() {
    return change != null && change.open();
  }

  public boolean isChanging(Action action) {
    return change != null && change.open() && change.action() == action;
  }

  /** Whether another plan is repeating a fence that gets no answer. */
  public boolean isFencingInVain() {
    return change != null && isChanging(Action.FENCE) && change.outcome() != null;
  }

  Sharers leaving(Set<PlanName> plans) {
    return new Sharers(
        stakes.stream()
            .map(stake -> plans.contains(stake.plan()) ? stake.leaving() : stake)
            .toList(),
        change);
  }
}
