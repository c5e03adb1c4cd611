package io.fenceline.engine.selffence;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * The self-fences' use of shared power fences: only with every plan's consent, and once for all.
 */
final class SharedPowerOff {
  private record Ended(Reading reading, Duration at) {}

  private final Loop loop;
  private final NodeJournal journal;
  private final BiPredicate<PlanName, Target> agreesToPowerOff;
  private final Map<String, List<Consumer<Reading>>> waiting = new HashMap<>();
  private final Map<String, Ended> last = new HashMap<>();

  SharedPowerOff(Loop loop, NodeJournal journal, BiPredicate<PlanName, Target> agreesToPowerOff) {
    this.loop = loop;
    this.journal = journal;
    this.agreesToPowerOff = agreesToPowerOff;
  }

  /** The other plans that, by the journal, this site may be serving from a device. */
  List<PlanName> plansInTheWay(PlanName plan, Target target) {
    return journal.plansPoweredBy(target.device()).stream()
        .filter(other -> !other.equals(plan) && !agreesToPowerOff.test(other, target))
        .toList();
  }

  /**
   * Joins the power-off under way, or has one made. A failure answers everyone until it is time to
   * retry. A success is read again, since the power may have been released since.
   *
   * @param attempt makes a FENCE or a CHECK, and gives the reading exactly once
   */
  void powerOff(
      Target target,
      Duration retry,
      BiConsumer<Action, Consumer<Reading>> attempt,
      Consumer<Reading> then) {
    String device = target.device();
    List<Consumer<Reading>> all = waiting.get(device);
    if (all != null) {
      all.add(then);
      return;
    }
    Ended before = last.get(device);
    boolean wasOff = before != null && before.reading().state() == FenceState.FENCED;
    if (before != null && !wasOff && loop.since(before.at()).compareTo(retry) < 0) {
      loop.run(() -> then.accept(before.reading()));
      return;
    }
    List<Consumer<Reading>> joined = new ArrayList<>(List.of(then));
    waiting.put(device, joined);
    Consumer<Reading> end =
        reading -> {
          waiting.remove(device);
          last.put(device, new Ended(reading, loop.now()));
          joined.forEach(each -> each.accept(reading));
        };
    if (!wasOff) {
      attempt.accept(Action.FENCE, end);
      return;
    }
    attempt.accept(
        Action.CHECK,
        reading -> {
          if (reading.state() == FenceState.FENCED) {
            end.accept(reading);
          } else {
            attempt.accept(Action.FENCE, end);
          }
        });
  }
}
