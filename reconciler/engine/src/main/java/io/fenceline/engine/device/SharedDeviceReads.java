package io.fenceline.engine.device;

import io.fenceline.driver.Settings;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Lets the plans on one device share its readings, so that a BMC is not asked once for each plan. A
 * check that arrives while the device is being read waits for the next reading, because the one in
 * flight may be from before the change that the check is meant to see.
 */
final class SharedDeviceReads {
  /** If a reading takes longer than this, the next one starts without waiting for it. */
  private static final Duration MAX_WAIT_FOR_EARLIER_READ = Duration.ofMillis(500);

  private record Key(String device, Settings settings) {}

  private record Check(Devices.Task task, Consumer<CallResult> then) {}

  /** The checks that will share one reading. It is compared by identity. */
  private static final class Batch {
    private final List<Check> checks = new ArrayList<>();
  }

  private final Loop loop;
  private final BiConsumer<Devices.Task, Consumer<CallResult>> reader;

  /** Has an entry for a device exactly while that is being read. */
  private final Map<Key, Batch> nextBatches = new HashMap<>();

  SharedDeviceReads(Loop loop, BiConsumer<Devices.Task, Consumer<CallResult>> reader) {
    this.loop = loop;
    this.reader = reader;
  }

  void check(Devices.Task task, Consumer<CallResult> then) {
    Key key = new Key(task.target().device(), task.target().settings());
    Batch next = nextBatches.get(key);
    if (next == null) {
      read(key, List.of(new Check(task, then)));
    } else {
      next.checks.add(new Check(task, then));
    }
  }

  private void read(Key key, List<Check> checks) {
    Batch next = new Batch();
    nextBatches.put(key, next);
    Runnable startNext =
        () -> {
          if (nextBatches.remove(key, next) && !next.checks.isEmpty()) {
            read(key, next.checks);
          }
        };
    loop.after(MAX_WAIT_FOR_EARLIER_READ, startNext);
    Devices.Task mostUrgent =
        checks.stream()
            .map(Check::task)
            .min(Comparator.comparing(Devices.Task::routine))
            .orElseThrow();
    reader.accept(
        mostUrgent,
        result -> {
          startNext.run();
          checks.forEach(check -> check.then().accept(result.begunAt(check.task().began())));
        });
  }
}
