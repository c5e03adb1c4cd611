package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.postgres.LocalSlots.Failover;
import io.fenceline.drivers.postgres.LocalSlots.Physical;
import io.fenceline.drivers.postgres.SlotRecord.Claim;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Arranges what PostgreSQL 17 and later need to carry logical slots with {@code failover = true} to
 * the next owner. While the owner has such a slot, it lists its standbys in {@code
 * synchronized_standby_slots}, so that no consumer gets ahead of them. A standby that finds itself
 * in that list turns slot synchronization on.
 */
final class FailoverSlots {
  /** How long consumers wait for an absent standby, and how long a problem goes unreported. */
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private static final String LIST = "synchronized_standby_slots";
  private static final Duration OWNER_TIMEOUT = Duration.ofSeconds(3);

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final LocalServer server;
  private final Duration patience;

  /** For each problem that exists now, when it will have lasted too long. */
  private final Map<String, Deadline> problemsDue = new HashMap<>();

  private long generation;
  private Deadline nextLookAtOwner = Deadline.after(Duration.ZERO);

  FailoverSlots(PostgresInstance instance, Duration patience) {
    this.instance = instance;
    this.directory = instance.directory();
    this.server = instance.server();
    this.patience = patience;
  }

  static boolean existIn(PostgresInstance instance) {
    return Integer.parseInt(instance.directory().version()) >= 17;
  }

  /** The failover slots of {@link Call#upstream}. Either login will do. */
  static List<Failover> atUpstream(PostgresInstance instance, Call call, Deadline deadline) {
    Conninfo link = ReplicationLink.current(instance, call.withDeadline(deadline)).conninfo();
    UpstreamServer peer = UpstreamServer.of(instance, link, deadline);
    Psql likeSyncWorker =
        new Psql(
            instance.programs(),
            peer.replication()
                .server()
                .without("replication")
                .with("dbname", database(instance, link)));
    return peer.unlessRefused(() -> LocalSlots.failoverSlots(peer.superuser(), deadline))
        .orElseGet(() -> LocalSlots.failoverSlots(likeSyncWorker, deadline));
  }

  /** The names of those that the standby in {@link Call#upstream} would have as the owner. */
  static List<String> synchronizedAt(PostgresInstance instance, Call call, Deadline deadline) {
    return atUpstream(instance, call, deadline).stream()
        .filter(slot -> slot.synced() && slot.usable())
        .map(Failover::name)
        .toList();
  }

  /**
   * Waits for a primary's failover slots to be synchronized at {@link Call#upstream}, and returns
   * those that are still not.
   *
   * @param query gives the deadline for each question
   */
  static List<String> awaitSynchronized(
      PostgresInstance instance, Call call, Deadline limit, Supplier<Deadline> query) {
    if (!existIn(instance)) {
      return List.of();
    }
    return Deadlines.pollFor(
        limit, Duration.ofMillis(500), () -> hurry(instance, call, query.get()), List::isEmpty);
  }

  private static List<String> hurry(PostgresInstance instance, Call call, Deadline deadline) {
    List<String> waiting =
        LocalSlots.failoverSlots(instance.server().psql(deadline), deadline).stream()
            .filter(Failover::usable)
            .map(Failover::name)
            .collect(Collectors.toCollection(ArrayList::new));
    try {
      if (!waiting.isEmpty()) {
        waiting.removeAll(synchronizedAt(instance, call, deadline));
      }
      if (!waiting.isEmpty()) {
        // A first copy is ready once the consumer has passed a later record of this kind.
        instance.server().value("select pg_log_standby_snapshot()", deadline);
        // A reload wakes the standby's sync worker, which otherwise sleeps for up to 30 s.
        Conninfo link = ReplicationLink.current(instance, call.withDeadline(deadline)).conninfo();
        UpstreamServer.of(instance, link, deadline)
            .superuser()
            .query(deadline, "select pg_reload_conf()");
      }
    } catch (DeviceException notKnown) {
      // They count as not synchronized.
    }
    return waiting;
  }

  /** Keeps consumers from getting ahead of the other sites from the new owner's first moment. */
  void beforePromotion(LocalSlots local, SlotRecord record, Set<String> slots, Deadline deadline) {
    if (!local.failover().isEmpty()) {
      list(listed(deadline), SlotRecord.slotsOf(record.claims()), slots, Runnable::run, deadline);
    }
  }

  /**
   * Returns the problems.
   *
   * @param known every slot that is or was the plan's
   * @param changeFiles runs a change to the configuration, unless the call has been overtaken
   */
  List<String> onOwner(
      Call call,
      ReplicationGroup group,
      LocalSlots local,
      List<Claim> claims,
      Set<String> known,
      Consumer<Runnable> changeFiles) {
    if (!existIn(instance)) {
      return List.of();
    }
    Set<String> before = listed(call.deadline());
    Set<String> streaming = new TreeSet<>();
    Map<String, String> absent = new HashMap<>();
    for (Upstream peer : local.failover().isEmpty() ? List.<Upstream>of() : group.peers()) {
      String slot =
          claims.stream()
              .filter(claim -> claim.site().equals(peer.site()))
              .map(Claim::slot)
              .findFirst()
              .orElse("");
      if (Optional.ofNullable(local.physical().get(slot))
          .filter(Physical::isStreaming)
          .isPresent()) {
        streaming.add(slot);
      } else {
        absent.put(peer.site(), slot);
      }
    }
    Set<String> givenUp = lasting(call, absent.keySet());
    // A site that commits wait for may be promoted without consent, so consumers wait for it too.
    givenUp.removeIf(
        site ->
            group.required() != null
                && group.required().contains(site)
                && before.contains(absent.get(site)));
    Set<String> wanted = new TreeSet<>(streaming);
    absent.forEach(
        (site, slot) -> {
          if (before.contains(slot) && !givenUp.contains(site)) {
            wanted.add(slot);
          }
        });
    list(before, known, wanted, changeFiles, call.deadline());
    return givenUp.stream()
        .map(
            site ->
                "%1$s is not known to stream through a slot, so the consumers of failover slots do not wait for it. If %1$s is promoted before it has caught up, they may miss changes, or have seen some that are lost"
                    .formatted(site))
        .toList();
  }

  /**
   * Whether the owner has made this slot, as it does for each standby once it has failover slots.
   */
  boolean isOffered(String slot, UpstreamServer owner, Deadline deadline) {
    return existIn(instance)
        && askOwner(owner, "READ_REPLICATION_SLOT " + slot, deadline).equals("physical");
  }

  /** As {@link #onOwner}. */
  List<String> onStandby(
      Call call, LocalSlots local, Set<String> known, Consumer<Runnable> changeFiles) {
    Deadline deadline = call.deadline();
    if (!existIn(instance)) {
      return List.of();
    }
    list(listed(deadline), known, Set.of(), changeFiles, deadline);
    if (local.state().receiver().isEmpty()) {
      return List.of();
    }
    List<String> problems = new ArrayList<>();
    List<String> former =
        local.failover().stream().filter(slot -> !slot.synced()).map(Failover::name).toList();
    if (!former.isEmpty()) {
      dropFormer(call, local, former);
      problems.add(
          "the owner does not have the failover slots %s, which are left here and hold WAL: read their last changes here, and drop them"
              .formatted(String.join(", ", former)));
    }
    Conninfo link = ReplicationLink.current(instance, call).conninfo();
    if (!local.ownSlot().isEmpty()
        && names(askOwner(UpstreamServer.of(instance, link, deadline), "SHOW " + LIST, deadline))
            .contains(local.ownSlot())) {
      if (!server.setting("wal_level", deadline).equals("logical")) {
        problems.add(
            "a failover to this site would lose the owner's failover slots: set wal_level = logical here, and run: fenceline restart %s --site %s"
                .formatted(call.plan(), call.site()));
      } else {
        turnOnSynchronization(call, link, changeFiles);
        if (local.failover().isEmpty() || !local.failover().stream().allMatch(Failover::usable)) {
          problems.add(
              "a failover to this site would lose a failover slot that is not synchronized yet. Its consumer must be reading, and the owner must let the replication role log in to the database %s; this server's log has more"
                  .formatted(database(instance, link)));
        }
      }
    }
    return List.copyOf(lasting(call, Set.copyOf(problems)));
  }

  /**
   * PostgreSQL does not synchronize over a slot of the same name. One that the owner lacks is kept,
   * since it is the only way to the changes that its consumer has not read.
   */
  private void dropFormer(Call call, LocalSlots local, List<String> former) {
    if (generation == call.generation() && !nextLookAtOwner.expired()) {
      return;
    }
    atUpstream(instance, call, Deadlines.cappedAt(call.deadline(), OWNER_TIMEOUT)).stream()
        .map(Failover::name)
        .filter(former::contains)
        .forEach(slot -> local.dropFormerFailoverSlot(slot, call.deadline()));
    nextLookAtOwner = Deadline.after(patience.dividedBy(2));
  }

  private void turnOnSynchronization(Call call, Conninfo link, Consumer<Runnable> changeFiles) {
    Deadline deadline = call.deadline();
    List<String> off =
        Stream.of("hot_standby_feedback", "sync_replication_slots")
            .filter(name -> !server.setting(name, deadline).equals("on"))
            .toList();
    String database = database(instance, link);
    boolean lacksDatabase = !link.get("dbname").equals(Optional.of(database));
    if (lacksDatabase || !off.isEmpty()) {
      changeFiles.accept(
          () -> {
            if (lacksDatabase) {
              Conninfo saved = ReplicationLink.configured(instance, call).conninfo();
              new ReplicationLink(saved.with("dbname", database), true).save(directory);
            }
            off.forEach(name -> AutoConf.set(directory, name, "on"));
          });
      server.reload(deadline);
    }
  }

  /** The database that the sync worker logs in to. "replication" is only a placeholder. */
  private static String database(PostgresInstance instance, Conninfo link) {
    return link.get("dbname")
        .filter(name -> !name.isEmpty() && !name.equals("replication"))
        .orElse(instance.settings().database());
  }

  /** Empty if the owner cannot be asked, which the standby's readiness reports. */
  private static String askOwner(UpstreamServer owner, String command, Deadline deadline) {
    try {
      return owner
          .replication()
          .unlessJustRefused()
          .query(Deadlines.cappedAt(deadline, OWNER_TIMEOUT), command)
          .get(0);
    } catch (DeviceException silent) {
      return "";
    }
  }

  private Set<String> listed(Deadline deadline) {
    return names(server.setting(LIST, deadline));
  }

  private static Set<String> names(String list) {
    return Stream.of(list.toLowerCase(Locale.ROOT).split("[\\s,\"]+", -1))
        .filter(SlotRecord::isSlotName)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Of the plan's slots, lists only the wanted ones. Other people's stay in the list. */
  private void list(
      Set<String> before,
      Set<String> known,
      Set<String> wanted,
      Consumer<Runnable> changeFiles,
      Deadline deadline) {
    Set<String> after = new TreeSet<>(before);
    after.removeAll(known);
    after.addAll(wanted);
    if (!after.equals(before)) {
      changeFiles.accept(() -> AutoConf.set(directory, LIST, String.join(",", after)));
      server.reload(deadline);
    }
  }

  /** Notes the problems that exist now, and returns those that have lasted too long. */
  private Set<String> lasting(Call call, Set<String> problems) {
    if (generation != call.generation()) {
      generation = call.generation();
      problemsDue.clear();
    }
    problemsDue.keySet().retainAll(problems);
    return problems.stream()
        .filter(
            problem ->
                problemsDue.computeIfAbsent(problem, key -> Deadline.after(patience)).expired())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
