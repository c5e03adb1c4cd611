package io.fenceline.lab.peers;

import io.fenceline.lab.bench.FigureWithTarget;
import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.support.Signals;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.testkit.postgres.PostgresServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Compares the commit rate of a pair that Fenceline keeps synchronous with that of a pair that is
 * set up by hand. The machine's speed drifts, so the pairs take short turns, and each ratio is
 * taken within a round.
 *
 * <p>All hosts share the same cores. So the second pair is measured twice: while Fenceline's three
 * nodes and etcd run, which leaves only what Fenceline does to the database, and while they are
 * frozen, which adds the processor time that they use on all three hosts.
 */
final class SyncThroughput {
  private static final int ROUNDS = 12;
  private static final Duration TURN = Duration.ofSeconds(2);

  /** The nodes catch up after a freeze, which is no part of their steady work. */
  private static final Duration AFTER_FREEZE = Duration.ofSeconds(2);

  private static final double TARGET = 0.97;

  /** Commits a second. */
  private record Round(double managed, double byHand, double byHandAlone) {}

  private final Lab lab;
  private final InsertLoad managed;
  private final InsertLoad byHand;

  private SyncThroughput(Lab lab, Lab plain) {
    this.lab = lab;
    lab.build(2);
    Fenceline.SYNCHRONOUS_WITHOUT_FAILOVER.start(lab, lab.witness());
    managed = new InsertLoad(lab.site(1).db());

    plain.build(2);
    hosts(plain).forEach(host -> host.etcd().orElseThrow().destroyForcibly());
    PostgresServer primary = plain.site(1).db();
    primary.query("alter system set synchronous_standby_names = 'FIRST 1 (walreceiver)'");
    primary.query("select pg_reload_conf()");
    primary.awaitAnswer("select sync_state from pg_stat_replication", "sync");
    byHand = new InsertLoad(primary);
  }

  static void print() {
    System.out.println("\nthroughput: commits a second, median (range) of " + ROUNDS + " rounds");
    List<Round> rounds;
    try (Lab lab = Fenceline.SYNCHRONOUS_WITHOUT_FAILOVER.newLab();
        Lab plain = new Lab()) {
      rounds = new SyncThroughput(lab, plain).measure();
    }
    printRate("Fenceline", rounds, Round::managed);
    printRate("by hand, nodes and etcd running", rounds, Round::byHand);
    printRate("by hand, nodes and etcd frozen", rounds, Round::byHandAlone);
    printRatio("times by hand, running", rounds, Round::byHand);
    printRatio("times by hand, frozen", rounds, Round::byHandAlone);
  }

  private List<Round> measure() {
    managed.run(TURN);
    byHand.run(TURN);
    List<Round> rounds = new ArrayList<>();
    for (int index = 0; index < ROUNDS; index++) {
      boolean managedFirst = index % 2 == 0;
      double first = (managedFirst ? managed : byHand).run(TURN);
      double second = (managedFirst ? byHand : managed).run(TURN);
      double alone = byHandAlone();
      rounds.add(managedFirst ? new Round(first, second, alone) : new Round(second, first, alone));
    }
    if (lab.nodes.api().history(Lab.PLAN).stream()
        .anyMatch(entry -> entry.event() == HistoryEntry.Event.OUT_OF_SYNC)) {
      throw new IllegalStateException("Fenceline gave up a healthy standby\n" + lab.nodes.report());
    }
    return rounds;
  }

  private double byHandAlone() {
    List<ProcessHandle> processes =
        hosts(lab)
            .flatMap(host -> Stream.of(host.node().jvm(), host.etcd().orElseThrow()))
            .toList();
    double rate;
    Signals.send("STOP", processes);
    try {
      rate = byHand.run(TURN);
    } finally {
      Signals.send("CONT", processes);
    }
    lab.nodes.awaitLeader();
    Outage.pause(AFTER_FREEZE);
    return rate;
  }

  private static Stream<Host> hosts(Lab lab) {
    return Stream.of(lab.site(1).host, lab.site(2).host, lab.witness());
  }

  private static void printRate(String title, List<Round> rounds, ToDoubleFunction<Round> rate) {
    System.out.printf("  %-34s %s%n", title, figures(rounds, rate).show("%.0f", "a second"));
  }

  private static void printRatio(
      String title, List<Round> rounds, ToDoubleFunction<Round> baseline) {
    RunFigures ratios = figures(rounds, round -> round.managed() / baseline.applyAsDouble(round));
    System.out.println(FigureWithTarget.atLeast(title, ratios.median(), TARGET));
    System.out.printf("  %-34s %s%n", "", ratios.show("%.3f", "by round"));
  }

  private static RunFigures figures(List<Round> rounds, ToDoubleFunction<Round> figure) {
    return new RunFigures(rounds.stream().map(figure::applyAsDouble).toList());
  }
}
