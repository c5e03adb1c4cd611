package io.fenceline.lab.bench;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Prints how long it takes to evacuate many plans whose devices take no time. */
public final class EvacuationBenchmark {
  private static final String EVACUATIONS = "/api/v1/evacuations";
  private static final int PLANS_IN_A_FILE = 100;
  private static final String PLAN =
      """
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: NAME
      initial_owner: dc1
      sites:
        dc1:
          targets:
            - {name: db, driver: instant, with: {fenced: false}}
            - {name: edge, role: shield, driver: instant, with: {fenced: false}}
        dc2:
          targets:
            - {name: db, driver: instant, with: {fenced: true}}
            - {name: edge, role: shield, driver: instant, with: {fenced: false}}
      """;

  private EvacuationBenchmark() {}

  /**
   * Takes an empty directory to work in; then, optionally, how many plans, and how many at once.
   */
  public static void main(String[] arguments) throws IOException {
    int plans = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1000;
    int parallel = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 500;
    System.out.printf(
        "%d plans, %d at once; %d cores, load average %s%n",
        plans, parallel, Runtime.getRuntime().availableProcessors(), FailoverBenchmark.load());
    try (Deployment lab = Deployment.in(Path.of(arguments[0]), 3)) {
      for (int first = 0; first < plans; first += PLANS_IN_A_FILE) {
        lab.workspace()
            .repository()
            .commit(
                "from-" + first,
                IntStream.range(first, Math.min(plans, first + PLANS_IN_A_FILE))
                    .mapToObj(number -> PLAN.replace("NAME", "plan-" + number))
                    .collect(joining()));
      }
      lab.start(
          "witness",
          List.of("dc1", "dc2", "witness"),
          "--plugin-dir=" + InstantPlansCluster.plugin(lab.workspace().root()));
      for (int number = 0; number < plans; number++) {
        lab.nodes().awaitStatus("plan-" + number, "adoption", PlanStatus::canFailOver);
      }
      time(lab.nodes(), "first after start", "dc1", "dc2", parallel);
      time(lab.nodes(), "back again", "dc2", "dc1", parallel);
      time(lab.nodes(), "a third time", "dc1", "dc2", parallel);
    }
    System.out.println("load average " + FailoverBenchmark.load());
  }

  /** From before the request until a client has seen the end. */
  private static void time(Nodes nodes, String which, String from, String to, int parallel) {
    Duration nodesBefore = ProcessUsage.cpu("java");
    Duration etcdBefore = ProcessUsage.cpu("etcd");
    long began = System.nanoTime();
    String id =
        nodes
            .api()
            .post(EVACUATIONS, Map.of("from", from, "to", to, "parallel", parallel))
            .expect(202)
            .json()
            .path("operation")
            .asString();
    long first = progress(nodes, id).revision();
    EvacuationStatus end =
        nodes.await("the evacuation", () -> progress(nodes, id), now -> !now.state().isOpen());
    double seconds = (System.nanoTime() - began) / 1e9;
    if (end.state() != Evacuation.State.COMPLETED) {
      throw new IllegalStateException(nodes.api().get(EVACUATIONS + "/" + id).body());
    }
    System.out.printf(
        "  %-18s %6.2f s, %.0f plans a second, %.1f revisions each; CPU: nodes %.1f s, etcd %.1f s%n",
        which,
        seconds,
        end.total() / seconds,
        (end.revision() - first) / (double) end.total(),
        ProcessUsage.cpu("java").minus(nodesBefore).toMillis() / 1e3,
        ProcessUsage.cpu("etcd").minus(etcdBefore).toMillis() / 1e3);
  }

  private static EvacuationStatus progress(Nodes nodes, String id) {
    return nodes
        .api()
        .get(EVACUATIONS + "/" + id + "?changed_after=" + Integer.MAX_VALUE)
        .expect(200)
        .as(EvacuationStatus.class);
  }
}
