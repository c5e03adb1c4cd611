package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.move;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DivergenceTest {
  private static final String ROWS = "select string_agg(id::text, ' ' order by id) from writes";

  @AutoClose private PostgresPair pair;
  private PostgresServer dc1;
  private PostgresServer dc2;

  /** Stands for the node dying; no driver code catches it. */
  private static final class Crash extends Error {}

  private void start(String... configuration) {
    pair = PostgresPair.start(configuration);
    dc1 = pair.dc1();
    dc2 = pair.dc2();
    dc1.query("insert into writes values (1)");
    dc2.awaitAnswer(ROWS, "1");
  }

  /** Row 2 is written only at dc1, which then loses power, and row 3 only at dc2. */
  private void diverge(String... configuration) {
    start(configuration);
    dc2.promote();
    dc1.query("insert into writes values (2)");
    dc1.stop("immediate");
    dc2.query("insert into writes values (3)");
  }

  private void assertFollowsWithItsOwnConfiguration() {
    dc2.query("insert into writes values (4)");
    dc1.awaitAnswer(ROWS, "1 3 4");
    assertThat(dc1.query("show unix_socket_directories")).isEqualTo(dc1.home().toString());
    assertThat(device(dc1).check(call())).isEqualTo(Reading.fenced(true, "running as a standby"));
    assertThat(device(dc1).readiness(following(dc2))).matches(Readiness::ready);
  }

  private static Path pathAfter(String words, String detail) {
    return Path.of(
        detail.substring(detail.indexOf(words) + words.length()).replaceFirst(";.*", ""));
  }

  @Test
  void aDivergedHistoryIsKeptUntilDiscardedAndThenCopied() throws IOException {
    diverge();
    PostgresDevice device = device(dc1);
    done(device.installGate(call()));
    done(device(dc2).installGate(call()));
    dc1.reboot();
    assertThat(device.route(following(dc2)).kind()).isEqualTo(StandbyRoute.Kind.UNKNOWN);
    assertThat(dc1.isRunning()).isFalse();
    Outcome refused = device.standby(following(dc2), false);
    assertThat(refused.kind()).as(refused.detail()).isEqualTo(Outcome.Kind.DIVERGED);
    assertThat(refused.detail()).containsPattern("[1-9]\\d* bytes");
    assertThat(dc1.query(ROWS)).isEqualTo("1 2");
    assertThat(device.route(following(dc2)).kind()).isEqualTo(StandbyRoute.Kind.REWIND);
    assertThat(device.readiness(following(dc2)).detail()).contains("diverged from the owner's");
    assertThat(device(dc2).reach(call(), device.position(call()).orElseThrow()).detail())
        .contains("can never reach");

    String report = done(device.standby(following(dc2), true));
    assertThat(report).startsWith("rewound; discarded ");
    assertThat(dc1.permits()).hasSize(1).doesNotContainAnyElementsOf(dc2.permits());
    assertFollowsWithItsOwnConfiguration();
    String from = report.replaceFirst(".*WAL, from (\\S+) to .*", "$1");
    String to = report.replaceFirst(".* to (\\S+); a copy.*", "$1");
    assertThat(
            dc1.run(
                "pg_waldump",
                "-p",
                pathAfter("a copy is in ", report).toString(),
                "-s",
                from,
                "-e",
                to))
        .contains("COMMIT");
    try (Stream<Path> files = Files.walk(dc1.dataDir().resolveSibling("data.fenceline"))) {
      for (Path file : files.toList()) {
        assertThat(Files.getOwner(file)).as("%s", file).isEqualTo(Files.getOwner(dc1.dataDir()));
      }
    }
    move(device(dc2), device);
    assertThat(dc1.query(ROWS)).isEqualTo("1 3 4");
  }

  @Test
  void aDivergedStandbyThatHasSeenTheOwnersTimelineStillRestarts() {
    start();
    dc2.promote();
    dc2.query("insert into writes values (3)");
    dc1.query("insert into writes values (2)");
    demote(device(dc1));
    // The driver would not let it stream yet, but an operator can.
    dc1.query(
        "alter system set primary_conninfo = 'host=127.0.0.1 port="
            + dc2.port()
            + " user=postgres'");
    dc1.query("select pg_reload_conf()");
    await()
        .atMost(CALL_TIMEOUT)
        .until(() -> Files.exists(dc1.dataDir().resolve("pg_wal/00000002.history")));
    dc1.stop("fast");
    demote(device(dc1));
    assertThat(done(device(dc1).standby(following(dc2), true))).startsWith("rewound");
    assertFollowsWithItsOwnConfiguration();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void rebuildsWhereRewindCannotWork(boolean onAnotherFileSystem) {
    diverge("wal_log_hints = off");
    Path keep =
        onAnotherFileSystem
            ? Path.of("/dev/shm").resolve(dc1.home().getFileName())
            : dc1.home().resolve("kept");
    try {
      PostgresDevice device = device(dc1, Map.of("keep_dir", keep.toString()));
      Settings neighbour =
          new Settings(Map.of("data_dir", keep + "/crm", "keep_dir", keep.toString()));
      Path neighboursCopy =
          DiscardedDataDir.forNewJob(PostgresInstance.of(neighbour, HOST, List.of()))
              .incoming()
              .path();
      dc1.run("/bin/mkdir", "-p", keep + "/incoming", neighboursCopy.toString());
      demote(device);
      assertThat(device.route(following(dc2)).kind()).isEqualTo(StandbyRoute.Kind.REBUILD);
      Path old = pathAfter("kept in ", done(device.standby(following(dc2), true)));
      assertFollowsWithItsOwnConfiguration();
      assertThat(old.resolve("standby.signal")).exists();
      assertThat(old.resolve("global/pg_control")).exists();
      assertThat(keep.resolve("incoming")).as("what a person keeps there").exists();
      assertThat(neighboursCopy).as("another server's rebuild").exists();
    } finally {
      dc1.run("/bin/rm", "-rf", keep.toString());
    }
  }

  @Test
  void aStandbyWhoseWalIsGoneIsRebuiltOnlyWhenAsked() {
    start("wal_keep_size = 0");
    move(device(dc1), device(dc2));
    for (int i = 0; i < 3; i++) {
      dc2.query("create table filler" + i + " (id int); select pg_switch_wal()");
      dc2.query("checkpoint");
    }
    dc2.query("insert into writes values (3)");
    assertThat(device(dc1).standby(following(dc2), false).detail())
        .contains("no longer has the WAL");
    assertThat(done(device(dc1).standby(following(dc2), true)))
        .contains("rebuilt", "nothing was discarded");
    assertFollowsWithItsOwnConfiguration();
  }

  @Test
  void twoTimelinesWithOneNumberAndStartAreToldApart() {
    start();
    move(device(dc1), device(dc2));
    done(device(dc1).unfence(call()));
    dc1.query("insert into writes values (2)");
    dc2.query(
        "insert into writes values (3); create table longer as select generate_series(1, 1000)");
    assertThat(device(dc1).standby(following(dc2), false).kind()).isEqualTo(Outcome.Kind.DIVERGED);
    assertThat(done(device(dc1).standby(following(dc2), true))).startsWith("rebuilt");
    assertFollowsWithItsOwnConfiguration();
  }

  @Test
  void neverDiscardsInFavourOfAnotherCluster() {
    start();
    try (PostgresServer stranger = PostgresServer.primary(ServerLocation.loopback())) {
      assertThat(device(dc2).standby(following(stranger), true).detail())
          .contains("another cluster");
      assertThat(device(dc2).readiness(following(stranger)).ready()).isFalse();
      assertThat(dc2.query(ROWS)).isEqualTo("1");
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"STOPPED", "SAVED", "MARKED", "REWOUND", "CONFIGURED", "SIGNALLED", "UNMARKED"})
  @Tag("long")
  void aRewindThatDiesLeavesNoPrimaryAndIsFinished(DataDirRewrite.Step step) {
    diverge();
    dieAt(step);
    done(device(dc1).standby(following(dc2), true));
    assertFollowsWithItsOwnConfiguration();
  }

  @Test
  @Tag("long")
  void aRebuildThatDiesAtEveryStepInTurnLeavesNoPrimaryAndIsFinished() {
    diverge("wal_log_hints = off");
    Stream.of(DataDirRewrite.Step.values())
        .filter(step -> step != DataDirRewrite.Step.REWOUND)
        .forEach(this::dieAt);
    done(device(dc1).standby(following(dc2), false));
    assertFollowsWithItsOwnConfiguration();
  }

  /** Then starts the server as a boot would, which must fail or give a standby. */
  private void dieAt(DataDirRewrite.Step fatal) {
    PostgresDevice doomed =
        new PostgresDevice(
            PostgresInstance.of(new Settings(dc1.settings()), HOST, List.of(dc1.home())),
            step -> {
              if (step == fatal) {
                throw new Crash();
              }
            });
    assertThatThrownBy(() -> done(doomed.standby(following(dc2), true)), "%s", fatal)
        .isInstanceOf(Crash.class);
    if (new DataDirectory(dc1.dataDir()).rewriteMarker().isPresent()) {
      Path config = dc2.dataDir().resolve("postgresql.conf");
      assertThatThrownBy(
              () ->
                  dc1.run(
                      "postgres", "-D", dc1.dataDir().toString(), "-c", "config_file=" + config))
          .hasMessageContaining("not a valid data directory");
      assertThat(device(dc1).unfence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
      demote(device(dc1));
    } else {
      if (!dc1.isRunning()) {
        boot();
      }
      assertThat(dc1.isStandby()).isTrue();
    }
    assertThat(device(dc1).check(call()).durable()).isTrue();
  }

  /** Once a diverged standby has seen the owner's timeline, only the driver can start it. */
  private void boot() {
    try {
      dc1.start();
    } catch (IllegalStateException refused) {
      assertThat(dc1.home().resolve("server.log")).content().contains("requested timeline 2");
      assertThat(dc1.dataDir().resolve("standby.signal")).exists();
      demote(device(dc1));
    }
  }
}
