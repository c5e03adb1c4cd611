package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.Event.Write.Result;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.Site;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Clients that ask no lease and never give up. Each database has three: a local one whose commits
 * wait for the standby, a local one whose commits do not, and one at the other site.
 */
final class WritingClients {
  /** The clients choose, commit by commit, so every fault meets both kinds of replication. */
  static final List<String> POSTGRES_CONFIGURATION =
      List.of("synchronous_standby_names = 'ANY 1 (walreceiver)'", "synchronous_commit = local");

  private static final Duration BETWEEN_WRITES = Duration.ofMillis(50);
  private static final Duration AFTER_FAILURE = Duration.ofMillis(100);
  private static final String READ_ONLY_TRANSACTION = "25006";

  private final Recorder recorder;
  private final AtomicInteger ids = new AtomicInteger();
  private final Map<Flow, Long> lastAcknowledgedStart = new ConcurrentHashMap<>();

  private record Flow(String server, boolean synchronous) {}

  WritingClients(Recorder recorder) {
    this.recorder = recorder;
  }

  void start(Lab lab, List<Site> sites, BackgroundThreads threads) {
    for (Site server : sites) {
      for (Site client : sites) {
        for (boolean synchronous : client == server ? List.of(false, true) : List.of(false)) {
          Client writer =
              new Client(
                  client.name(), new Flow(server.name(), synchronous), lab.jdbcUrl(client, server));
          threads.repeat("writer", BETWEEN_WRITES, writer::write);
        }
      }
    }
  }

  /** Whether a site has acknowledged a write of this kind that was sent after a time. */
  boolean hasTaken(String site, boolean synchronous, long since) {
    return lastAcknowledgedStart.getOrDefault(new Flow(site, synchronous), -1L) > since;
  }

  private final class Client {
    private final String site;
    private final Flow flow;
    private final String url;
    private @Nullable Connection connection;

    Client(String site, Flow flow, String url) {
      this.site = site;
      this.flow = flow;
      // A commit that waits for a standby keeps its session, so those are abandoned seldom.
      this.url =
          url
              + (flow.synchronous()
                  ? "&socketTimeout=8&options=-c%20synchronous_commit=on"
                  : "&socketTimeout=2");
    }

    void write() {
      int id = ids.incrementAndGet();
      long start = recorder.now();
      Result result = insert(id);
      recorder.add(
          new Write(id, site, flow.server(), flow.synchronous(), result, recorder.since(start)));
      if (result == Result.ACKNOWLEDGED) {
        lastAcknowledgedStart.merge(flow, start, Math::max);
      } else {
        OptionalWaits.pause(AFTER_FAILURE);
      }
    }

    private Result insert(int id) {
      try {
        // The driver closes a connection that has failed. A standby's is kept for its promotion.
        if (connection == null || connection.isClosed()) {
          connection = DriverManager.getConnection(url);
        }
        try (Statement statement = connection.createStatement()) {
          statement.executeUpdate("insert into writes values (" + id + ")");
        }
        return Result.ACKNOWLEDGED;
      } catch (SQLException e) {
        return READ_ONLY_TRANSACTION.equals(e.getSQLState()) ? Result.READ_ONLY : Result.UNKNOWN;
      }
    }
  }
}
