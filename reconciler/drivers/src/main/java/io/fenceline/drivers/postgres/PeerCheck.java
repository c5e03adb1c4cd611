package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_REWIND;
import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_STREAM;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Upstream;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Finds what would keep this server from following the peer in {@link Call#upstream}, whatever
 * their roles are now. It logs in as a return to standby would, and changes nothing on either side.
 * It throws if this server does not answer. A peer that does not answer is a problem.
 */
final class PeerCheck {
  private static final List<String> PEER_SETTINGS =
      Stream.concat(ConfiguredSettings.STANDBY_LIMITS.stream(), Stream.of("max_replication_slots"))
          .toList();

  private final PostgresInstance instance;
  private final Call call;
  private final Deadline deadline;
  private final String peer;
  private final boolean isStandby;
  private final ConfiguredSettings own;

  PeerCheck(PostgresInstance instance, Call call) {
    Upstream upstream = Objects.requireNonNull(call.upstream());
    this.instance = instance;
    this.call = call;
    this.deadline = call.deadline();
    this.peer = upstream.site();
    this.isStandby = instance.server().state(deadline).inRecovery();
    this.own = ConfiguredSettings.read(instance.server(), deadline);
  }

  /** Why it could not stream from the peer, and replay what it receives. */
  List<WorkloadProblem> streaming() {
    String systemId =
        instance.server().value("select system_identifier from pg_control_system()", deadline);
    String user = "the replication role";
    try {
      Conninfo existing = Conninfo.parse(instance.server().primaryConninfo(deadline));
      if (existing.values().isEmpty() && !ReplicationLink.knowsAddress(instance, call)) {
        return List.of(
            cannotStream(
                "it has no primary_conninfo, and the plan gives no address for " + peer,
                "set with.host on " + peer + "'s target"));
      }
      Conninfo link = ReplicationLink.of(instance, existing, call).conninfo();
      user = link.get("user").orElse(user);
      UpstreamServer server = UpstreamServer.of(instance, link, deadline).unpooled();
      // One login for everything, since the peer may have only one WAL sender free.
      List<String> answers =
          server
              .replication()
              .query(
                  deadline,
                  Stream.concat(
                          PEER_SETTINGS.stream().map(name -> "SHOW " + name),
                          Stream.of("IDENTIFY_SYSTEM"))
                      .toArray(String[]::new));
      ToLongFunction<String> theirs =
          name -> Long.parseLong(answers.get(PEER_SETTINGS.indexOf(name)));
      if (!answers.get(PEER_SETTINGS.size()).equals(systemId)) {
        return List.of(
            cannotStream(
                "the server at " + server.address() + " is of another cluster",
                "correct with.host and with.port on " + peer + "'s target"));
      }
      List<WorkloadProblem> problems = new ArrayList<>(lowLimits(theirs));
      noFreeSlot(server, theirs.applyAsLong("max_replication_slots")).ifPresent(problems::add);
      return problems;
    } catch (DeviceException e) {
      return List.of(cannotStream(DeviceText.messageOf(e), fixForLogin(e, "replication", user)));
    }
  }

  /** Why the peer could not serve pg_rewind. Ask only if {@link #streaming} can log in. */
  List<WorkloadProblem> rewinding() {
    List<WorkloadProblem> problems = new ArrayList<>();
    String user = instance.server().superuser(deadline);
    try {
      Conninfo link = ReplicationLink.current(instance, call).conninfo();
      List<String> answers =
          UpstreamServer.of(instance, link, deadline)
              .superuser()
              .unpooled()
              .query(deadline, "show full_page_writes", "show is_superuser");
      if (answers.get(0).equals("off")) {
        problems.add(
            new WorkloadProblem(
                CANNOT_REWIND,
                "pg_rewind needs full_page_writes, which is off at " + peer,
                "set full_page_writes = on at " + peer + ", and reload"));
      }
      if (answers.get(1).equals("off")) {
        problems.add(
            new WorkloadProblem(
                CANNOT_REWIND, user + " is not a superuser", "name a superuser in with.user"));
      }
    } catch (DeviceException e) {
      problems.add(
          new WorkloadProblem(
              CANNOT_REWIND,
              "pg_rewind must log in as the superuser: " + DeviceText.messageOf(e),
              fixForLogin(e, instance.settings().database(), user)));
    }
    return problems;
  }

  /** A primary restarts on its way to becoming a standby, and a standby does not. */
  private List<WorkloadProblem> lowLimits(ToLongFunction<String> theirs) {
    List<WorkloadProblem> problems = new ArrayList<>();
    for (String name : ConfiguredSettings.STANDBY_LIMITS) {
      long needed = theirs.applyAsLong(name);
      long now = Long.parseLong(own.now(name));
      // The driver starts a former primary with no lower a limit than it had.
      long value = isStandby ? now : Math.max(now, own.numberAfterRestart(name));
      if (value < needed) {
        problems.add(
            cannotStream(
                "its %s of %d is lower than %s's %s, so its replay would stop"
                    .formatted(name, value, peer, needed),
                "set %s = %s at %s".formatted(name, needed, call.site())
                    + (isStandby
                        ? ", and run: fenceline restart %s --site %s"
                            .formatted(call.plan(), call.site())
                        : "")));
      }
    }
    return problems;
  }

  /** Only SQL can count the peer's slots, so a peer that refuses the superuser shows less. */
  private Optional<WorkloadProblem> noFreeSlot(UpstreamServer server, long max) {
    String slot = own.afterRestart("primary_slot_name");
    if (!slot.matches("[a-z0-9_]+")) {
      return Optional.empty();
    }
    String others = "select count(*) from pg_replication_slots where slot_name <> '" + slot + "'";
    long used =
        server
            .unlessRefused(() -> Long.parseLong(server.superuser().query(deadline, others).get(0)))
            .orElse(0L);
    return used < max
        ? Optional.empty()
        : Optional.of(
            cannotStream(
                "%s has no room for the replication slot %s".formatted(peer, slot),
                "drop a slot that is not used at %s, or raise its max_replication_slots"
                    .formatted(peer)));
  }

  /**
   * The message decides only which advice is given. It may be translated, so this looks mostly for
   * names that never are.
   */
  private String fixForLogin(DeviceException error, String database, String user) {
    String message = DeviceText.messageOf(error);
    if (!(error instanceof ConfigurationException)) {
      return error instanceof NoAnswerException
          ? "check that the server at %s runs, and then its listen_addresses, the firewall, and with.host on its target"
              .formatted(peer)
          : "check that %s's server is up and has hot_standby on".formatted(peer);
    }
    if (message.contains("max_wal_senders")) {
      return "raise max_wal_senders at every site, on the standbys first";
    }
    // After a wrong password over TLS, libpq tries again without TLS, and reports both refusals.
    if (message.contains("pg_hba.conf") && !message.contains("password authentication")) {
      return "add to %s's pg_hba.conf, and reload: host %s %s ADDRESS-OF-%s/32 scram-sha-256"
          .formatted(peer, database, user, call.site());
    }
    if (Stream.of("certificate", "sslmode").anyMatch(message::contains)) {
      return "correct the TLS options in primary_conninfo at %s, or %s's certificate"
          .formatted(call.site(), peer);
    }
    return "set %s on %s's target, or put %s's password in the .pgpass of the server's user there"
        .formatted(
            database.equals("replication")
                ? "with.replication_user and with.replication_password"
                : "with.password",
            call.site(),
            user);
  }

  private static WorkloadProblem cannotStream(String cause, String fix) {
    return new WorkloadProblem(CANNOT_STREAM, cause, fix);
  }
}
