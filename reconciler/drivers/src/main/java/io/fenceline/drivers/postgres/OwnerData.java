package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How much data the owner has, and where its tablespaces are.
 *
 * @param tablespaces those outside its data directory
 */
record OwnerData(long dataDirBytes, List<Tablespace> tablespaces) {
  record Tablespace(String oid, Path location, long bytes) {}

  private static final Pattern LISTED = Pattern.compile("(?m)^(\\d*)\\|(.*)\\|(\\d{1,15})$");

  /** Empty if the superuser may not connect. */
  static Optional<OwnerData> query(UpstreamServer owner, Deadline deadline) {
    return owner.unlessRefused(
        () ->
            of(
                owner
                    .superuser()
                    .rows(
                        deadline,
                        "select oid, pg_tablespace_location(oid), pg_tablespace_size(oid) from pg_tablespace")
                    .stream()
                    .map(
                        row ->
                            new Tablespace(
                                row.get(0), Path.of(row.get(1)), Long.parseLong("0" + row.get(2))))
                    .toList()));
  }

  /**
   * Needs only the replication login, but costs the owner a checkpoint: it starts a base backup,
   * and hangs up after the list with which that begins. Empty for PostgreSQL 14, whose psql does
   * not print the list.
   */
  static Optional<OwnerData> fromStartOfBackup(UpstreamServer owner, Deadline deadline) {
    Psql psql = owner.replication();
    List<String> arguments =
        List.of("-XwAtq", "--command=BASE_BACKUP (CHECKPOINT 'fast', PROGRESS)");
    String output =
        psql.programs()
            .clientInShell(
                "\"$@\" | head -c 32768", "psql", "--dbname", psql.server(), arguments, deadline)
            .run(deadline)
            .out();
    List<Tablespace> listed = new ArrayList<>();
    for (Matcher row = LISTED.matcher(output); row.find(); ) {
      listed.add(
          new Tablespace(row.group(1), Path.of(row.group(2)), Long.parseLong(row.group(3)) * 1024));
      // The data directory is listed last, and has no OID.
      if (row.group(1).isEmpty()) {
        return Optional.of(of(listed));
      }
    }
    return Optional.empty();
  }

  private static OwnerData of(List<Tablespace> all) {
    return new OwnerData(
        all.stream()
            .filter(each -> !each.location().isAbsolute())
            .mapToLong(Tablespace::bytes)
            .sum(),
        all.stream().filter(each -> each.location().isAbsolute()).toList());
  }

  long totalBytes() {
    return dataDirBytes + tablespaces.stream().mapToLong(Tablespace::bytes).sum();
  }
}
