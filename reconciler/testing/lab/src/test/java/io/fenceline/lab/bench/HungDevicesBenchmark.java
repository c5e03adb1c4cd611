package io.fenceline.lab.bench;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.ScriptedPlan;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints how much longer a failover takes while the devices of other plans hang. */
public final class HungDevicesBenchmark {
  private static final int PLANS = 100;
  private static final int WARM_UP_FAILOVERS = 25;
  private static final int ROUNDS = 2;

  /** Two of the devices' time-outs, so that it covers their being killed and started again. */
  private static final Duration MEASURED_PERIOD = Duration.ofSeconds(45);

  private static final Duration BETWEEN_FAILOVERS = Duration.ofMillis(500);
  private static final String HUNG_PLAN =
      """
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: NAME
      initial_owner: a
      retired: RETIRED
      fencing: {recheck_seconds: 5}
      sites:
        a: {targets: [{name: host, driver: exec, run_on: leader, with: {command: hang, args: [NAME, a]}}]}
        b: {targets: [{name: host, driver: exec, run_on: leader, with: {command: hang, args: [NAME, b]}}]}
      """;

  private final Deployment lab;
  private final ScriptedPlan plan;

  private HungDevicesBenchmark(Deployment lab) {
    this.lab = lab;
    this.plan = ScriptedPlan.of(lab.workspace(), "bench");
  }

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) throws InterruptedException {
    try (Deployment lab = Deployment.in(Path.of(arguments[0]), 3)) {
      new HungDevicesBenchmark(lab).run();
    }
  }

  private void run() throws InterruptedException {
    lab.workspace().program("hang", "#!/bin/sh\nexec sleep 120\n");
    lab.workspace().repository().commit(plan.name(), plan.yaml("dc1", "dc2"));
    lab.start("witness", List.of("dc1", "dc2", "witness"));
    lab.nodes().awaitStatus(plan.name(), "adoption", PlanStatus::canFailOver);
    for (int i = 0; i < WARM_UP_FAILOVERS; i++) {
      failOver();
    }
    List<Duration> hung = new ArrayList<>();
    List<Duration> usual = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      commitHungPlans(round, false);
      lab.nodes().await("the devices to hang", () -> hungPrograms() >= PLANS);
      hung.addAll(measurePeriod());
      System.out.printf("round %d: %d hung programs at its end%n", round + 1, hungPrograms());
      commitHungPlans(round, true);
      lab.nodes().await("the hung calls to end", () -> hungPrograms() == 0);
      usual.addAll(measurePeriod());
    }
    System.out.printf(
        "%d failovers as usual, %d with %d devices hung:%n", usual.size(), hung.size(), 2 * PLANS);
    for (int percent : List.of(50, 90, 100)) {
      double without = new Timings(usual).percentileMillis(percent);
      double with = new Timings(hung).percentileMillis(percent);
      System.out.printf(
          "  percentile %3d: %6.1f ms and %6.1f ms, %.2f times%n",
          percent, without, with, with / without);
    }
  }

  private void commitHungPlans(int round, boolean retired) {
    lab.workspace()
        .repository()
        .commit(
            "hung" + round,
            IntStream.range(0, PLANS)
                .mapToObj(
                    i ->
                        HUNG_PLAN
                            .replace("NAME", "hung" + round + "-" + i)
                            .replace("RETIRED", "" + retired))
                .collect(Collectors.joining()));
  }

  private long hungPrograms() {
    return lab.nodes().running().stream()
        .map(NodeProcess::jvm)
        .flatMap(ProcessHandle::children)
        .filter(child -> child.info().command().orElse("").endsWith("/sleep"))
        .count();
  }

  private List<Duration> measurePeriod() throws InterruptedException {
    List<Duration> times = new ArrayList<>();
    for (Instant end = Instant.now().plus(MEASURED_PERIOD); Instant.now().isBefore(end); ) {
      times.add(failOver());
    }
    return times;
  }

  private Duration failOver() throws InterruptedException {
    TimedFailover failover = TimedFailover.run(lab.nodes(), plan);
    FailoverBenchmark.returnToStandby(lab.nodes(), plan);
    Thread.sleep(BETWEEN_FAILOVERS.toMillis());
    return Duration.between(failover.began(), failover.ended());
  }
}
