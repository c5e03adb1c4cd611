package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One HAProxy. A reload starts a new worker, and leaves the old one serving its sessions.
 *
 * @param hardStopAfter how long an old worker may live; null for a master's socket, which reaches
 *     them
 */
record HaproxyInstance(RuntimeApiSocket socket, @Nullable Duration hardStopAfter) {
  private static final int MAX_ROUNDS = 5;
  private static final Duration WORKER_EXIT_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(10);
  private static final Pattern WORKER_LINE = Pattern.compile("(\\d+)\\s+worker\\s.*");

  /** In the order of their names. */
  static List<HaproxyInstance> all(Settings settings) {
    List<HaproxyInstance> instances = new ArrayList<>();
    settings
        .texts("master_sockets")
        .forEach(text -> instances.add(new HaproxyInstance(RuntimeApiSocket.parse(text), null)));
    for (String text : settings.texts("stats_sockets")) {
      Number seconds =
          settings
              .number("hard_stop_after_seconds")
              .orElseThrow(
                  () ->
                      new DeviceException(
                          "a stats socket cannot see the sessions that a reload leaves in the old process; use master_sockets, or add hard_stop_after_seconds"));
      instances.add(
          new HaproxyInstance(
              RuntimeApiSocket.parse(text), Duration.ofSeconds(seconds.longValue())));
    }
    if (instances.isEmpty()) {
      throw new DeviceException("name each HAProxy in master_sockets or stats_sockets");
    }
    if (instances.stream().map(HaproxyInstance::socket).distinct().count() < instances.size()) {
      throw new DeviceException("a socket is listed twice");
    }
    instances.sort(Comparator.comparing(instance -> instance.socket().name()));
    return List.copyOf(instances);
  }

  /** Reads every worker, and starts again if one came or went meanwhile. */
  <T> List<T> read(Deadline deadline, Function<HaproxyWorker, T> reading) {
    List<HaproxyWorker> workers = workers(deadline);
    for (int round = 0; round < MAX_ROUNDS; round++) {
      List<T> results = new ArrayList<>();
      DeviceException failure = null;
      boolean mayBeExiting = false;
      for (HaproxyWorker worker : workers) {
        try {
          results.add(reading.apply(worker));
        } catch (DeviceException e) {
          failure = failure == null ? e : failure;
          mayBeExiting |= worker.old();
        }
      }
      List<HaproxyWorker> before = workers;
      if (mayBeExiting) {
        // An old worker exits with its last session, and the master lists it a moment longer.
        Deadlines.pollUntil(
            Deadlines.cappedAt(Deadlines.justBefore(deadline), WORKER_EXIT_TIMEOUT),
            SHORTEST_PAUSE,
            () -> !workers(deadline).equals(before));
      }
      workers = workers(deadline);
      if (workers.equals(before)) {
        if (failure != null) {
          throw failure;
        }
        return results;
      }
    }
    throw new DeviceException("its processes keep changing");
  }

  /** Changes every worker, even if one of them refuses. */
  void change(Deadline deadline, Consumer<HaproxyWorker> change) {
    read(
        deadline,
        worker -> {
          change.accept(worker);
          return worker;
        });
  }

  /**
   * Turns FENCED into UNKNOWN while a process from before a reload may still have sessions. A stats
   * socket cannot reach that process.
   */
  Reading allowingForUnseenWorkers(Reading reading, Deadline deadline) {
    if (hardStopAfter == null || hardStopAfter.isZero() || reading.state() != FenceState.FENCED) {
      return reading;
    }
    long uptimeSeconds = new HaproxyWorker(socket, 0, false, false, deadline).info("Uptime_sec");
    return uptimeSeconds > hardStopAfter.toSeconds()
        ? reading
        : Reading.unknown(
            "it started %d s ago, and the process before it may keep sessions for %d s"
                .formatted(uptimeSeconds, hardStopAfter.toSeconds()));
  }

  /** The current worker comes first. */
  private List<HaproxyWorker> workers(Deadline deadline) {
    if (hardStopAfter != null) {
      HaproxyWorker only = new HaproxyWorker(socket, 0, false, false, deadline);
      if (only.info("Stopping") != 0) {
        throw new DeviceException("the process behind this socket is stopping");
      }
      return List.of(new HaproxyWorker(socket, only.info("Pid"), false, false, deadline));
    }
    String listing = socket.exchange("show proc", deadline);
    if (!listing.startsWith("#<PID>") || !listing.endsWith("\n\n")) {
      throw new DeviceException("this is not the socket of an HAProxy master, which -S opens");
    }
    List<HaproxyWorker> workers = new ArrayList<>();
    boolean old = false;
    for (String line : listing.lines().toList()) {
      old |= line.startsWith("# old workers");
      Matcher worker = WORKER_LINE.matcher(line);
      if (worker.matches()) {
        workers.add(
            new HaproxyWorker(socket, HaproxyWorker.number(worker.group(1)), true, old, deadline));
      }
    }
    if (workers.stream().allMatch(HaproxyWorker::old)) {
      throw new DeviceException("the master has no current worker");
    }
    return workers;
  }
}
