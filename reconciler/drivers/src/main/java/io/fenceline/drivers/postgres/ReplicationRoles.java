package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The roles with which a server might stream when neither the plan nor a {@code primary_conninfo}
 * names one. That is the usual state of the first primary of a cluster, and of an empty directory.
 */
final class ReplicationRoles {
  /** Each role that is refused leaves a line in the peer's log. */
  private static final int MAX_ROLES = 4;

  /** Roles that stream from this server now come first. */
  private static final String QUERY =
      """
      select rolname from pg_roles where rolreplication and rolcanlogin and not rolsuper
      order by oid in (select usesysid from pg_stat_replication) desc, rolname limit\s"""
          + MAX_ROLES;

  /** A line of a password file that applies to replication. The group is its role. */
  private static final Pattern PASSWORD_LINE =
      Pattern.compile("(?m)^(?!#)(?:(?:[^:\\\\\\n]|\\\\.)*+:){2}(?:replication|\\*):([\\w.-]+):");

  private ReplicationRoles() {}

  /** The likeliest first. The superuser is always among them. */
  static List<String> candidates(PostgresInstance instance, Call call, String superuser) {
    Optional<String> ofPeer =
        Optional.ofNullable(call.upstream())
            .flatMap(peer -> peer.settings().optionalText("replication_user"));
    Stream<String> others =
        Stream.concat(ofPeer.stream(), known(instance, call).stream())
            .filter(role -> !role.isEmpty() && !role.equals(superuser))
            .distinct()
            .limit(MAX_ROLES);
    return Stream.concat(others, Stream.of(superuser)).toList();
  }

  /** From the catalog or, if the server does not answer, from its user's password file. */
  private static List<String> known(PostgresInstance instance, Call call) {
    try {
      return instance.server().psql(call.deadline()).query(call.deadline(), QUERY);
    } catch (DeviceException notRunning) {
      return inPasswordFile(instance.programs().ownerHome(call.deadline()));
    }
  }

  static List<String> inPasswordFile(Path home) {
    try {
      String text = new DataDirectory(home).read(".pgpass").orElse("");
      return PASSWORD_LINE.matcher(text).results().map(line -> line.group(1)).toList();
    } catch (DeviceException unreadable) {
      return List.of();
    }
  }
}
