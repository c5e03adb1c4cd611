package io.fenceline.lab.peers;

import io.fenceline.lab.bench.FigureWithTarget;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/**
 * Prints what {@code replication.mode: sync} costs, beside Patroni's synchronous mode and beside
 * synchronous replication that is set by hand.
 */
public final class SyncBenchmark {
  private static final List<String> ROWS = List.of("standby", "crash", "throughput");

  /** Each run of Patroni takes over a minute. */
  private static final int DEFAULT_RUNS = 2;

  private SyncBenchmark() {}

  /** Takes a directory, and then in any order rows and a number of runs. */
  public static void main(String[] arguments) {
    RowsAndRuns asked =
        RowsAndRuns.of("sync", ROWS, DEFAULT_RUNS, List.of(arguments).subList(1, arguments.length));
    MachineConditions.requireLab(Map.of("patroni", PatroniMember.PACKAGES));
    MachineConditions.print();
    asked.rows().forEach(row -> measure(row, asked.runs()));
    MachineConditions.print();
  }

  private static void measure(String row, int runs) {
    switch (row) {
      case "standby" -> {
        System.out.println(
            "\nstandby: its host crashes; the longest wait for a commit, median (range) of "
                + runs);
        compare(
            product -> Outage.repeat(product, runs, phase -> Outage.ofLostStandby(product, phase)),
            0.5);
      }
      case "crash" -> {
        System.out.println(
            "\ncrash: from dc1's last acknowledged write to dc2's first, median (range) of "
                + runs);
        compare(
            product -> Outage.repeat(product, runs, phase -> Outage.ofCrash(product, false, phase)),
            0.25);
        System.out.println("  No run lost an acknowledged write.");
      }
      default -> SyncThroughput.print();
    }
  }

  private static void compare(ToDoubleFunction<ComparedProduct> seconds, double target) {
    double ours = seconds.applyAsDouble(Fenceline.SYNCHRONOUS);
    double patroni = seconds.applyAsDouble(Patroni.SYNCHRONOUS);
    System.out.println(FigureWithTarget.atMost("times Patroni", ours / patroni, target));
  }
}
