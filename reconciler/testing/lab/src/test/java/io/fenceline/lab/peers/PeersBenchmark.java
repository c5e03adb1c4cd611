package io.fenceline.lab.peers;

import io.fenceline.lab.bench.FigureWithTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Prints how long clients go without a primary under Fenceline, Patroni and Pacemaker. */
public final class PeersBenchmark {
  private static final List<String> ROWS = List.of("defaults", "tuned", "leaders", "planned");

  private final int runs;
  private final boolean alone;

  private PeersBenchmark(int runs, boolean alone) {
    this.runs = runs;
    this.alone = alone;
  }

  /** Takes a directory, and then in any order rows, a number of runs, and {@code alone}. */
  public static void main(String[] arguments) {
    List<String> words = new ArrayList<>(List.of(arguments).subList(1, arguments.length));
    boolean alone = words.removeIf("alone"::equals);
    RowsAndRuns asked = RowsAndRuns.of("peers", ROWS, 3, words);
    int runs = asked.runs();
    MachineConditions.requireLab(
        alone
            ? Map.of()
            : Map.of(
                "patroni", PatroniMember.PACKAGES,
                "pacemakerd", "pacemaker",
                "crm_mon", "pacemaker-cli-utils",
                "corosync", "corosync",
                "fence_ipmilan", "fence-agents"));
    MachineConditions.print();
    System.out.println(
        "From dc1's last acknowledged write to dc2's first: median (range) of " + runs);
    PeersBenchmark benchmark = new PeersBenchmark(runs, alone);
    asked.rows().forEach(benchmark::measure);
    System.out.println("No run had writes acknowledged at both sites at once.");
    MachineConditions.print();
  }

  private void measure(String row) {
    switch (row) {
      case "defaults" -> defaults();
      case "tuned" -> tuned();
      case "leaders" -> leaders();
      default -> planned();
    }
  }

  private void defaults() {
    System.out.println("\ndefaults: the owner's host crashes");
    double ours = crash(Fenceline.DEFAULTS, false);
    if (!alone) {
      double patroni = crash(Patroni.DEFAULTS, false);
      double pacemaker = crash(Pacemaker.DEFAULTS, false);
      System.out.println(FigureWithTarget.atMost("times Patroni", ours / patroni, 0.3));
      System.out.println(FigureWithTarget.atMost("times Pacemaker", ours / pacemaker, 0.6));
    }
  }

  private void tuned() {
    System.out.println("\ntuned: the same, each with its shortest settings");
    double ours = crash(Fenceline.TUNED, false);
    if (!alone) {
      double fastest = Math.min(crash(Patroni.TUNED, false), crash(Pacemaker.TUNED, false));
      System.out.println(FigureWithTarget.atMost("times the fastest peer", ours / fastest, 0.5));
    }
  }

  private void leaders() {
    System.out.println("\nleaders: tuned, with every leader and Pacemaker's DC on the victim");
    double ours = crash(Fenceline.TUNED, true);
    if (!alone) {
      double pacemaker = crash(Pacemaker.TUNED, true);
      System.out.println(FigureWithTarget.atMost("times Pacemaker", ours / pacemaker, 0.75));
    }
  }

  private void planned() {
    System.out.println("\nplanned: a move on request, at the defaults");
    double ours =
        Outage.repeat(Fenceline.DEFAULTS, runs, phase -> Outage.ofMove(Fenceline.DEFAULTS));
    if (!alone) {
      double patroni =
          Outage.repeat(Patroni.DEFAULTS, runs, phase -> Outage.ofMove(Patroni.DEFAULTS));
      System.out.println(FigureWithTarget.atMost("times Patroni", ours / patroni, 0.5));
    }
  }

  private double crash(ComparedProduct product, boolean leadersOnVictim) {
    return Outage.repeat(product, runs, phase -> Outage.ofCrash(product, leadersOnVictim, phase));
  }
}
