package io.fenceline.lab.bench;

import static io.fenceline.lab.bench.Timings.millis;
import static io.fenceline.lab.support.Statuses.site;
import static java.util.Comparator.comparing;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints what a failover costs beyond its devices, and what a node at rest takes in memory. */
public final class FailoverBenchmark {
  private static final int FAILOVERS = 41;
  private static final int WARM_UP_FAILOVERS = 11;
  private static final int BARE_COMMITS_EACH = 10;
  private static final Duration REST = Duration.ofSeconds(30);

  /** Lets the calls that follow a failover end before the next is timed. */
  private static final Duration BETWEEN_FAILOVERS = Duration.ofMillis(500);

  private FailoverBenchmark() {}

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) throws InterruptedException {
    System.out.printf(
        "%d cores, Java %s, load average %s%n",
        Runtime.getRuntime().availableProcessors(), Runtime.version(), load());
    try (Deployment lab = Deployment.in(Path.of(arguments[0]), 3);
        EtcdPutBaseline bare =
            new EtcdPutBaseline(lab.etcd().endpoints().get(lab.etcd().leader()))) {
      ScriptedPlan plan = ScriptedPlan.of(lab.workspace(), "bench");
      lab.workspace().repository().commit(plan.name(), plan.yaml("dc1", "dc2"));
      lab.start("witness", List.of("dc1", "dc2", "witness"));
      lab.nodes().awaitStatus(plan.name(), "adoption", PlanStatus::canFailOver);

      printMemoryAtRest("after start", lab.nodes());
      timeFailovers(lab.nodes(), plan, bare);
      printMemoryAtRest("after " + FAILOVERS + " failovers", lab.nodes());
    }
    System.out.println("load average " + load());
  }

  private static void timeFailovers(Nodes nodes, ScriptedPlan plan, EtcdPutBaseline bare)
      throws InterruptedException {
    List<TimedFailover> failovers = new ArrayList<>();
    List<Duration> commits = new ArrayList<>();
    for (int i = 0; i < FAILOVERS; i++) {
      failovers.add(TimedFailover.run(nodes, plan));
      returnToStandby(nodes, plan);
      Thread.sleep(BETWEEN_FAILOVERS.toMillis());
      // In turn with the failovers, so that a change of load meets both alike.
      Stream.generate(bare::time).limit(BARE_COMMITS_EACH).forEach(commits::add);
    }
    double commit = new Timings(commits).medianMillis();
    List<TimedFailover> warm = failovers.subList(WARM_UP_FAILOVERS, FAILOVERS);
    Timings costs = new Timings(warm.stream().map(TimedFailover::cost).toList());

    System.out.printf("bare etcd commit, median of %d: %.2f ms%n", commits.size(), commit);
    System.out.println("a failover beyond its devices' own time:");
    printCost("first after start", millis(failovers.get(0).cost()), commit);
    printCost("warm, median of " + warm.size(), costs.medianMillis(), commit);
    printCost("warm, 90th percentile", costs.percentileMillis(90), commit);
    TimedFailover typical =
        warm.stream().sorted(comparing(TimedFailover::cost)).toList().get((warm.size() - 1) / 2);
    System.out.printf(
        "the median failover, of which %.1f ms were the devices' own:%n%s",
        millis(typical.inDevices()), typical.timeline());
  }

  /** After an unplanned failover, the old owner comes back only when asked. */
  static void returnToStandby(Nodes nodes, ScriptedPlan plan) {
    String old = plan.dc1().db().isFenced() ? "dc1" : "dc2";
    nodes.api().post(plan.name(), "sites/" + old + "/standby", Map.of()).expect(202);
    nodes.awaitStatus(
        plan.name(),
        old + " as a standby",
        status -> site(status, old).standbyReady() && site(status, old).standbyStep() == null);
  }

  private static void printCost(String which, double millis, double commitMillis) {
    System.out.printf("  %-22s %6.1f ms = %.0f commits%n", which, millis, millis / commitMillis);
  }

  private static void printMemoryAtRest(String when, Nodes nodes) throws InterruptedException {
    Thread.sleep(REST.toMillis());
    System.out.printf(
        "resident memory %d s %s: %s%n",
        REST.toSeconds(),
        when,
        nodes.running().stream()
            .map(node -> node.name() + " " + ProcessUsage.residentBytes(node) / 1_000_000 + " MB")
            .collect(Collectors.joining(", ")));
  }

  static String load() {
    return TestFiles.read(Path.of("/proc/loadavg")).replaceFirst("(?s) .*", "");
  }
}
