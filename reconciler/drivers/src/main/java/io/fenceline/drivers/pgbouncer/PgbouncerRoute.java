package io.fenceline.drivers.pgbouncer;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Holds and points one database of one PgBouncer.
 *
 * <p>After a failed login to a server, a pool turns clients away and does not try again for {@code
 * server_login_retry}, 15 s by default, even if its host has changed meanwhile. A login that PAUSE
 * or RELOAD cuts short counts as failed too. The console does not show this back-off, so each step
 * here either avoids it or ends it.
 */
final class PgbouncerRoute implements HoldableRoute {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(1);

  /** How long a login under way, or a query on the old server, gets to finish. */
  private static final Duration SETTLE_TIME = Duration.ofMillis(100);

  /**
   * PgBouncer answers PAUSE only when all of its paused databases are idle, including those of
   * other plans. After this long, the database is polled instead.
   */
  private static final Duration PAUSE_ANSWER_TIMEOUT = Duration.ofMillis(100);

  private static final String LOGIN_RETRY = "server_login_retry";

  /** A row of SHOW DATABASES. */
  private record PooledDatabase(String host, int port, boolean paused, int serverConnections) {
    boolean isAt(RouteDestination destination) {
      return host.equals(destination.host()) && port == destination.port();
    }

    String endpoint() {
      return IpAddresses.bracketed(host) + ":" + port;
    }
  }

  private final PgbouncerConsole console;
  private final PgbouncerFile file;
  private final String database;

  /** A call that overruns its deadline may overlap the next, and they share the connection. */
  private final Lock lock = new ReentrantLock();

  /** Whether a move has begun, and connections to the old server may be left. */
  private boolean moving;

  PgbouncerRoute(PgbouncerConsole console, PgbouncerFile file) {
    this.console = console;
    this.file = file;
    this.database = file.database();
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () ->
            exclusively(
                call,
                () -> {
                  file.requireEntry();
                  return Reading.notFenced(describe(read(call.deadline())));
                }));
  }

  @Override
  public RouteReading readRoute(Call call, RouteDestination destination) {
    return exclusively(
        call,
        () -> {
          PooledDatabase now = read(call.deadline());
          if (!now.isAt(destination)) {
            return new RouteReading(Pointing.ELSEWHERE, now.paused(), describe(now));
          }
          return file.pointsAt(hostOf(destination), destination.port())
              ? new RouteReading(Pointing.THERE, now.paused(), describe(now))
              : new RouteReading(
                  Pointing.ELSEWHERE,
                  now.paused(),
                  describe(now) + ", but " + file.path() + " names another server");
        });
  }

  @Override
  public Outcome point(Call call, RouteDestination destination) {
    return change(
        call,
        () -> {
          Deadline deadline = call.deadline();
          // The file comes first, so that a pooler that is down starts at the new owner.
          file.pointAt(hostOf(destination), destination.port());
          PooledDatabase now = read(deadline);
          boolean mayBackOff = false;
          if (!now.isAt(destination)) {
            mayBackOff = !now.paused() && anyPoolMayBackOff(deadline);
            moving = true;
            console.run(deadline, "RELOAD");
            now = read(deadline);
            if (!now.isAt(destination)) {
              return Outcome.failed(
                  "after RELOAD, %s: check that its configuration includes %s, and see its log"
                      .formatted(describe(now), file.path()));
            }
          }
          if (moving && (mayBackOff || !settles(deadline, () -> !usesOldServer(deadline)))) {
            dropPools(now.paused(), deadline);
          }
          moving = false;
          return Outcome.done(describe(now));
        });
  }

  @Override
  public Outcome hold(Call call, RouteDestination owner) {
    return change(
        call,
        () -> {
          Deadline deadline = call.deadline();
          PooledDatabase last =
              Deadlines.pollFor(
                  Deadlines.justBefore(deadline),
                  SHORTEST_PAUSE,
                  () -> keepPaused(deadline),
                  now -> now.paused() && now.serverConnections() == 0);
          if (!last.paused()) {
            return Outcome.failed(console.name() + " did not pause " + database);
          }
          return last.serverConnections() == 0
              ? Outcome.done(describe(last))
              : Outcome.failed(
                  "%s is paused, but clients still use server connections: %d"
                      .formatted(database, last.serverConnections()));
        });
  }

  @Override
  public Outcome release(Call call, RouteDestination owner) {
    return change(
        call,
        () -> {
          // RESUME is an error unless the database is paused.
          if (find(call.deadline()).filter(PooledDatabase::paused).isPresent()) {
            resume(call.deadline());
            if (read(call.deadline()).paused()) {
              return Outcome.failed(database + " is still paused after RESUME");
            }
          }
          return Outcome.done(database + " is not paused");
        });
  }

  @Override
  public void close() {
    lock.lock();
    try {
      console.close();
    } finally {
      lock.unlock();
    }
  }

  /** Pauses the database unless it is paused. A pooler that restarts forgets that it was. */
  private PooledDatabase keepPaused(Deadline deadline) {
    PooledDatabase now = read(deadline);
    if (now.paused()) {
      return now;
    }
    settles(deadline, () -> pools(deadline).noneMatch(pool -> count(pool, "sv_login") > 0));
    try {
      console.run(Deadlines.cappedAt(deadline, PAUSE_ANSWER_TIMEOUT), command("PAUSE"));
    } catch (NoAnswerException stillWaiting) {
      // The pause outlives the connection, and the read below finds a pooler that is silent.
    }
    return read(deadline);
  }

  /**
   * Resumes with the back-off switched off for one round trip, in which each pool with waiting
   * clients starts a login. If it is off already, another plan's route may be about to restore it.
   */
  private void resume(Deadline deadline) {
    String retrySeconds =
        console.show("CONFIG", deadline).stream()
            .filter(row -> LOGIN_RETRY.equals(row.get("key")))
            .map(row -> row.getOrDefault("value", ""))
            .filter(value -> value.matches("[0-9.]+") && !value.matches("[0.]+"))
            .findFirst()
            .orElse(null);
    if (retrySeconds == null) {
      console.run(deadline, command("RESUME"));
      return;
    }
    try {
      console.run(deadline, "SET " + LOGIN_RETRY + " = 0", command("RESUME"));
    } finally {
      console.run(deadline, "SET " + LOGIN_RETRY + " = '" + retrySeconds + "'");
    }
  }

  /** Ends every client and server connection, and any back-off. KILL also pauses the database. */
  private void dropPools(boolean held, Deadline deadline) {
    if (held) {
      console.run(deadline, command("KILL"));
    } else {
      console.run(deadline, command("KILL"), command("RESUME"));
    }
  }

  /** A pool that has a server connection, and is not logging in, has not lost its server. */
  private boolean anyPoolMayBackOff(Deadline deadline) {
    return pools(deadline)
        .anyMatch(
            pool ->
                count(pool, "sv_login") > 0
                    || Stream.of("sv_active", "sv_idle", "sv_used", "sv_tested")
                        .allMatch(column -> count(pool, column) == 0));
  }

  /** RELOAD closes an old connection only when its client has finished with it. */
  private boolean usesOldServer(Deadline deadline) {
    return console.show("SERVERS", deadline).stream()
        .anyMatch(
            server ->
                database.equals(server.get("database"))
                    && "active".equals(server.get("state"))
                    && count(server, "close_needed") > 0);
  }

  private static boolean settles(Deadline deadline, BooleanSupplier condition) {
    return Deadlines.pollUntil(
        Deadlines.cappedAt(Deadlines.justBefore(deadline), SETTLE_TIME), SHORTEST_PAUSE, condition);
  }

  /** The database has one pool for each user. */
  private Stream<Map<String, String>> pools(Deadline deadline) {
    return console.show("POOLS", deadline).stream()
        .filter(pool -> database.equals(pool.get("database")));
  }

  private PooledDatabase read(Deadline deadline) {
    return find(deadline)
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "%s has no database %s: include %s in its configuration, and reload it"
                        .formatted(console.name(), database, file.path())));
  }

  private Optional<PooledDatabase> find(Deadline deadline) {
    return console.show("DATABASES", deadline).stream()
        .filter(row -> database.equals(row.get("name")))
        .findFirst()
        .map(
            row ->
                new PooledDatabase(
                    row.getOrDefault("host", ""),
                    count(row, "port"),
                    count(row, "paused") > 0,
                    count(row, "current_connections")));
  }

  private int count(Map<String, String> row, String column) {
    String text = row.getOrDefault(column, "");
    if (!text.matches("\\d{1,9}")) {
      throw new DeviceException(console.name() + " shows no number in the column " + column);
    }
    return Integer.parseInt(text);
  }

  private String command(String verb) {
    return verb + " \"" + database.replace("\"", "\"\"") + "\"";
  }

  private String describe(PooledDatabase now) {
    return "%s sends %s to %s%s"
        .formatted(console.name(), database, now.endpoint(), now.paused() ? ", paused" : "");
  }

  private static String hostOf(RouteDestination destination) {
    return Objects.requireNonNull(destination.host());
  }

  private Outcome change(Call call, Supplier<Outcome> work) {
    return DeviceErrors.catchAsOutcome(() -> exclusively(call, work));
  }

  private <T> T exclusively(Call call, Supplier<T> work) {
    if (!Deadlines.tryLock(lock, call.deadline().remaining())) {
      throw new NoAnswerException("an earlier call to " + console.name() + " has not ended");
    }
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
