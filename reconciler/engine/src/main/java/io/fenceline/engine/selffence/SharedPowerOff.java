package io.fenceline.engine.selffence;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * Lets the self-fences of several plans use one power device. The host is powered off only when
 * every plan that it may be serving is due to fence itself, and then by one call for all of them.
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

  /**
   * The other plans that the host may be serving, by the journal, and that are not due to fence.
   */
  List<PlanName> plansInTheWay(PlanName plan, Target target) {
    return journal.plansPoweredBy(target.device()).stream()
        .filter(other -> !other.equals(plan) && !agreesToPowerOff.test(other, target))
        .toList();
  }

  /**
   * Joins the power-off that is under way, or starts one. After a failure, every plan gets the same
   * reading until it is time to retry. After a success the device is read again, because somebody
   * may have powered the host on since.
   */
  void powerOff(
      Target target,
      Duration retry,
      BiConsumer<Target, Consumer<Reading>> read,
      BiConsumer<Target, Consumer<Reading>> fenceAndRead,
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
      fenceAndRead.accept(target, end);
      return;
    }
    read.accept(
        target,
        reading -> {
          if (reading.state() == FenceState.FENCED) {
            end.accept(reading);
          } else {
            fenceAndRead.accept(target, end);
          }
        });
  }
}
