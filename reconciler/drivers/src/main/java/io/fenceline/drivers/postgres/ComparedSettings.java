package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The values that the doctor compares between sites: those whose change at a failover would affect
 * clients, durability or backups. Tuning, paths and addresses may differ. So that no cause is
 * reported twice, it leaves out what {@link PeerCheck} and {@link StartCheck} judge, such as
 * max_connections and hot_standby.
 */
final class ComparedSettings {
  private static final List<String> PLAIN =
      List.of(
          "wal_level",
          "ssl",
          "fsync",
          "synchronous_commit",
          "max_replication_slots",
          "max_logical_replication_workers",
          "track_commit_timestamp",
          "password_encryption",
          "default_transaction_isolation",
          "default_transaction_read_only",
          "standard_conforming_strings",
          "search_path",
          "DateStyle");

  /** An index on text is corrupt under a library that sorts differently. */
  private static final String COLLATIONS =
      """
      select coalesce(string_agg(distinct version, ', ' order by version), 'none') from (
        select %s version from pg_database d
        union select pg_collation_actual_version(oid) from pg_collation
          where oid in (select unnest(indcollation::oid[]) from pg_index) and collprovider <> 'd') used""";

  private static final String DATABASE_COLLATION = "pg_database_collation_actual_version(d.oid)";
  private static final String DATABASE_COLLATION_14 =
      "(select pg_collation_actual_version(oid) from pg_collation where collprovider = 'c'"
          + " and lower(replace(collcollate, '-', '')) = lower(replace(datcollate, '-', '')) limit 1)";

  /**
   * The rules themselves differ between sites for good reasons, such as their addresses. So this
   * asks only which applications' roles no rule lets in from another host.
   */
  private static final String ROLES_SHUT_OUT =
      """
      select coalesce(string_agg(rolname, ', ' order by rolname), 'none') from pg_roles r
      where rolcanlogin and not rolsuper and not rolreplication and not exists (
        select from pg_hba_file_rules h, unnest(h.user_name) u
        where h.type <> 'local' and h.auth_method <> 'reject' and h.database <> '{replication}'
          and h.address !~ '^(127[.]|::1$|localhost$|samehost$)'
          and (u in ('all', r.rolname) or u like '/%' or exists (select from pg_roles g
            where u = '+' || g.rolname and pg_has_role(r.oid, g.oid, 'member'))))
      having not exists (select from pg_hba_file_rules where error is not null and type is null)""";

  private ComparedSettings() {}

  static Map<String, String> read(
      PostgresInstance instance, ConfiguredSettings settings, Deadline deadline) {
    Map<String, String> values = new TreeMap<>();
    PLAIN.forEach(name -> values.put(name, settings.now(name)));
    values.put("PostgreSQL's version", settings.now("server_version").split(" ", -1)[0]);
    values.put("TimeZone", settings.now("TimeZone").replace("Etc/", ""));
    values.put("archiving", archiving(settings));
    // Each site names the others. Fenceline's own setting follows the owner.
    if (ConfigFiles.read(instance).value(CommitSetting.MARKER).isEmpty()) {
      values.put(
          CommitSetting.NAMES, settings.now(CommitSetting.NAMES).isEmpty() ? "empty" : "set");
    }
    String libraries =
        ConfiguredSettings.items(settings.now("shared_preload_libraries")).stream()
            .map(library -> library.replaceAll("^.*/|\\.so$", ""))
            .sorted()
            .collect(joining(", "));
    values.put("shared_preload_libraries", libraries.isEmpty() ? "empty" : libraries);
    boolean is14 = instance.directory().version().equals("14");
    String collations = COLLATIONS.formatted(is14 ? DATABASE_COLLATION_14 : DATABASE_COLLATION);
    values.put("the collation versions", instance.server().value(collations, deadline));
    try {
      String roles = instance.server().value(ROLES_SHUT_OUT, deadline);
      if (!roles.isEmpty()) {
        values.put("the roles that pg_hba.conf admits from no other host", roles);
      }
    } catch (ConfigurationException unreadableFile) {
      // StartCheck reports a pg_hba.conf that cannot be read.
    }
    return values;
  }

  /** The commands may differ, and "always" does the same as "on" once the server is the owner. */
  private static String archiving(ConfiguredSettings settings) {
    if (settings.now("archive_mode").equals("off")) {
      return "archive_mode off";
    }
    return settings.now("archive_command").isEmpty() && settings.now("archive_library").isEmpty()
        ? "no archive_command"
        : "on";
  }
}
