package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The server that a standby follows: the owner's or, in a catch-up, the fenced site's. Following it
 * needs only the replication login. A rewind also needs the superuser, whose name and password are
 * the same on every server of a cluster.
 */
record UpstreamServer(Psql replication, Psql superuser) {
  private static final String CONNECT_SECONDS = "5";

  static UpstreamServer of(PostgresInstance instance, Conninfo link, Deadline deadline) {
    Conninfo base =
        link.with("connect_timeout", CONNECT_SECONDS)
            .without("replication", "target_session_attrs");
    String user = instance.server().superuser(deadline);
    Conninfo admin =
        (base.get("user").equals(Optional.of(user)) ? base : withoutLogin(base))
            .with("user", user)
            .with("password", instance.server().password())
            .with("dbname", instance.settings().database());
    // A WAL receiver looks up its password under the database name "replication".
    Conninfo streaming = base.with("replication", "true").with("dbname", "replication");
    Optional<PsqlPool> pool = Optional.of(instance.server().pool());
    return new UpstreamServer(
        new Psql(instance.programs(), streaming, pool), new Psql(instance.programs(), admin, pool));
  }

  /** The driver's password file holds only the replication role, and would hide ~/.pgpass. */
  private static Conninfo withoutLogin(Conninfo link) {
    return link.get("passfile").filter(file -> file.endsWith(ReplicationLink.PASSFILE)).isPresent()
        ? link.without("password", "passfile")
        : link.without("password");
  }

  /** A copy that logs in for each query, to find out whether a login works now. */
  UpstreamServer unpooled() {
    return new UpstreamServer(replication.unpooled(), superuser.unpooled());
  }

  /** Throws if the server does not answer. */
  boolean admitsReplication(Deadline deadline) {
    return unlessRefused(() -> replication.unpooled().query(deadline, "IDENTIFY_SYSTEM"))
        .isPresent();
  }

  /**
   * Runs pg_basebackup or pg_receivewal, which set the connection's replication mode themselves.
   */
  Subprocess.Result runReplicationClient(
      String program, List<String> arguments, Deadline deadline) {
    // The program may need the WAL sender that the open connection has.
    replication.disconnect();
    Conninfo server = replication.server().without("replication");
    return replication
        .programs()
        .client(program, "--dbname", server, arguments, deadline)
        .run(deadline);
  }

  String address() {
    return replication.server().address();
  }

  /** Throws if the server is a standby, since that may lack some of the owner's WAL. */
  WalHistory primaryHistory(Deadline deadline) {
    if (!replication.query(deadline, "SHOW in_hot_standby").get(0).equals("off")) {
      throw new DeviceException(
          "the server at "
              + address()
              + " is not a primary; if that is not the owner's address, set with.host on each site's target");
    }
    return historyInAnyRole(deadline);
  }

  /** Its history, up to the WAL that it has flushed. */
  WalHistory historyInAnyRole(Deadline deadline) {
    List<String> system = replication.query(deadline, "IDENTIFY_SYSTEM");
    long timeline = Long.parseLong(system.get(1));
    String file =
        timeline == 1 ? "" : replication.query(deadline, "TIMELINE_HISTORY " + timeline).get(1);
    return WalHistory.of(system.get(0), file, timeline, Lsn.parse(system.get(2)));
  }

  /**
   * Empty if the server refuses the login or the statement. If it does not answer, this still
   * throws.
   */
  <T> Optional<T> unlessRefused(Supplier<T> question) {
    try {
      return Optional.of(question.get());
    } catch (NoAnswerException e) {
      throw e;
    } catch (ConfigurationException refused) {
      return Optional.empty();
    }
  }

  /** Whether it is known to have recycled the WAL at a position. */
  boolean hasRecycled(Lsn position, long segmentBytes, Deadline deadline) {
    return unlessRefused(
            () ->
                superuser
                    .query(
                        deadline,
                        "select min(substr(name, 9) collate \"C\") from pg_ls_waldir() where name ~ '^[0-9A-F]{24}$'")
                    .get(0))
        .filter(oldest -> oldest.compareTo(position.segmentName(segmentBytes)) > 0)
        .isPresent();
  }

  /**
   * Makes a checkpoint only if there is none on the current timeline. Without one, pg_rewind would
   * not see that the timelines differ. A needless one could recycle WAL that the rewound server has
   * yet to fetch.
   */
  void ensureCheckpointOn(long timeline, Deadline deadline) {
    if (Long.parseLong(
            superuser.query(deadline, "select timeline_id from pg_control_checkpoint()").get(0))
        != timeline) {
      superuser.query(deadline, "checkpoint");
    }
  }

  /** Creates the standby's replication slot. Slots are not replicated, so a new owner lacks it. */
  void ensureSlot(String name, Deadline deadline) {
    if (name.matches("[a-z0-9_]+")) {
      // It is refused when the slot exists. Any other refusal shows as a failure to stream.
      unlessRefused(
          () ->
              replication.query(
                  deadline, "CREATE_REPLICATION_SLOT \"" + name + "\" PHYSICAL RESERVE_WAL"));
    }
  }
}
