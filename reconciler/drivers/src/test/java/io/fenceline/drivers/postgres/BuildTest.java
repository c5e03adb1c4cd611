package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Builds dc2, whose data directory is gone, from dc1. */
class BuildTest {
  private static final String ROWS = "select string_agg(id::text, ' ' order by id) from writes";
  private static final String SLOTS = "select count(*) from pg_replication_slots";

  @AutoClose private PostgresPair pair;
  private PostgresServer dc1;
  private PostgresServer dc2;

  /** Stands for the node dying; no driver code catches it. */
  private static final class Crash extends Error {}

  @BeforeEach
  void loseTheStandbysData() {
    pair = PostgresPair.start("wal_keep_size = 0", "max_wal_size = 2MB", "min_wal_size = 2MB");
    dc1 = pair.dc1();
    dc2 = pair.dc2();
    dc1.query("insert into writes values (1)");
    dc2.stop("immediate");
    dc2.run("/bin/mv", dc2.dataDir().toString(), dc2.home().resolve("lost").toString());
  }

  private PostgresDevice emptySite(Consumer<DataDirRewrite.Step> afterStep) {
    Map<String, Object> settings = new HashMap<>(dc2.settings());
    settings.put("address", dc2.home().toString());
    settings.put("user", "postgres");
    PostgresDevice device =
        new PostgresDevice(
            PostgresInstance.of(new Settings(settings), HOST, List.of(dc2.home())), afterStep);
    dc2.onClose(device::close);
    return device;
  }

  private void assertFollows(PostgresDevice device) {
    dc1.query("insert into writes values (2)");
    dc2.awaitAnswer(ROWS, "1 2");
    assertThat(device.check(call())).isEqualTo(Reading.fenced(true, "running as a standby"));
    await().atMost(CALL_TIMEOUT).until(() -> device.readiness(following(dc1)), Readiness::ready);
    dc1.awaitAnswer(SLOTS, "0");
  }

  @Test
  void buildsAMissingDirectoryWithNothingOfTheOwnersHost() throws IOException {
    done(device(dc1).installGate(call()));
    dc1.query("alter system set cluster_name = 'dc1'");
    dc1.query("alter system set primary_slot_name = 'dc1'");
    dc1.query("alter system set work_mem = '7MB'");
    new DataDirectory(dc1.dataDir()).write("fenceline.fenced", "the owner's");
    // A busy owner recycles WAL between the end of the copy and the standby's first start.
    PostgresDevice device =
        emptySite(
            step -> {
              for (int i = 0; step == DataDirRewrite.Step.COPIED && i < 5; i++) {
                dc1.query("create table filler" + i + " (id int); select pg_switch_wal()");
                dc1.query("checkpoint");
              }
            });

    Reading empty = device.check(call());
    assertThat(empty.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(empty.qualifier()).isEqualTo(Reading.Qualifier.EMPTY);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    StandbyRoute route = device.route(following(dc1));
    assertThat(route.kind()).as(route.detail()).isEqualTo(StandbyRoute.Kind.BUILD);
    assertThat(route.detail()).containsPattern("nothing is discarded; [\\d.]+ MiB will be copied");
    assertThat(dc2.dataDir()).doesNotExist();

    done(device.sealEmpty(call()));
    assertThat(device.check(call()).durable()).isTrue();
    assertThat(device.unfence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(done(device.standby(following(dc1), false))).startsWith("built from a copy");

    assertFollows(device);
    assertThat(Files.getOwner(dc2.dataDir())).isEqualTo(Files.getOwner(dc1.dataDir()));
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(dc2.dataDir())))
        .isEqualTo("rwx------");
    assertThat(dc2.permits()).doesNotContainAnyElementsOf(dc1.permits());
    assertThat(dc2.dataDir().resolve("fenceline.fenced")).content().doesNotContain("the owner's");
    assertThat(dc2.query("show cluster_name")).isEmpty();
    assertThat(dc2.query("show work_mem")).isEqualTo("7MB");
    assertThat(done(device.sealEmpty(call()))).contains("nothing was changed");
    assertThat(device.check(call()).detail()).isEqualTo("running as a standby");
  }

  /** Without the superuser's login, the tablespaces are learned over the replication protocol. */
  @Test
  void usesThisHostsConfigurationAndDisksWithOnlyAReplicationLogin() {
    Path home = dc2.home();
    dc1.run("/bin/mkdir", dc1.home() + "/space");
    dc1.query("create tablespace space location '" + dc1.home() + "/space'");
    dc1.query("alter table writes set tablespace space");
    String oid = dc1.query("select oid from pg_tablespace where spcname = 'space'");
    dc2.run("/bin/mkdir", "-p", home + "/wal", home + "/space", home + "/data/lost+found");
    dc2.run("/bin/cp", home + "/lost/postgresql.conf", home + "/lost/pg_hba.conf", home + "/data");
    dc2.append("postgresql.conf", "work_mem = 9MB");
    dc2.run("/bin/ln", "-s", home + "/wal", home + "/data/pg_wal");
    PostgresDevice device = emptySite(step -> {});
    assertThat(device.route(following(dc1)))
        .matches(route -> route.kind() == StandbyRoute.Kind.BLOCKED)
        .matches(route -> route.detail().contains("may be another server's"));

    dc2.run("/bin/mkdir", home + "/data/pg_tblspc");
    dc2.run("/bin/ln", "-s", home + "/space", home + "/data/pg_tblspc/" + oid);
    // PostgreSQL 14 gives no list of tablespaces to that login.
    if (!dc1.query("show server_version").startsWith("14")) {
      dc1.run("/bin/sed", "-i", "/^host  *all/d", dc1.dataDir() + "/pg_hba.conf");
      dc1.query("select pg_reload_conf()");
    }
    done(device.sealEmpty(call()));
    done(device.standby(following(dc1), false));

    assertFollows(device);
    assertThat(dc2.query("show work_mem")).isEqualTo("9MB");
    assertThat(dc2.dataDir().resolve("pg_wal")).isSymbolicLink();
    assertThat(home.resolve("wal/archive_status")).exists();
    assertThat(home.resolve("space")).isDirectoryContaining("glob:**/PG_*");
  }

  @Test
  void aStalledCopyReportsItsProgressAndEndsAndAFenceStopsOne() {
    PostgresDevice device = emptySite(step -> {});
    done(device.sealEmpty(call()));
    String checkpointer =
        dc1.query("select pid from pg_stat_activity where backend_type = 'checkpointer'");
    PostgresSites.signal(dc1, "STOP", checkpointer);
    try {
      Call impatient =
          DataDirRewrite.withDeadline(following(dc1), Deadline.after(Duration.ofSeconds(4)));
      Outcome outcome = device.standbyInSteps(impatient, false);
      assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.IN_PROGRESS);
      while (outcome.kind() == Outcome.Kind.IN_PROGRESS) {
        outcome = device.standbyInSteps(following(dc1), false);
      }
      assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
      assertThat(outcome.detail()).contains("no progress", "copying the owner's data");
      awaitNoCopy();

      await()
          .atMost(CALL_TIMEOUT)
          .until(() -> device.standbyInSteps(following(dc1), false), step -> !copies().isEmpty());
      done(device.fence(call()));
      awaitNoCopy();
    } finally {
      PostgresSites.signal(dc1, "CONT", checkpointer);
    }
    done(device.standby(following(dc1), false));
    assertFollows(device);
  }

  private List<ProcessHandle> copies() {
    return ProcessHandle.allProcesses()
        .filter(each -> each.info().commandLine().orElse("").contains("--pgdata=" + dc2.home()))
        .toList();
  }

  private void awaitNoCopy() {
    await().atMost(CALL_TIMEOUT).until(this::copies, List::isEmpty);
    dc1.awaitAnswer(SLOTS, "0");
  }

  @Test
  @Tag("long")
  void aBuildThatDiesAtEveryStepInTurnLeavesNoPrimaryAndIsFinished() {
    done(emptySite(step -> {}).sealEmpty(call()));
    for (String fatal : List.of("COPIED", "MOVED_IN", "CONFIGURED", "SIGNALLED", "UNMARKED")) {
      PostgresDevice doomed =
          emptySite(
              step -> {
                if (step.name().equals(fatal)) {
                  throw new Crash();
                }
              });
      assertThatThrownBy(() -> doomed.standby(following(dc1), false), "%s", fatal)
          .isInstanceOf(Crash.class);
      assertThat(
              new DataDirectory(dc2.dataDir()).rewriteMarker().isPresent()
                  || Files.exists(dc2.dataDir().resolve("standby.signal")))
          .isTrue();
    }
    PostgresDevice device = emptySite(step -> {});
    done(device.standby(following(dc1), false));
    assertFollows(device);
  }
}
