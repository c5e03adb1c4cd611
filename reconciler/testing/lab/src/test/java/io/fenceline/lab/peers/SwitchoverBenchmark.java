package io.fenceline.lab.peers;

import io.fenceline.lab.bench.FigureWithTarget;
import io.fenceline.lab.hosts.DatabaseHost;
import io.fenceline.lab.hosts.DirtyBuffers;
import io.fenceline.lab.hosts.HostsLab;
import io.fenceline.lab.hosts.PatroniUnits;
import io.fenceline.lab.hosts.PostgresSetup;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The pause in writes of a switchover, with clean and with dirty buffers, under Fenceline and then
 * under Patroni. Both get the same hosts, servers and work.
 */
public final class SwitchoverBenchmark {
  private static final Duration SETTLE = Duration.ofSeconds(3);

  /** No checkpoint starts by itself and writes the buffers out before a switchover. */
  private static final String SETTINGS =
      "shared_buffers = %dMB\nmax_wal_size = 16GB\ncheckpoint_timeout = 1h";

  private final HostsLab lab;
  private final int rounds;
  private final DirtyBuffers buffers;
  private final WritingClient clients;
  private DatabaseHost owner;

  private record Pauses(RunFigures idle, RunFigures dirty) {}

  private SwitchoverBenchmark(HostsLab lab, int rounds, int megabytes) {
    this.lab = lab;
    this.rounds = rounds;
    owner = lab.dc1;
    buffers = new DirtyBuffers(owner, megabytes);
    clients = lab.writeLocally();
  }

  /** The arguments are a directory that is not used, the rounds, and the dirty megabytes. */
  public static void main(String[] arguments) {
    int rounds = arguments.length > 1 ? MachineConditions.count("ROUNDS", arguments[1]) : 5;
    int megabytes = arguments.length > 2 ? MachineConditions.count("MIB", arguments[2]) : 1024;
    MachineConditions.requireLab(Map.of("mmdebstrap", "mmdebstrap"));
    MachineConditions.print();
    try (HostsLab lab = new HostsLab()) {
      lab.start(new PostgresSetup(16, SETTINGS.formatted(Math.max(128, 2 * megabytes))));
      new SwitchoverBenchmark(lab, rounds, megabytes).compare();
    }
  }

  private void compare() {
    Pauses fenceline = measure("Fenceline", lab::moveTo);
    String version = owner.sh("patroni --version").replace("patroni", "Patroni");
    Pauses patroni = measure(version, new PatroniUnits(lab, owner)::moveTo);

    System.out.println("\nThe longest pause in writes, median and range of " + rounds + " rounds");
    print("Fenceline", fenceline);
    print(version, patroni);
    double dirty = fenceline.dirty().median();
    System.out.println(
        FigureWithTarget.atMost("dirty, over idle", dirty / fenceline.idle().median(), 2));
    System.out.println(
        FigureWithTarget.atMost("dirty, over Patroni's", dirty / patroni.dirty().median(), 0.5));
  }

  private Pauses measure(String product, Consumer<DatabaseHost> moveTo) {
    List<Double> idle = new ArrayList<>();
    List<Double> dirty = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      idle.add(switchOver(product, moveTo, false));
      dirty.add(switchOver(product, moveTo, true));
    }
    return new Pauses(new RunFigures(idle), new RunFigures(dirty));
  }

  /** Returns the pause in seconds. */
  private double switchOver(String product, Consumer<DatabaseHost> moveTo, boolean dirty) {
    DatabaseHost next = lab.otherThan(owner);
    owner.query("checkpoint");
    awaitReplay(next);
    next.query("checkpoint");
    if (dirty) {
      buffers.dirty(owner);
    }
    lab.archive.flush(owner);
    awaitReplay(next);
    owner.sh("sync --file-system \"$1\"", owner.dataDir());
    Outage.pause(SETTLE);
    clients.awaitWrites(owner, 20);
    long dirtyBuffers = dirty ? buffers.requireDirty(owner) : DirtyBuffers.count(owner);
    int turns = clients.writersInTurn().size();

    long began = System.nanoTime();
    moveTo.accept(next);
    clients.awaitWrites(next, 50);
    double seconds = clients.longestPauseSince(began).toNanos() / 1e9;
    if (!clients.missingFrom(next).isEmpty() || clients.writersInTurn().size() != turns + 1) {
      throw new IllegalStateException(product + " lost a write, or had two writers");
    }
    System.out.printf(
        Locale.ROOT,
        "  %s, to %s with %d MiB dirty: %.2f s%n",
        product,
        next.name(),
        DirtyBuffers.megabytes(dirtyBuffers),
        seconds);
    owner = next;
    return seconds;
  }

  private void awaitReplay(DatabaseHost standby) {
    String position = owner.query("select pg_current_wal_flush_lsn()");
    String replayed = "select pg_last_wal_replay_lsn() >= '" + position + "'";
    lab.await(standby.name() + "'s replay", () -> standby.query(replayed).equals("t"));
  }

  private static void print(String product, Pauses pauses) {
    System.out.printf(
        "  %-14s idle %s, dirty %s%n",
        product, pauses.idle().show("%.2f", "s"), pauses.dirty().show("%.2f", "s"));
  }
}
