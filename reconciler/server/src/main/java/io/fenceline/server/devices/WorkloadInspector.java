package io.fenceline.server.devices;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Inspection;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Upstream;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.engine.port.WorkloadDiagnosis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Asks a replicated workload, for the doctor, about itself and then about each peer. What it has
 * found can be read at any time, so a check that hangs costs only the checks after it.
 */
final class WorkloadInspector {
  /** These bound a node's answer, which has to fit in one record. */
  static final int MAX_PROBLEMS = 12;

  static final int MAX_SETTINGS = 32;

  /** Keeps one peer that does not answer from using up the time for the others. */
  private static final Duration TIME_PER_PEER = Duration.ofSeconds(7);

  private final List<WorkloadDiagnosis.Found> problems = new ArrayList<>();
  private final Map<String, String> settings = new TreeMap<>();
  private @Nullable String unfinished = "the checks did not end in time";

  void inspect(Replication device, Call call, List<Upstream> peers, SecretRedactor host) {
    try {
      Inspection own = device.inspect(call);
      if (call.deadline().expired()) {
        return;
      }
      add(null, own, host);
      for (Upstream peer : result().isRunning() ? peers : List.<Upstream>of()) {
        List<WorkloadProblem> found = device.inspectPeer(towards(peer, call));
        // A peer that was not given its full time has not failed.
        if (call.deadline().expired()) {
          return;
        }
        add(peer.site(), new Inspection(found, Map.of()), host);
      }
      end(null);
    } catch (DeviceException e) {
      end(host.clean(e.getMessage()));
    }
  }

  synchronized WorkloadDiagnosis result() {
    int left = problems.size() - MAX_PROBLEMS;
    return new WorkloadDiagnosis(
        problems.stream().limit(MAX_PROBLEMS).toList(),
        new TreeMap<>(settings),
        left > 0 ? left + " more of its problems are not listed" : unfinished);
  }

  private synchronized void add(@Nullable String peer, Inspection found, SecretRedactor host) {
    for (WorkloadProblem problem : found.problems()) {
      problems.add(
          new WorkloadDiagnosis.Found(
              peer,
              new WorkloadProblem(
                  problem.kind(), host.clean(problem.cause()), host.clean(problem.fix()))));
    }
    found.settings().entrySet().stream()
        .limit(MAX_SETTINGS)
        .forEach(
            setting -> settings.put(host.clean(setting.getKey()), host.clean(setting.getValue())));
  }

  private synchronized void end(@Nullable String why) {
    unfinished = why;
  }

  private static Call towards(Upstream peer, Call call) {
    Deadline deadline =
        TIME_PER_PEER.compareTo(call.deadline().remaining()) < 0
            ? Deadline.after(TIME_PER_PEER)
            : call.deadline();
    return new Call(
        call.plan(), call.site(), call.target(), call.generation(), deadline, peer, null);
  }
}
