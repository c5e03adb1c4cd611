package io.fenceline.lab.peers;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.Site;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.WritingClient;
import io.fenceline.testkit.postgres.WritingClient.Write;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.DoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * What clients saw of one pause in writes.
 *
 * @param gap from the last acknowledged write before the pause to the first after it
 * @param timeline the product's own record, timed from the start of the gap
 */
record Outage(Duration gap, List<String> timeline) {
  private static final Duration SETTLE = Duration.ofSeconds(3);
  private static final int ATTEMPTS = 3;

  /**
   * Crashes the primary's host in a new lab.
   *
   * @param phase how far into a heartbeat, from 0 to 1
   */
  static Outage ofCrash(ComparedProduct product, boolean leadersOnVictim, double phase) {
    return inNewLab(
        product, leadersOnVictim, phase, (lab, clients) -> ofCrash(product, lab, clients));
  }

  /** Crashes the host of the synchronous standby in a new lab. */
  static Outage ofLostStandby(ComparedProduct product, double phase) {
    return inNewLab(
        product,
        false,
        phase,
        (lab, clients) -> {
          long before = System.nanoTime();
          lab.site(2).crash();
          clients.awaitWrites(lab.site(1).db(), 50);
          requireUnmoved(product, lab, clients);
          return new Outage(clients.longestPauseSince(before), List.of());
        });
  }

  /** Prints the runs' figures and the middle one's timeline, and returns the median in seconds. */
  static double repeat(ComparedProduct product, int runs, DoubleFunction<Outage> run) {
    List<Outage> outages =
        IntStream.range(0, runs)
            .mapToObj(index -> run.apply((index + 0.5) / runs))
            .sorted(Comparator.comparing(Outage::gap))
            .toList();
    RunFigures seconds = new RunFigures(outages.stream().map(Outage::seconds).toList());
    System.out.printf("  %-34s %s%n", product.name(), seconds.show("%.2f", "s"));
    outages.get((runs - 1) / 2).timeline().forEach(line -> System.out.println("    " + line));
    return seconds.median();
  }

  private static Outage inNewLab(
      ComparedProduct product,
      boolean leadersOnVictim,
      double phase,
      BiFunction<Lab, WritingClient, Outage> crash) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      try (Lab lab = product.newLab()) {
        lab.build(2);
        Host leading = leadersOnVictim ? lab.site(1).host : lab.witness();
        product.start(lab, leading);
        WritingClient clients = settledClients(lab);
        if (product.leadsFrom(lab, leading)) {
          pause(Duration.ofNanos((long) (product.heartbeat().toNanos() * phase)));
          return crash.apply(lab, clients);
        }
        System.out.println(
            "  " + product.name() + "'s lead moved before the crash; starting again");
      }
    }
    throw new IllegalStateException(product.name() + "'s leaders do not stay in place");
  }

  static Outage ofCrash(ComparedProduct product, Lab lab, WritingClient clients) {
    Site victim = lab.site(1);
    requireUnmoved(product, lab, clients);
    victim.crash();
    clients.awaitWrites(lab.site(2).db(), 1);
    if (product.fences() && victim.powerOffs() == 0) {
      throw new IllegalStateException(product.name() + " promoted dc2 without cutting dc1's power");
    }
    Outage outage = seenBy(clients, product, lab);
    if (product.synchronous()) {
      requireNoLoss(product, lab, clients);
    }
    return outage;
  }

  /** Moves the primary on request in a new lab, which must lose no acknowledged write. */
  static Outage ofMove(ComparedProduct.Mover product) {
    try (Lab lab = product.newLab()) {
      lab.build(2);
      product.start(lab, lab.witness());
      WritingClient clients = settledClients(lab);
      requireUnmoved(product, lab, clients);
      product.moveToDc2(lab);
      Outage outage = seenBy(clients, product, lab);
      requireNoLoss(product, lab, clients);
      return outage;
    }
  }

  private static void requireNoLoss(ComparedProduct product, Lab lab, WritingClient clients) {
    List<Write> lost = clients.missingFrom(lab.site(2).db());
    if (!lost.isEmpty()) {
      throw new IllegalStateException(product.name() + " lost " + lost.size() + " writes");
    }
  }

  static WritingClient settledClients(Lab lab) {
    WritingClient clients = lab.writeLocally();
    clients.awaitWrites(lab.site(1).db(), 20);
    pause(SETTLE);
    return clients;
  }

  static void requireUnmoved(ComparedProduct product, Lab lab, WritingClient clients) {
    if (lab.site(1).powerOffs() + lab.site(2).powerOffs() > 0
        || !clients.writersInTurn().equals(List.of(lab.site(1).db()))) {
      throw new IllegalStateException(
          product.name() + " gave up a healthy host\n" + lab.nodes.report());
    }
  }

  private static Outage seenBy(WritingClient clients, ComparedProduct product, Lab lab) {
    PostgresServer from = lab.site(1).db();
    PostgresServer to = lab.site(2).db();
    clients.awaitWrites(to, 50);
    List<Write> writes = clients.acknowledged();
    long last = acknowledgements(writes, from).max().orElseThrow();
    long first = acknowledgements(writes, to).min().orElseThrow();
    if (last >= first) {
      throw new IllegalStateException("under " + product.name() + ", both sites took writes");
    }
    Instant began = Instant.now().minusNanos(System.nanoTime() - last);
    return new Outage(Duration.ofNanos(first - last), product.timeline(lab, began));
  }

  private static LongStream acknowledgements(List<Write> writes, PostgresServer server) {
    return writes.stream()
        .filter(write -> write.server().equals(server))
        .mapToLong(Write::acknowledgedNanos);
  }

  static void pause(Duration length) {
    long end = System.nanoTime() + length.toNanos();
    while (end - System.nanoTime() > 0) {
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  double seconds() {
    return gap.toNanos() / 1e9;
  }
}
