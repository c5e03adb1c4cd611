package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lists what a primary has and its standby in {@link Call#upstream} lacks, however well it streams:
 * the content of unlogged relations, and logical replication slots. What cannot be examined in time
 * is listed as such.
 */
final class UnreplicatedData {
  private static final int MAX_NAMES = 5;
  private static final Duration TIME_LIMIT = Duration.ofSeconds(3);

  /**
   * A user's database may define functions that shadow PostgreSQL's, so the search path is emptied.
   * A sequence that belongs to a table is covered by naming the table.
   */
  private static final String UNLOGGED =
      """
      set search_path = ''; select count(*) over (), format('%I.%s', current_database(), oid::regclass)
      from pg_class where relpersistence = 'u' and (relkind = 'r' or relkind = 'S' and not exists (
        select from pg_depend join pg_class owner on owner.oid = refobjid and owner.relpersistence = 'u'
        where classid = 'pg_class'::regclass and objid = pg_class.oid and deptype in ('a', 'i')))
      order by relpages desc, 2 limit\s"""
          + MAX_NAMES;

  private final PostgresInstance instance;
  private final Call call;
  private final Psql psql;

  UnreplicatedData(PostgresInstance instance, Call call) {
    this.instance = instance;
    this.call = call;
    this.psql = instance.server().psql(call.deadline());
  }

  List<String> list() {
    return Stream.concat(unlogged().stream(), logicalSlots().stream()).toList();
  }

  private List<String> unlogged() {
    List<List<String>> databases =
        psql.rows(call.deadline(), "select oid, datname from pg_database order by datname");
    Deadline limit = Deadlines.cappedAt(Deadlines.share(call.deadline(), 2), TIME_LIMIT);
    List<Path> tablespaces = tablespaceDirectories();
    List<String> names = new ArrayList<>();
    List<String> unread = new ArrayList<>();
    long count = 0;
    for (List<String> database : databases) {
      String name = database.get(1);
      try {
        if (limit.expired()) {
          unread.add(name);
        } else if (tablespaces.stream()
            .anyMatch(tablespace -> hasInitFork(tablespace.resolve(database.get(0))))) {
          List<List<String>> rows = psql.inDatabase(name).rows(limit, UNLOGGED);
          count += rows.isEmpty() ? 0 : Long.parseLong(rows.get(0).get(0));
          rows.forEach(row -> names.add(row.get(1)));
        }
      } catch (DeviceException refusedOrTooSlow) {
        unread.add(name);
      }
    }
    List<String> items = new ArrayList<>();
    if (count > 0) {
      items.add(
          "the content of "
              + counted(
                  count, "unlogged table or sequence", "unlogged tables or sequences", names));
    }
    if (!unread.isEmpty()) {
      items.add(
          "any unlogged tables in %s, which could not be examined"
              .formatted(counted(unread.size(), "database", "databases", unread)));
    }
    return items;
  }

  /** The directories that have a subdirectory for each database. */
  private List<Path> tablespaceDirectories() {
    DataDirectory directory = instance.directory();
    String version =
        psql.query(call.deadline(), "select catalog_version_no from pg_control_system()").get(0);
    String subdirectory = "PG_" + directory.version() + "_" + version;
    return Stream.concat(
            Stream.of("base"),
            directory.list("pg_tblspc").stream()
                .map(oid -> "pg_tblspc/" + oid + "/" + subdirectory))
        .map(directory.path()::resolve)
        .toList();
  }

  /** Every unlogged relation has such a file. Looking for one saves a login for most databases. */
  private static boolean hasInitFork(Path database) {
    try (DirectoryStream<Path> forks = Files.newDirectoryStream(database, "*_init")) {
      return forks.iterator().hasNext();
    } catch (NoSuchFileException notInThisTablespace) {
      return false;
    } catch (IOException | DirectoryIteratorException unknown) {
      return true;
    }
  }

  private List<String> logicalSlots() {
    List<String> slots = new ArrayList<>(slots(psql, "true", call.deadline()));
    boolean synchronizes = FailoverSlots.existIn(instance);
    List<String> failover =
        synchronizes && !slots.isEmpty() ? slots(psql, "failover", call.deadline()) : List.of();
    List<String> items = new ArrayList<>();
    if (!failover.isEmpty()) {
      slots.removeAll(failover);
      try {
        List<String> waiting = new ArrayList<>(failover);
        waiting.removeAll(synchronizedAtDestination());
        if (!waiting.isEmpty()) {
          items.add(
              counted(waiting.size(), "failover slot", "failover slots", waiting)
                  + ", unless synchronized in time; a switchover waits for that, and it needs a consumer that is reading");
        }
      } catch (DeviceException unknown) {
        items.add(
            "possibly %s: the destination could not be asked whether it is synchronized"
                .formatted(counted(failover.size(), "failover slot", "failover slots", failover)));
      }
    }
    if (!slots.isEmpty()) {
      items.add(
          counted(slots.size(), "logical replication slot", "logical replication slots", slots));
    }
    return items;
  }

  private List<String> synchronizedAtDestination() {
    Deadline limit = Deadlines.cappedAt(Deadlines.share(call.deadline(), 2), TIME_LIMIT);
    return FailoverSlots.synchronizedAt(instance, call, limit);
  }

  private static List<String> slots(Psql server, String condition, Deadline deadline) {
    String query =
        "select slot_name from pg_replication_slots where slot_type = 'logical' and not temporary and %s order by 1";
    return server.rows(deadline, query.formatted(condition)).stream()
        .map(row -> row.get(0))
        .toList();
  }

  /** Such as "7 databases (a, b, c, d, e, ...)". */
  private static String counted(long count, String singular, String plural, List<String> names) {
    List<String> shown = names.subList(0, Math.min(MAX_NAMES, names.size()));
    return "%d %s (%s%s)"
        .formatted(
            count,
            count == 1 ? singular : plural,
            String.join(", ", shown),
            count > shown.size() ? ", ..." : "");
  }
}
