package io.fenceline.lab.peers;

import io.fenceline.lab.bench.FigureWithTarget;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.PooledClients;
import io.fenceline.lab.sites.Site;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * Prints what clients behind PgBouncer see of a switchover, beside Patroni's gap in writes, and how
 * soon the route follows a crash.
 */
public final class RoutesBenchmark {
  private static final int DEFAULT_MOVES = 20;
  private static final int RUNS = 3;
  private static final Duration BETWEEN_MOVES = Duration.ofSeconds(1);

  private RoutesBenchmark() {}

  /** Takes a directory, and optionally the number of switchovers. */
  public static void main(String[] arguments) {
    int moves =
        arguments.length > 1 ? MachineConditions.count("MOVES", arguments[1]) : DEFAULT_MOVES;
    MachineConditions.requireLab(
        Map.of("patroni", PatroniMember.PACKAGES, "pgbouncer", "pgbouncer"));
    MachineConditions.print();
    System.out.println("\nswitchover: the longest wait of a client, median (range) of " + moves);
    RunFigures waits = withPooler((lab, clients) -> longestWaits(lab, clients, moves));
    System.out.printf("  %-34s %s%n", "Fenceline, through PgBouncer", waits.show("%.2f", "s"));
    System.out.println("  No client saw an error, and no commit was lost.");
    double patroni =
        Outage.repeat(Patroni.DEFAULTS, RUNS, phase -> Outage.ofMove(Patroni.DEFAULTS));
    System.out.println(FigureWithTarget.atMost("times Patroni", waits.median() / patroni, 0.2));

    System.out.println(
        "\ncrash: from the promotion to the pooler's reload, median (range) of " + RUNS);
    RunFigures delays =
        new RunFigures(
            IntStream.range(0, RUNS)
                .mapToObj(run -> withPooler(RoutesBenchmark::delayAfterCrash))
                .toList());
    System.out.printf("  %-34s %s%n", "Fenceline", delays.show("%.0f", "ms"));
    MachineConditions.print();
  }

  private static <T> T withPooler(BiFunction<Lab, PooledClients, T> measure) {
    try (Lab lab = Fenceline.DEFAULTS.newLab()) {
      lab.build(2);
      try (PooledClients clients = new PooledClients(lab)) {
        Fenceline.DEFAULTS.start(lab, lab.witness(), clients.routesYaml());
        clients.start();
        clients.awaitWrites(lab.site(1));
        Outage.pause(Duration.ofSeconds(3));
        return measure.apply(lab, clients);
      }
    }
  }

  private static RunFigures longestWaits(Lab lab, PooledClients clients, int moves) {
    NavigableMap<Instant, Double> longest = new TreeMap<>();
    Site owner = lab.site(1);
    for (int move = 1; move <= moves; move++) {
      owner = lab.site(1 + move % 2);
      Map<String, ?> request = Map.of("to", owner.name(), "planned", true);
      longest.put(Instant.now(), 0.0);
      lab.nodes.api().post(Lab.PLAN, "failover", request).expect(202);
      // Polling would take processor time from the switchover.
      Outage.pause(BETWEEN_MOVES);
      clients.awaitSwitchover(owner, move + 1);
    }
    for (PooledClients.Transaction each : clients.stopAndCheck(owner)) {
      Instant move = longest.floorKey(each.ended());
      if (move != null) {
        longest.merge(move, each.waited().toNanos() / 1e9, Math::max);
      }
    }
    Fenceline.history(lab, longest.lastKey()).forEach(line -> System.out.println("    " + line));
    return new RunFigures(List.copyOf(longest.values()));
  }

  /** PostgreSQL writes the new timeline's history file shortly before it takes the first write. */
  private static double delayAfterCrash(Lab lab, PooledClients clients) {
    PostgresServer survivor = lab.site(2).db();
    lab.site(1).crash();
    String reload = "RELOAD command issued";
    long before = clients.pooler.log().lines().filter(line -> line.contains(reload)).count();
    String line =
        lab.nodes.await(
            "the reload",
            () ->
                clients
                    .pooler
                    .log()
                    .lines()
                    .filter(each -> each.contains(reload))
                    .skip(before)
                    .findFirst()
                    .orElse(""),
            found -> !found.isEmpty());
    Instant reloaded =
        LocalDateTime.parse(line.substring(0, 23).replace(' ', 'T'))
            .atZone(ZoneId.systemDefault())
            .toInstant();
    Instant promoted =
        TestFiles.unchecked(
                () ->
                    Files.getLastModifiedTime(
                        survivor.dataDir().resolve("pg_wal/00000002.history")))
            .toInstant();
    return Duration.between(promoted, reloaded).toNanos() / 1e6;
  }
}
