package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection for reads that are repeated every second. When it is busy or has failed, the
 * statements go to a psql of their own, which also reports any error.
 */
final class PsqlSession implements AutoCloseable {
  /** Each refused login is a line in the server's log. */
  private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(5);

  /** For a question that was asked just before the connection's lifetime ended. */
  private static final Duration LAST_ANSWER_TIME = Duration.ofSeconds(2);

  private static final long BUSY_WAIT_MILLIS = 100;

  private record OpenConnection(Conninfo server, PsqlProcess psql, Deadline expiry) {}

  private record RefusedLogin(DeviceException reason, Deadline expiry) {}

  private final Duration lifetime;
  private final ReentrantLock inUse = new ReentrantLock();
  private final AtomicReference<@Nullable OpenConnection> open = new AtomicReference<>();
  private final Map<Conninfo, RefusedLogin> refusals = new ConcurrentHashMap<>();
  private volatile boolean failing;
  private volatile boolean closed;

  /** After its lifetime a connection is replaced. */
  PsqlSession(Duration lifetime) {
    this.lifetime = lifetime;
  }

  String query(Psql psql, Deadline deadline, String... statements) {
    refusals.values().removeIf(refusedLogin -> refusedLogin.expiry().expired());
    RefusedLogin recent = refusals.get(psql.server());
    if (recent != null) {
      throw recent.reason();
    }
    Optional<String> answer =
        failing || closed ? Optional.empty() : queryOpenConnection(psql, deadline, statements);
    if (answer.isPresent()) {
      return answer.get();
    }
    try {
      String output = psql.runOnce(deadline, statements);
      failing = false;
      return output;
    } catch (DeviceException e) {
      failing = true;
      if (e instanceof ConfigurationException) {
        refusals.put(psql.server(), new RefusedLogin(e, Deadline.after(PAUSE_AFTER_REFUSAL)));
      }
      throw e;
    }
  }

  /** Ends the connection. The next question makes another. */
  void disconnect() {
    OpenConnection last = open.getAndSet(null);
    if (last != null) {
      last.psql().end();
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  private Optional<String> queryOpenConnection(Psql psql, Deadline deadline, String... statements) {
    try {
      if (!inUse.tryLock(BUSY_WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
        return Optional.empty();
      }
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
    Optional<String> answer = Optional.empty();
    try {
      OpenConnection current = open.get();
      if (current == null
          || !current.server().equals(psql.server())
          || current.expiry().expired()) {
        disconnect();
        current =
            new OpenConnection(
                psql.server(),
                new PsqlProcess(psql.interactive(deadline), lifetime.plus(LAST_ANSWER_TIME)),
                Deadline.after(lifetime));
        open.set(current);
      }
      answer = current.psql().query(deadline, statements);
      return answer;
    } finally {
      if (answer.isEmpty() || closed) {
        disconnect();
      }
      inUse.unlock();
    }
  }
}
