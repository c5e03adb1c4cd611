package io.fenceline.lab.bench;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Statuses;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.model.state.Phase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Prints whether a dark site's debts are retried on time, and what that does to lease answers. */
public final class DebtsBenchmark {
  private static final Duration MEASURED_PERIOD = Duration.ofSeconds(30);
  private static final Duration SETTLING = Duration.ofSeconds(20);
  private static final Duration BETWEEN_LEASES = Duration.ofMillis(5);

  private DebtsBenchmark() {}

  /** Takes an empty directory to work in; then, optionally, how many plans. */
  public static void main(String[] arguments) {
    int plans = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 10_000;
    try (InstantPlansCluster estate =
        InstantPlansCluster.start(Deployment.in(Path.of(arguments[0]), 3))) {
      IntStream.range(0, plans).forEach(number -> estate.write(number, ""));
      estate.commit();
      estate.awaitAll(plans, "adoption", PlanStatus::canFailOver);
      Api leader = estate.nodes().named("witness").api();
      var unusedWarmUp = leases(leader, plans, SETTLING);
      Timings resting = leases(leader, plans, MEASURED_PERIOD);

      blackOut(estate, plans);
      LockSupport.parkNanos(SETTLING.toNanos());
      long revision = estate.revision();
      long from = System.currentTimeMillis();
      Duration cpu = ProcessUsage.cpu(estate.nodes().named("witness"));
      Timings burdened = leases(leader, plans, MEASURED_PERIOD);
      System.out.printf(
          "with %d debts: %.1f etcd writes a second, the leader at %.0f %% of a core%n",
          plans,
          (estate.revision() - revision) / (double) MEASURED_PERIOD.toSeconds(),
          100.0
              * ProcessUsage.cpu(estate.nodes().named("witness")).minus(cpu).toNanos()
              / MEASURED_PERIOD.toNanos());
      printRetries(estate.darkFile(), plans, from, from + MEASURED_PERIOD.toMillis());
      System.out.printf(
          "a lease from the leader: median %.2f ms and p99 %.2f ms at rest; %.2f ms and %.2f ms with the debts%n",
          resting.medianMillis(),
          resting.percentileMillis(99),
          burdened.medianMillis(),
          burdened.percentileMillis(99));
      System.out.println(
          FigureWithTarget.atMost(
              "p99, times that at rest",
              burdened.percentileMillis(99) / resting.percentileMillis(99),
              2));
    }
  }

  private static void blackOut(InstantPlansCluster estate, int plans) {
    TestFiles.write(estate.darkFile(), "");
    estate.nodes().named("dc1").kill();
    Api api = estate.nodes().api();
    estate
        .nodes()
        .await(
            "dc1's silence", () -> api.cluster().nodes().stream().anyMatch(node -> !node.live()));
    long began = System.nanoTime();
    api.post(
            "/api/v1/evacuations",
            Map.of(
                "from",
                "dc1",
                "to",
                "dc2",
                "parallel",
                128,
                "attest",
                Map.of("sites", List.of("dc1"), "reason", "a benchmark")))
        .expect(202);
    estate.awaitAll(
        plans,
        "a debt",
        status -> status.state() == Phase.ACTIVE && Statuses.site(status, "dc1").owesFence());
    System.out.printf(
        "evacuated from the dark site in %.1f s%n", (System.nanoTime() - began) / 1e9);
  }

  private static Timings leases(Api api, int plans, Duration spell) {
    List<Duration> times = new ArrayList<>();
    for (long end = System.nanoTime() + spell.toNanos(); System.nanoTime() < end; ) {
      String path = Api.PLANS + InstantPlansCluster.name(times.size() % plans) + "/lease?site=dc2";
      long began = System.nanoTime();
      api.get(path).expect(200);
      times.add(Duration.ofNanos(System.nanoTime() - began));
      LockSupport.parkNanos(BETWEEN_LEASES.toNanos());
    }
    return new Timings(times);
  }

  /**
   * The ends of the spell count as attempts, so that a debt that is dropped shows as a long gap.
   */
  private static void printRetries(Path log, int plans, long from, long to) {
    Map<String, List<Long>> attempts =
        TestFiles.read(log)
            .lines()
            .map(line -> line.split(" ", -1))
            .filter(words -> words.length == 2)
            .collect(
                groupingBy(
                    words -> words[0], mapping(words -> Long.parseLong(words[1]), toList())));
    if (attempts.size() != plans) {
      throw new IllegalStateException(attempts.size() + " of " + plans + " debts were tried");
    }
    List<Duration> longest = new ArrayList<>();
    for (List<Long> times : attempts.values()) {
      long last = from;
      long gap = 0;
      for (long time : times) {
        if (time > from && time < to) {
          gap = Math.max(gap, time - last);
          last = time;
        }
      }
      longest.add(Duration.ofMillis(Math.max(gap, to - last)));
    }
    Timings gaps = new Timings(longest);
    System.out.printf(
        "%d debts retried; each one's longest gap: median %.0f ms, worst %.0f ms%n",
        attempts.size(), gaps.medianMillis(), gaps.percentileMillis(100));
  }
}
