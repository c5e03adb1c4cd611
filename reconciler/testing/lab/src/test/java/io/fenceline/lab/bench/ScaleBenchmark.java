package io.fenceline.lab.bench;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.Nodes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Prints how three nodes bear one plan, a tenth of an estate, and all of it. */
public final class ScaleBenchmark {
  /** Every device is checked once within it. */
  private static final Duration REST = Duration.ofSeconds(60);

  private static final Duration SETTLING = Duration.ofSeconds(10);
  private static final Duration POLL = Duration.ofMillis(10);

  private record Figures(
      double adoptionSeconds,
      double restingPercent,
      double failoverMillis,
      double commitMillis,
      long heapBytes,
      double takeoverMillis) {}

  private final InstantPlansCluster estate;
  private final Nodes nodes;
  private final int plans;

  private ScaleBenchmark(InstantPlansCluster estate, int plans) {
    this.estate = estate;
    this.nodes = estate.nodes();
    this.plans = plans;
  }

  /** Takes an empty directory to work in; then, optionally, a single number of plans. */
  public static void main(String[] arguments) {
    Path work = Path.of(arguments[0]);
    if (arguments.length > 1) {
      measure(work, Integer.parseInt(arguments[1]));
      return;
    }
    Figures one = measure(work, 1);
    Figures some = measure(work, 1000);
    Figures all = measure(work, 10_000);
    System.out.println("10,000 plans");
    System.out.println(FigureWithTarget.atMost("seconds to adopt", all.adoptionSeconds(), 60));
    System.out.println(FigureWithTarget.atMost("% of a core at rest", all.restingPercent(), 15));
    System.out.println(
        FigureWithTarget.atMost("seconds to apply a commit", all.commitMillis() / 1e3, 1));
    System.out.println(
        FigureWithTarget.atMost("seconds until a new leader acts", all.takeoverMillis() / 1e3, 2));
    System.out.println(
        FigureWithTarget.atMost(
            "a failover, times one plan's", all.failoverMillis() / one.failoverMillis(), 1.2));
    System.out.println(
        FigureWithTarget.atMost(
            "adoption, times 1,000 plans'", all.adoptionSeconds() / some.adoptionSeconds(), 12));
    System.out.println(
        FigureWithTarget.atMost(
            "heap, times 1,000 plans'", all.heapBytes() / (double) some.heapBytes(), 12));
  }

  private static Figures measure(Path work, int plans) {
    System.out.printf("%d plans; load average %s%n", plans, FailoverBenchmark.load());
    try (InstantPlansCluster estate =
        InstantPlansCluster.start(Deployment.in(work.resolve("plans-" + plans), 3))) {
      ScaleBenchmark run = new ScaleBenchmark(estate, plans);
      double adoption = run.adopt();
      double resting = run.rest();
      Timings failovers = estate.failOvers(InstantPlansCluster.name(0), 10, 30);
      System.out.printf(
          "  a failover: median %.1f ms, 90th percentile %.1f ms%n",
          failovers.medianMillis(), failovers.percentileMillis(90));
      return new Figures(
          adoption,
          resting,
          failovers.medianMillis(),
          run.changeOnePlan(),
          run.heap(),
          run.loseLeader());
    }
  }

  private double adopt() {
    IntStream.range(0, plans).forEach(number -> estate.write(number, ""));
    estate.commit();
    long began = System.nanoTime();
    estate.awaitAll(plans, "adoption", PlanStatus::canFailOver);
    double seconds = (System.nanoTime() - began) / 1e9;
    System.out.printf(
        "  adopted in %.1f s; CPU since start: nodes %d s, etcd %d s%n",
        seconds, ProcessUsage.cpu("java").toSeconds(), ProcessUsage.cpu("etcd").toSeconds());
    return seconds;
  }

  /** Returns the busiest node's share of a core, in percent. */
  private double rest() {
    LockSupport.parkNanos(SETTLING.toNanos());
    List<NodeProcess> all = nodes.running();
    List<Duration> before = all.stream().map(ProcessUsage::cpu).toList();
    long revision = estate.revision();
    LockSupport.parkNanos(REST.toNanos());
    DoubleSummaryStatistics percent =
        IntStream.range(0, all.size())
            .mapToDouble(
                i ->
                    100.0
                        * ProcessUsage.cpu(all.get(i)).minus(before.get(i)).toNanos()
                        / REST.toNanos())
            .summaryStatistics();
    System.out.printf(
        "  at rest: %.1f etcd writes a second; each node %.1f to %.1f %% of a core%n",
        (estate.revision() - revision) / (double) REST.toSeconds(),
        percent.getMin(),
        percent.getMax());
    return percent.getMax();
  }

  /** The last plan by name, so that no order of work favours it. */
  private double changeOnePlan() {
    List<Duration> times = new ArrayList<>();
    for (int change = 0; change < 7; change++) {
      String note = "change " + change;
      estate.write(plans - 1, note);
      estate.commit();
      times.add(
          until(
              () ->
                  nodes
                      .api()
                      .status(InstantPlansCluster.name(plans - 1))
                      .description()
                      .equals(note)));
    }
    Timings timings = new Timings(times);
    System.out.printf(
        "  a one-plan commit applied: median %.0f ms, slowest %.0f ms%n",
        timings.medianMillis(), timings.percentileMillis(100));
    return timings.medianMillis();
  }

  private long heap() {
    long most = nodes.running().stream().mapToLong(ProcessUsage::liveHeapBytes).max().orElseThrow();
    System.out.printf(
        "  the largest live heap: %d MB; resident: %d MB%n",
        most / 1_000_000,
        nodes.running().stream().mapToLong(ProcessUsage::residentBytes).max().orElseThrow()
            / 1_000_000);
    return most;
  }

  /** From the kill until a survivor has had a command carried out. */
  private double loseLeader() {
    List<Duration> times = new ArrayList<>();
    for (int loss = 0; loss < 3; loss++) {
      LockSupport.parkNanos(SETTLING.toNanos());
      NodeProcess leader = nodes.awaitLeader();
      Api survivor =
          nodes.running().stream()
              .filter(node -> !node.equals(leader))
              .findFirst()
              .orElseThrow()
              .api();
      String command = loss % 2 == 0 ? "pause" : "resume";
      leader.jvm().destroyForcibly();
      times.add(
          until(
              () ->
                  survivor.post(InstantPlansCluster.name(plans - 1), command, Map.of()).status()
                      == 202));
      leader.awaitExit();
      leader.start();
      nodes.awaitLeader();
    }
    Timings timings = new Timings(times);
    System.out.printf(
        "  a new leader acting: median %.0f ms, slowest %.0f ms%n",
        timings.medianMillis(), timings.percentileMillis(100));
    return timings.medianMillis();
  }

  private static Duration until(BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - began > REST.toNanos()) {
        throw new IllegalStateException("waited in vain for " + REST);
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
