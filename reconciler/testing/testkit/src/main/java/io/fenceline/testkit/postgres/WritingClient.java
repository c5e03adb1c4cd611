package io.fenceline.testkit.postgres;

import static java.util.stream.Collectors.toSet;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;

/** Writes to every server at once, a thread each, so that two writers would be caught. */
public final class WritingClient implements AutoCloseable {
  public static final String CREATE_TABLE = "create table writes (id bigint primary key)";

  private static final Duration BETWEEN_WRITES = Duration.ofMillis(5);
  private static final Duration AFTER_FAILURE = Duration.ofMillis(50);
  private static final int MAX_WRITES = 1_000_000;
  private static final AtomicLong IDS = new AtomicLong();

  private final Collection<Write> acknowledged = new ConcurrentLinkedQueue<>();
  private final List<Thread> threads;
  private volatile boolean closed;

  /**
   * An acknowledged write. It committed between the two times, which are {@link System#nanoTime}'s.
   */
  public record Write(long id, Database server, long sentNanos, long acknowledgedNanos) {}

  private <S extends Database> WritingClient(Function<S, String> jdbcUrl, List<S> servers) {
    threads =
        servers.stream()
            .map(
                server ->
                    new Thread(
                        () -> keepWriting(server, () -> jdbcUrl.apply(server)),
                        "writer-" + server.port()))
            .toList();
  }

  public static WritingClient start(PostgresServer... servers) {
    return start(PostgresServer::jdbcUrl, List.of(servers));
  }

  /** Reaches each server at the URL given for it, which must already have a query part. */
  public static <S extends Database> WritingClient start(
      Function<S, String> jdbcUrl, List<S> servers) {
    WritingClient client = new WritingClient(jdbcUrl, servers);
    client.threads.forEach(thread -> thread.setDaemon(true));
    client.threads.forEach(Thread::start);
    return client;
  }

  /** In the order of acknowledgement. */
  public List<Write> acknowledged() {
    return List.copyOf(acknowledged);
  }

  /** Waits until a server has acknowledged this many writes that were sent from now on. */
  public void awaitWrites(Database server, int count) {
    long now = System.nanoTime();
    await("writes on port " + server.port())
        .atMost(PostgresServer.WAIT_TIMEOUT)
        .pollInterval(Duration.ofMillis(20))
        .until(
            () ->
                acknowledged.stream()
                        .filter(write -> write.server() == server && write.sentNanos() - now > 0)
                        .count()
                    >= count);
  }

  /** The writes acknowledged so far that a server does not have. */
  public List<Write> missingFrom(Database server) {
    List<Write> expected = acknowledged();
    Set<Long> present =
        server.query("select id from writes").lines().map(Long::valueOf).collect(toSet());
    return expected.stream().filter(write -> !present.contains(write.id())).toList();
  }

  /** The servers that took writes, in turn. Two that wrote at once alternate many times. */
  public List<Database> writersInTurn() {
    List<Database> turns = new ArrayList<>();
    for (Write write : acknowledged) {
      if (turns.isEmpty() || turns.get(turns.size() - 1) != write.server()) {
        turns.add(write.server());
      }
    }
    return turns;
  }

  /** The longest time without an acknowledgement since a reading of {@link System#nanoTime}. */
  public Duration longestPauseSince(long nanos) {
    long previous = nanos;
    long longest = 0;
    for (Write write : acknowledged) {
      if (write.acknowledgedNanos() - previous > 0) {
        longest = Math.max(longest, write.acknowledgedNanos() - previous);
        previous = write.acknowledgedNanos();
      }
    }
    return Duration.ofNanos(longest);
  }

  private void keepWriting(Database server, Supplier<String> jdbcUrl) {
    while (writing()) {
      try (Connection connection =
              DriverManager.getConnection(jdbcUrl.get() + "&connectTimeout=2&socketTimeout=10");
          PreparedStatement insert = connection.prepareStatement("insert into writes values (?)")) {
        while (writing()) {
          write(server, insert);
        }
      } catch (SQLException down) {
        LockSupport.parkNanos(AFTER_FAILURE.toNanos());
      }
    }
  }

  private void write(Database server, PreparedStatement insert) throws SQLException {
    long id = IDS.incrementAndGet();
    long sentNanos = System.nanoTime();
    insert.setLong(1, id);
    try {
      insert.executeUpdate();
      acknowledged.add(new Write(id, server, sentNanos, System.nanoTime()));
      LockSupport.parkNanos(BETWEEN_WRITES.toNanos());
    } catch (SQLException e) {
      // A standby's session becomes writable on promotion, so it is kept.
      if (!"25006".equals(e.getSQLState())) {
        throw e;
      }
      LockSupport.parkNanos(AFTER_FAILURE.toNanos());
    }
  }

  private boolean writing() {
    return !closed && IDS.get() < MAX_WRITES;
  }

  /** Stops writing. What was acknowledged can still be asked for. */
  @Override
  public void close() {
    closed = true;
    await()
        .atMost(PostgresServer.WAIT_TIMEOUT)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> threads.stream().noneMatch(Thread::isAlive));
  }
}
