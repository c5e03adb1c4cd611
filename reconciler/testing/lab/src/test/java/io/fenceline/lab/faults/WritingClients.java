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
 * Clients that ask no lease and never give up. Each database has three: two at its own site, and
 * one at the other. Under manual replication, only one local client's commits wait for the standby.
 * Under managed replication no client sets anything, so Fenceline decides for all three.
 */
final class WritingClients {
  /** Short, so that a client that was cut off soon tries again. */
  private static final int SHORT_TIMEOUT_SECONDS = 2;

  /** A commit that waits for a standby keeps its session, so those are abandoned seldom. */
  private static final int SYNCHRONOUS_TIMEOUT_SECONDS = 8;

  /** This client still listens if a deposed owner's waiting commits are wrongly released. */
  private static final int LONG_TIMEOUT_SECONDS = 60;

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

  static List<String> postgresConfiguration(ReplicationMode mode) {
    return mode.isManaged()
        // Room for the sessions that clients abandon while commits wait.
        ? List.of("max_connections = 300")
        // The clients choose, commit by commit, so every fault meets both kinds of replication.
        : List.of(
            "synchronous_standby_names = 'ANY 1 (walreceiver)'", "synchronous_commit = local");
  }

  void start(ReplicationMode mode, Lab lab, List<Site> sites, BackgroundThreads threads) {
    boolean managed = mode.isManaged();
    String waiting = managed ? "" : "&options=-c%20synchronous_commit=on";
    for (Site server : sites) {
      Flow ordinary = new Flow(server.name(), managed);
      Flow synchronous = new Flow(server.name(), true);
      for (Site site : sites) {
        String url = lab.jdbcUrl(site, server);
        List<Client> clients =
            site == server
                ? List.of(
                    new Client(
                        site,
                        ordinary,
                        url,
                        managed ? LONG_TIMEOUT_SECONDS : SHORT_TIMEOUT_SECONDS),
                    new Client(site, synchronous, url + waiting, SYNCHRONOUS_TIMEOUT_SECONDS))
                : List.of(new Client(site, ordinary, url, SHORT_TIMEOUT_SECONDS));
        clients.forEach(client -> threads.repeat("writer", BETWEEN_WRITES, client::write));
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

    Client(Site site, Flow flow, String url, int timeoutSeconds) {
      this.site = site.name();
      this.flow = flow;
      this.url = url + "&socketTimeout=" + timeoutSeconds;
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
