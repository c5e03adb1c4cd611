package io.fenceline.lab.peers;

import static java.util.Comparator.comparing;

import io.fenceline.lab.bench.FigureWithTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleFunction;
import java.util.stream.IntStream;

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
    List<String> rows = new ArrayList<>();
    int runs = 3;
    boolean alone = false;
    for (String word : List.of(arguments).subList(1, arguments.length)) {
      if (ROWS.contains(word)) {
        rows.add(word);
      } else if (word.equals("alone")) {
        alone = true;
      } else if (word.matches("\\d+")) {
        runs = MachineConditions.count("RUNS", word);
      } else {
        MachineConditions.refuse(
            "peers has no row " + word + ": choose from " + String.join(", ", ROWS));
      }
    }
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
    (rows.isEmpty() ? ROWS : rows).forEach(benchmark::measure);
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
    double ours = repeat(Fenceline.DEFAULTS, phase -> Outage.ofMove(Fenceline.DEFAULTS));
    if (!alone) {
      double patroni = repeat(Patroni.DEFAULTS, phase -> Outage.ofMove(Patroni.DEFAULTS));
      System.out.println(FigureWithTarget.atMost("times Patroni", ours / patroni, 0.5));
    }
  }

  private double crash(ComparedProduct product, boolean leadersOnVictim) {
    return repeat(product, phase -> Outage.ofCrash(product, leadersOnVictim, phase));
  }

  /** Prints the runs' figures and the middle one's timeline, and returns the median in seconds. */
  private double repeat(ComparedProduct product, DoubleFunction<Outage> run) {
    List<Outage> outages =
        IntStream.range(0, runs)
            .mapToObj(index -> run.apply((index + 0.5) / runs))
            .sorted(comparing(Outage::gap))
            .toList();
    RunFigures seconds = new RunFigures(outages.stream().map(Outage::seconds).toList());
    System.out.printf("  %-34s %s%n", product.name(), seconds.show("%.2f", "s"));
    outages.get((runs - 1) / 2).timeline().forEach(line -> System.out.println("    " + line));
    return seconds.median();
  }
}
