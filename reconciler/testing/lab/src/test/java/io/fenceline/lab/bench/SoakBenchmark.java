package io.fenceline.lab.bench;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.NodeProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Keeps three nodes at work, and prints what they and etcd use as time passes. */
public final class SoakBenchmark {
  private static final int PLANS = 200;

  /** Few, so that their histories reach their limit early. */
  private static final int MOVING_PLANS = 10;

  private static final int ROWS = 12;

  private SoakBenchmark() {}

  /** Takes an empty directory to work in; then, optionally, how many minutes. */
  public static void main(String[] arguments) {
    Duration length = Duration.ofMinutes(arguments.length > 1 ? Long.parseLong(arguments[1]) : 60);
    try (InstantPlansCluster estate =
        InstantPlansCluster.start(
            Deployment.in(Path.of(arguments[0]), 3), "--history-records=100")) {
      IntStream.range(0, PLANS).forEach(number -> estate.write(number, ""));
      estate.commit();
      estate.awaitAll(PLANS, "adoption", PlanStatus::canFailOver);
      System.out.println("minute  failovers  live heap, MB  threads  descriptors  etcd's file, MB");
      Instant began = Instant.now();
      int rounds = 0;
      for (int row = 1; row <= ROWS; row++) {
        while (Instant.now().isBefore(began.plus(length.multipliedBy(row).dividedBy(ROWS)))) {
          work(estate, rounds++);
        }
        List<NodeProcess> nodes = estate.nodes().running();
        System.out.printf(
            "%6d  %9d  %13.1f  %7d  %11d  %15.1f%n",
            Duration.between(began, Instant.now()).toMinutes(),
            rounds,
            most(nodes, ProcessUsage::liveHeapBytes) / 1e6,
            most(nodes, ProcessUsage::threads),
            most(nodes, ProcessUsage::descriptors),
            estate.etcdStatusField("dbSize") / 1e6);
      }
    }
  }

  private static void work(InstantPlansCluster estate, int round) {
    String plan = InstantPlansCluster.name(round % MOVING_PLANS);
    var unused = estate.failOver(plan);
    for (NodeProcess node : estate.nodes().running()) {
      node.api().get(Api.PLANS + plan + "/lease?site=dc1").expect(200);
    }
    if (round % MOVING_PLANS == 0) {
      estate.write(PLANS - 1, "round " + round);
      estate.commit();
      estate.nodes().api().get("/metrics").expect(200);
      estate.nodes().api().get("/api/v1/overview").expect(200);
    }
  }

  private static long most(List<NodeProcess> nodes, ToLongFunction<NodeProcess> use) {
    return nodes.stream().mapToLong(use).max().orElseThrow();
  }
}
