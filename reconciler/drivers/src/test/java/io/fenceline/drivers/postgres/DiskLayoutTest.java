package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Settings;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Rewinds and rebuilds a server whose WAL and tablespace are on another file system, and at other
 * paths than the owner's. It has an in-place tablespace too.
 */
class DiskLayoutTest {
  private static final String ROWS =
      "select string_agg(id::text, ' ' order by id) from (table linked union all table inplace) t";

  private PostgresPair pair;
  private PostgresServer old;
  private PostgresServer owner;
  private Path disk;
  private Path tablespaceLink;

  /** Stands for the node dying; no driver code catches it. */
  private static final class Crash extends Error {}

  /** Rows 2 are written only at the old primary, and rows 3 only at the owner. */
  private void diverge(boolean forRewind) {
    pair = PostgresPair.start();
    old = pair.dc1();
    owner = pair.dc2();
    disk = Path.of("/dev/shm").resolve(old.home().getFileName());
    Path shared = old.home().resolve("space");
    old.run("/bin/mkdir", "-p", disk.toString(), shared.toString());
    // Both servers are on this machine, so each must have its own path before the standby replays.
    owner.stop("fast");
    old.query("create tablespace linked location '" + shared + "'");
    String oid = old.query("select oid from pg_tablespace where spcname = 'linked'");
    old.query("alter system set allow_in_place_tablespaces = on");
    old.stop("fast");
    tablespaceLink = old.dataDir().resolve("pg_tblspc/" + oid);
    relocate(old, shared, disk.resolve("space"), tablespaceLink);
    Path wal = old.dataDir().resolve("pg_wal");
    relocate(old, wal, disk.resolve("wal"), wal);
    old.run("/bin/mkdir", shared.toString());
    old.start();
    owner.start();
    boolean inPlace = !forRewind || canRewindInPlace();
    if (inPlace) {
      old.query("create tablespace inplace location ''");
    }
    old.query("create table linked tablespace linked as select 1 as id");
    old.query(
        "create table inplace " + (inPlace ? "tablespace inplace" : "") + " as select 1 as id");
    old.query("insert into writes values (1)");
    owner.awaitAnswer("select count(*) from writes", "1");
    owner.promote();
    old.query("insert into linked values (2); insert into inplace values (2)");
    owner.query("insert into linked values (3); insert into inplace values (3)");
  }

  private boolean canRewindInPlace() {
    return Integer.parseInt(old.query("show server_version_num")) >= 170_000;
  }

  private static void relocate(PostgresServer server, Path from, Path to, Path link) {
    server.run("/bin/mv", from.toString(), to.toString());
    server.run("/bin/ln", "-sfT", to.toString(), link.toString());
  }

  @AfterEach
  void removeTheOtherDisk() {
    try (PostgresPair servers = pair) {
      servers.dc2().kill();
      old.kill();
      old.run("/bin/rm", "-rf", disk.toString());
    }
  }

  private void assertFollowsOnItsOwnDisks() throws IOException {
    owner.query("insert into linked values (4); insert into inplace values (4)");
    old.awaitAnswer(ROWS, "1 1 3 3 4 4");
    assertThat(Files.readSymbolicLink(tablespaceLink)).isEqualTo(disk.resolve("space"));
    assertThat(Files.readSymbolicLink(old.dataDir().resolve("pg_wal")))
        .isEqualTo(disk.resolve("wal"));
    assertThat(disk.resolve("wal").resolve(ExternalDir.STAGING)).doesNotExist();
    assertThat(disk.resolve("space").resolve(ExternalDir.STAGING)).doesNotExist();
    owner.awaitAnswer("select count(*) from pg_replication_slots", "0");
  }

  @Test
  void aRewindLeavesThemInPlaceAndFetchesMissingWalFromTheArchive() throws IOException {
    diverge(true);
    Path archive = disk.resolve("archive");
    String segment = old.query("select pg_walfile_name(pg_switch_wal())");
    old.query("insert into linked values (2)");
    old.query("checkpoint");
    old.query("alter system set restore_command = 'cp " + archive + "/%f %p'");
    old.query("select pg_reload_conf()");
    old.run("/bin/mkdir", archive.toString());
    old.run("/bin/mv", disk + "/wal/" + segment, archive.toString());

    String report = done(device(old).standby(following(owner), true));

    assertThat(report).startsWith("rewound");
    assertFollowsOnItsOwnDisks();
  }

  @Test
  void aRebuildLeavesThemInPlaceAndKeepsTheOldDataOnItsOwnDisk() throws IOException {
    diverge(false);
    Object inode = Files.getAttribute(disk.resolve("wal/archive_status"), "unix:ino");
    assertThat(device(old).standby(following(owner), false).detail())
        .contains(canRewindInPlace() ? "it needs a rewind" : "in-place tablespace");
    // The node dies in a rewind, which may have left pg_control empty.
    dieAt(DataDirRewrite.Step.MARKED, Map.of());
    old.run("/usr/bin/truncate", "-s", "0", old.dataDir() + "/global/pg_control");

    String report = done(device(old).standby(following(owner), false));

    assertThat(report).startsWith("rebuilt");
    assertFollowsOnItsOwnDisks();
    Path kept = Path.of(report.replaceFirst(".* kept in ([^;]*);.*", "$1"));
    assertThat(kept.resolve("pg_wal").toRealPath()).startsWith(disk.resolve("wal.fenceline"));
    assertThat(Files.getAttribute(kept.resolve("pg_wal/archive_status"), "unix:ino"))
        .as("renamed, and not copied")
        .isEqualTo(inode);
    assertThat(kept.resolve("pg_tblspc").resolve(tablespaceLink.getFileName()))
        .isDirectoryContaining("glob:**/PG_*");
    assertThat(new DataDirectory(kept).list("pg_tblspc")).hasSize(2);
  }

  @Test
  @Tag("long")
  void aRebuildThatDiesAtEachStepIsFinished() throws IOException {
    diverge(false);
    Map<String, Object> keptElsewhere = Map.of("keep_dir", disk.resolve("kept").toString());
    for (String step : List.of("MARKED", "MOVED_OUT", "MOVED_IN", "CONFIGURED")) {
      dieAt(DataDirRewrite.Step.valueOf(step), keptElsewhere);
    }
    done(device(old, keptElsewhere).standby(following(owner), false));
    assertFollowsOnItsOwnDisks();
  }

  private void dieAt(DataDirRewrite.Step fatal, Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(old.settings());
    settings.putAll(more);
    try (PostgresDevice doomed =
        new PostgresDevice(
            PostgresInstance.of(new Settings(settings), HOST, List.of(old.home())),
            step -> {
              if (step == fatal) {
                throw new Crash();
              }
            })) {
      assertThatThrownBy(() -> done(doomed.standby(following(owner), true)), "%s", fatal)
          .isInstanceOf(Crash.class);
      assertThat(doomed.check(call()).durable()).isTrue();
    }
  }
}
