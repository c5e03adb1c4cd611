package io.fenceline.engine.device;

import io.fenceline.driver.Settings;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Lets the plans on one device share its checks, so that a BMC is not asked once for each. A check
 * is answered only by a reading that began after it arrived.
 */
public final class SharedDeviceReads {
  /** How long a check waits for the reading before its own. */
  private static final Duration MAX_WAIT_FOR_EARLIER_READ = Duration.ofMillis(500);

  private record Key(String device, Settings settings) {}

  private record Check(Devices.Task task, Consumer<CallResult> then) {}

  private final Loop loop;

  /** A device is here while it is being read, with the checks that wait for the next reading. */
  private final Map<Key, List<Check>> waiting = new HashMap<>();

  public SharedDeviceReads(Loop loop) {
    this.loop = loop;
  }

  void check(
      Devices.Task task,
      Consumer<CallResult> then,
      BiConsumer<Devices.Task, Consumer<CallResult>> reader) {
    Target target = task.target();
    Key key = new Key(target.device(), target.settings());
    List<Check> queue = waiting.get(key);
    if (queue == null) {
      read(key, List.of(new Check(task, then)), reader);
    } else {
      queue.add(new Check(task, then));
    }
  }

  private void read(
      Key key, List<Check> checks, BiConsumer<Devices.Task, Consumer<CallResult>> reader) {
    List<Check> queue = new ArrayList<>();
    waiting.put(key, queue);
    Runnable next =
        new Runnable() {
          private boolean done;

          @Override
          public void run() {
            if (!done) {
              done = true;
              waiting.remove(key);
              if (!queue.isEmpty()) {
                read(key, queue, reader);
              }
            }
          }
        };
    loop.after(MAX_WAIT_FOR_EARLIER_READ, next);
    Devices.Task mostUrgent =
        checks.stream()
            .map(Check::task)
            .min(Comparator.comparing(Devices.Task::routine))
            .orElseThrow();
    reader.accept(
        mostUrgent,
        result -> {
          next.run();
          checks.forEach(check -> check.then().accept(result.begunAt(check.task().began())));
        });
  }
}
