package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The owner's server, seen from a standby. Following it takes only the right to replicate; a rewind
 * also takes a superuser, whose name and password are the same throughout a cluster.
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
    return replication.history(Optional.empty(), deadline);
  }

  /** Empty when the owner does not let the superuser in from here. Silence is still an error. */
  <T> Optional<T> ifAdmitted(Supplier<T> question) {
    try {
      return Optional.of(question.get());
    } catch (NoAnswerException e) {
      throw e;
    } catch (DeviceException refused) {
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
