package io.fenceline.drivers.postgres;

import io.fenceline.driver.CommitState;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Readiness;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One reading of a primary's synchronous replication. Positions are byte offsets in the WAL.
 *
 * @param written how far the WAL is flushed, which a commit waits for before any standby
 * @param level the {@code synchronous_commit} of a session that does not set its own
 * @param waiting whether some commit is waiting for a standby
 * @param managed Fenceline's setting, if that is the one in force
 */
record CommitReading(
    long written,
    String names,
    String level,
    boolean waiting,
    Optional<CommitSetting> managed,
    boolean marked,
    List<Sender> senders) {
  /** The other levels acknowledge a commit that is not yet on a standby's disk. */
  private static final Set<String> DURABLE_LEVELS = Set.of("on", "remote_apply");

  /**
   * One row for each WAL sender, or one without a sender. The node's own role may have a lower
   * synchronous_commit, which says nothing about the applications.
   */
  private static final String QUERY =
      """
      select current_setting('data_directory'),
        case when not pg_is_in_recovery() then pg_current_wal_flush_lsn() - '0/0' end,
        current_setting('synchronous_standby_names'), current_setting('%s', true),
        case when current_setting('synchronous_commit') = 'on' then 'on'
          else (select case when source in ('user', 'database user') then 'on' else setting end
            from pg_settings where name = 'synchronous_commit') end,
        case when current_setting('synchronous_commit') = 'on' then false
          else exists (select from pg_stat_activity where wait_event = 'SyncRep') end,
        pid, application_name, client_addr, state = 'streaming', sync_state,
        flush_lsn - '0/0', replay_lsn - '0/0'
      from (select) one left join pg_stat_replication on flush_lsn is not null
      order by backend_start"""
          .formatted(CommitSetting.MARKER);

  /**
   * @param streaming false while it catches up, when no commit counts on it
   * @param syncState PostgreSQL's {@code sync_state}
   */
  record Sender(
      long pid,
      String name,
      String address,
      boolean streaming,
      String syncState,
      long flushed,
      long replayed) {}

  /** Throws unless this directory's server runs as a primary. */
  static CommitReading read(PostgresInstance instance, Deadline deadline) {
    if (!instance.server().isOpen()) {
      throw new DeviceException("PostgreSQL is not accepting connections");
    }
    List<List<String>> rows =
        instance.server().psql(deadline).unlessJustRefused().rows(deadline, QUERY);
    List<String> server = rows.get(0);
    if (!instance.directory().isAt(Path.of(server.get(0))) || server.get(1).isEmpty()) {
      throw new DeviceException(instance.directory().path() + " is not running as a primary");
    }
    String names = server.get(2);
    Optional<CommitSetting> marker = CommitSetting.ofMarker(server.get(3));
    return new CommitReading(
        Long.parseLong(server.get(1)),
        names,
        server.get(4),
        server.get(5).equals("t"),
        marker.filter(setting -> setting.names().equals(names)),
        marker.isPresent(),
        rows.stream().filter(row -> !row.get(6).isEmpty()).map(CommitReading::sender).toList());
  }

  private static Sender sender(List<String> row) {
    return new Sender(
        Long.parseLong(row.get(6)),
        row.get(7),
        row.get(8),
        row.get(9).equals("t"),
        row.get(10),
        Long.parseLong(row.get(11)),
        row.get(12).isEmpty() ? 0 : Long.parseLong(row.get(12)));
  }

  /** The senders that have a site's name, oldest first. PostgreSQL ignores its case. */
  List<Sender> sendersOf(String site) {
    return senders.stream()
        .filter(sender -> sender.name().equalsIgnoreCase(StandbyName.of(site)))
        .toList();
  }

  /** Why commits may be acknowledged without the sites that Fenceline's setting names. */
  Optional<String> whyUnreliable() {
    Set<String> sites = managed.map(CommitSetting::sites).orElse(Set.of());
    if (!sites.isEmpty() && !DURABLE_LEVELS.contains(level)) {
      return Optional.of(
          "synchronous_commit is %s, so commits do not wait for a standby's disk: set it to on"
              .formatted(level));
    }
    return sites.stream()
        .filter(site -> sendersOf(site).size() > 1)
        .findFirst()
        .map(
            site ->
                "more than one client streams as %s, and any of them could confirm a commit for %s: if one is a copy of %2$s, change the application_name in its primary_conninfo"
                    .formatted(StandbyName.of(site), site));
  }

  CommitState toState(Collection<String> sites) {
    Map<String, Long> confirmed = new TreeMap<>();
    for (String site : sites) {
      List<Sender> own = sendersOf(site);
      if (own.size() == 1 && own.get(0).streaming()) {
        confirmed.put(site, own.get(0).flushed());
      }
    }
    int needed =
        SynchronousStandbyNames.quorum(names, "").map(Readiness.CommitQuorum::size).orElse(0);
    List<Sender> eligible =
        senders.stream()
            .filter(sender -> sender.streaming() && !sender.syncState().equals("async"))
            .toList();
    boolean waits = waiting || !Set.of("off", "local").contains(level);
    return new CommitState(
        written,
        waits && needed > 0 ? released(eligible, needed) : Long.valueOf(written),
        confirmed,
        waitsFor(),
        waits ? needed : 0,
        eligible.size());
  }

  /** A marker beside someone else's names is still Fenceline's to correct or to remove. */
  private @Nullable Set<String> waitsFor() {
    if (!marked) {
      return null;
    }
    return managed
        .filter(setting -> whyUnreliable().isEmpty())
        .map(CommitSetting::sites)
        .orElse(Set.of());
  }

  /** An idle standby reports its replay only now and then, so that counts only while one waits. */
  private @Nullable Long released(List<Sender> eligible, int needed) {
    boolean byReplay = waiting && level.equals("remote_apply");
    return eligible.stream()
        .filter(sender -> !sender.syncState().equals("potential"))
        .map(sender -> byReplay ? sender.replayed() : sender.flushed())
        .sorted(Comparator.reverseOrder())
        .skip(needed - 1L)
        .findFirst()
        .orElse(null);
  }
}
