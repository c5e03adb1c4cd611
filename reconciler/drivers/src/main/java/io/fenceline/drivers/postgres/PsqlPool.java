package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * The open connections of one device. A query takes one that is free, or opens another, so a long
 * statement holds up no other call.
 */
final class PsqlPool implements AutoCloseable {
  static final Duration IDLE_TIME = Duration.ofSeconds(12);

  /** Each refused login is a line in the server's log, so one is not repeated every second. */
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(5);

  /** Most statements end sooner than a login would. */
  private static final Duration BUSY_WAIT = Duration.ofMillis(100);

  /** A replication connection takes one of the server's few WAL senders. */
  private static final Duration REPLICATION_IDLE_TIME = Duration.ofMillis(2500);

  private record RefusedLogin(DeviceException reason, Deadline expiry) {}

  private record Idle(PsqlSession session, Deadline expiry) {}

  private final Duration idleTime;
  private final Map<Conninfo, RefusedLogin> refusals = new ConcurrentHashMap<>();

  /** The most recently used comes first, so that spare connections expire. */
  private final List<Idle> idle = new ArrayList<>();

  private final List<PsqlSession> busy = new ArrayList<>();
  private boolean sweepScheduled;
  private boolean closed;

  /**
   * @param idleTime after which an unused connection ends, since a smart shutdown waits for it
   */
  PsqlPool(Duration idleTime) {
    this.idleTime = idleTime;
  }

  /** What the statements print. They run again if a connection that was open turns out lost. */
  String query(Psql psql, Deadline deadline, String... statements) {
    while (true) {
      Optional<PsqlSession> reused = takeIdle(psql.server(), deadline);
      PsqlSession session = reused.orElseGet(() -> open(psql, deadline));
      boolean healthy = false;
      try {
        PsqlSession.Answer answer = session.query(deadline, statements);
        healthy = answer.exit() == 0;
        if (healthy) {
          refusals.remove(psql.server());
          return answer.text();
        }
        // After a crash of the server, psql may give the exit status of a failed statement.
        boolean notConnected =
            answer.exit() != Psql.EXIT_STATEMENT_FAILED
                || answer.text().contains("server closed the connection");
        if (reused.isEmpty() || !notConnected) {
          DeviceException error = psql.error(answer.exit(), answer.text());
          if (notConnected && error instanceof ConfigurationException) {
            refusals.put(
                psql.server(), new RefusedLogin(error, Deadline.after(PAUSE_AFTER_REFUSAL)));
          }
          throw error;
        }
      } finally {
        giveBack(session, healthy);
      }
    }
  }

  /** Throws the reason if this login was refused in the last few seconds. */
  void requireNotJustRefused(Conninfo server) {
    refusals.values().removeIf(refusal -> refusal.expiry().expired());
    RefusedLogin recent = refusals.get(server);
    if (recent != null) {
      throw recent.reason();
    }
  }

  /** Ends these connections: at once if they are free, and otherwise after their statement. */
  synchronized void disconnect(Predicate<PsqlSession> which) {
    busy.removeIf(which);
    logOut(entry -> which.test(entry.session()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    disconnect(session -> true);
  }

  private synchronized Optional<PsqlSession> takeIdle(Conninfo server, Deadline deadline) {
    Deadline limit = Deadlines.cappedAt(Deadlines.share(deadline, 2), BUSY_WAIT);
    while (true) {
      for (Idle entry : idle) {
        if (entry.session().server().equals(server)) {
          idle.remove(entry);
          busy.add(entry.session());
          return Optional.of(entry.session());
        }
      }
      if (limit.expired() || busy.stream().noneMatch(other -> other.server().equals(server))) {
        return Optional.empty();
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, limit.remaining().toNanos());
      } catch (InterruptedException e) {
        throw Deadlines.interrupted();
      }
    }
  }

  private PsqlSession open(Psql psql, Deadline deadline) {
    PsqlSession session = new PsqlSession(psql.server(), psql.interactive(deadline));
    synchronized (this) {
      busy.add(session);
    }
    return session;
  }

  private synchronized void giveBack(PsqlSession session, boolean healthy) {
    if (busy.remove(session) && healthy && !closed) {
      boolean replication = session.server().get("replication").isPresent();
      idle.add(
          0, new Idle(session, Deadline.after(replication ? REPLICATION_IDLE_TIME : idleTime)));
      scheduleSweep();
    } else {
      session.logOut();
    }
    notifyAll();
  }

  private void scheduleSweep() {
    if (!sweepScheduled && !idle.isEmpty()) {
      sweepScheduled = true;
      CompletableFuture.delayedExecutor(500, TimeUnit.MILLISECONDS, Runnable::run)
          .execute(this::sweep);
    }
  }

  private synchronized void sweep() {
    sweepScheduled = false;
    logOut(entry -> entry.expiry().expired());
    scheduleSweep();
  }

  private void logOut(Predicate<Idle> which) {
    List<Idle> ending = idle.stream().filter(which).toList();
    idle.removeAll(ending);
    ending.forEach(entry -> entry.session().logOut());
  }
}
