package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * A running server's settings as they are now, and as they would be after a restart. Settings that
 * may hold a secret read as "set" or as empty.
 */
final class ConfiguredSettings {
  /** A hot standby needs each of these to be at least as high as on its primary. */
  static final List<String> STANDBY_LIMITS =
      List.of(
          "max_connections",
          "max_worker_processes",
          "max_wal_senders",
          "max_prepared_transactions",
          "max_locks_per_transaction");

  /**
   * Reading pg_file_settings first also marks the changes that have not been reloaded as pending.
   * The command line and the server's own overrides outrank the files. The mark stays when a new
   * line is deleted again, so such a one is ignored.
   */
  private static final String QUERY =
      """
      select json_object_agg(name, json_build_object(
        'now', case when secret and now not in ('', '(disabled)') then 'set' when secret then '' else now end,
        'next', case when secret and next not in ('', '(disabled)') then 'set' when secret then '' else next end,
        'pending', pending))
      from (select s.name, s.setting now, s.name ~ '_command$|conninfo|passw|secret|[.]' secret,
          s.pending_restart and s.source not in ('command line', 'override')
            and (f.name is not null or s.source = 'configuration file') pending,
          case when s.source in ('command line', 'override') then s.setting
            else coalesce(f.setting, case when s.source = 'configuration file' then s.boot_val else s.setting end, '')
          end next
        from pg_settings s left join (select distinct on (lower(name)) lower(name) as name, setting
          from pg_file_settings order by lower(name), seqno desc) f on f.name = lower(s.name)) settings""";

  private static final Pattern LIST_ITEM = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,\\s][^,]*+");

  private final JsonNode settings;

  private ConfiguredSettings(JsonNode settings) {
    this.settings = settings;
  }

  static ConfiguredSettings read(LocalServer server, Deadline deadline) {
    List<String> answers =
        server.psql(deadline).query(deadline, "select count(*) from pg_file_settings", QUERY);
    return new ConfiguredSettings(
        DeviceJson.object(answers.get(1))
            .orElseThrow(() -> new DeviceException("cannot read the server's settings")));
  }

  /** Empty if this version has no such setting. */
  String now(String name) {
    return settings.path(name).path("now").asString("");
  }

  /** The value as the configuration spells it. */
  String afterRestart(String name) {
    return settings.path(name).path("next").asString("");
  }

  boolean isOnAfterRestart(String name) {
    return afterRestart(name).toLowerCase(Locale.ROOT).matches("on|1|t|tr|tru|true|y|ye|yes");
  }

  /** For a setting with no unit. A value that is no number counts as unchanged. */
  long numberAfterRestart(String name) {
    try {
      return Long.decode(afterRestart(name).strip());
    } catch (NumberFormatException e) {
      return Long.parseLong(now(name));
    }
  }

  /** The names of the settings whose change waits for a restart. */
  List<String> pendingRestart() {
    return settings.properties().stream()
        .filter(setting -> setting.getValue().path("pending").asBoolean())
        .map(setting -> setting.getKey())
        .sorted()
        .toList();
  }

  /** The items of a setting that is a list, without their quotes. */
  static List<String> items(String list) {
    return LIST_ITEM
        .matcher(list)
        .results()
        .map(
            item ->
                item.group(1) == null ? item.group().strip() : item.group(1).replace("\"\"", "\""))
        .filter(item -> !item.isEmpty())
        .toList();
  }
}
