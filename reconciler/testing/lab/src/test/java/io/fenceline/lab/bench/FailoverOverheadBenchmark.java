package io.fenceline.lab.bench;

import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.Workspace;
import io.fenceline.testkit.etcd.EtcdCluster;
import io.fenceline.testkit.etcd.SlowLink;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** Prints Fenceline's own share of a failover, with its sites side by side and apart. */
public final class FailoverOverheadBenchmark {
  private static final Duration ROUND_TRIP = Duration.ofMillis(20);

  private FailoverOverheadBenchmark() {}

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) {
    Path work = Path.of(arguments[0]);
    double near = measure("no delay", work.resolve("near"), EtcdCluster.start(3));
    measure(
        ROUND_TRIP.toMillis() + " ms between sites",
        work.resolve("far"),
        EtcdCluster.startBehind(3, member -> SlowLink.to(member, () -> ROUND_TRIP)));
    System.out.println(FigureWithTarget.atMost("ms with no delay", near, 50));
  }

  private static double measure(String which, Path work, EtcdCluster etcd) {
    try (InstantPlansCluster estate =
            InstantPlansCluster.start(new Deployment(new Workspace(work), etcd, new Nodes()));
        EtcdPutBaseline bare = new EtcdPutBaseline(etcd.endpoints().get(etcd.leader()))) {
      estate.write(0, "");
      estate.commit();
      Duration first = estate.failOver(InstantPlansCluster.name(0));
      Timings warm = estate.failOvers(InstantPlansCluster.name(0), 10, 30);
      double commit = new Timings(Stream.generate(bare::time).limit(300).toList()).medianMillis();
      System.out.printf(
          "%s: median %.1f ms = %.0f bare commits of %.2f ms; 90th percentile %.1f ms; first after start %.1f ms%n",
          which,
          warm.medianMillis(),
          warm.medianMillis() / commit,
          commit,
          warm.percentileMillis(90),
          Timings.millis(first));
      return warm.medianMillis();
    }
  }
}
