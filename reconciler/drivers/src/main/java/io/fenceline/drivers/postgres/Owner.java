package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The owner's server, or in a catch-up the one that has the WAL, seen from a standby. Following it
 * takes only the right to replicate; a rewind also takes a superuser, whose name and password are
 * the same throughout a cluster.
 */
record Owner(Psql replication, Psql superuser) {
  private static final String CONNECT_SECONDS = "5";

  static Owner of(Instance instance, Conninfo link, Deadline deadline) {
    Conninfo base =
        link.with("connect_timeout", CONNECT_SECONDS)
            .without("replication", "target_session_attrs");
    String user = instance.server().superuser(deadline);
    Conninfo admin =
        (base.get("user").equals(Optional.of(user)) ? base : base.without("password"))
            .with("user", user)
            .with("password", instance.server().password())
            .with("dbname", instance.settings().database());
    return new Owner(
        new Psql(instance.programs(), base.with("replication", "true")),
        new Psql(instance.programs(), admin));
  }

  String address() {
    return replication.server().address();
  }

  /** Refuses a standby: nothing measured against one says what the owner has. */
  History history(Deadline deadline) {
    if (!replication.ask(deadline, "SHOW in_hot_standby").get(0).equals("off")) {
      throw new DeviceException(
          "the server at "
              + address()
              + " is not a primary; if that is not the owner's address, set with.host on each site's target");
    }
    return historyInAnyRole(deadline);
  }

  /** As far as it has flushed. */
  History historyInAnyRole(Deadline deadline) {
    List<String> system = replication.ask(deadline, "IDENTIFY_SYSTEM");
    long timeline = Long.parseLong(system.get(1));
    String file =
        timeline == 1 ? "" : replication.ask(deadline, "TIMELINE_HISTORY " + timeline).get(1);
    return History.of(system.get(0), file, timeline, Lsn.parse(system.get(2)));
  }

  /** The same, with the replication connection kept in a session. */
  Owner through(PsqlSession session) {
    // A partition would otherwise leave the owner a WAL sender that waits for hours.
    String options =
        replication.server().get("options").orElse("") + " -c idle_session_timeout=20s";
    return new Owner(
        new Psql(
            replication.programs(),
            replication.server().with("options", options),
            Optional.of(session)),
        superuser);
  }

  /** Empty when the owner does not let the superuser in from here. Silence is still an error. */
  <T> Optional<T> ifAdmitted(Supplier<T> question) {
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
    return ifAdmitted(
            () ->
                superuser
                    .ask(
                        deadline,
                        "select min(substr(name, 9) collate \"C\") from pg_ls_waldir() where name ~ '^[0-9A-F]{24}$'")
                    .get(0))
        .filter(oldest -> oldest.compareTo(position.segment(segmentBytes)) > 0)
        .isPresent();
  }

  /**
   * Until a promoted server has made a checkpoint, pg_rewind sees no fork. A needless one would
   * recycle WAL that the rewound server has yet to fetch.
   */
  void checkpointOn(long timeline, Deadline deadline) {
    if (Long.parseLong(
            superuser.ask(deadline, "select timeline_id from pg_control_checkpoint()").get(0))
        != timeline) {
      superuser.ask(deadline, "checkpoint");
    }
  }

  /** Slots are not replicated, so a new owner lacks the one that this standby asks for. */
  void provideSlot(String name, Deadline deadline) {
    if (name.matches("[a-z0-9_]+")) {
      // It is refused when the slot exists. Any other refusal shows as a failure to stream.
      ifAdmitted(
          () ->
              replication.ask(
                  deadline, "CREATE_REPLICATION_SLOT \"" + name + "\" PHYSICAL RESERVE_WAL"));
    }
  }
}
