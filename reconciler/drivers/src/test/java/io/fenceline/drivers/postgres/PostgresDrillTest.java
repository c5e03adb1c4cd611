package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** One promoted copy of a standby that has every kind of tie to production. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PostgresDrillTest {
  private PostgresServer owner;
  private PostgresServer standby;
  private Path archive;
  private Path tablespace;
  private Path place;
  private String psql;
  private final List<Long> copied = new ArrayList<>();

  @BeforeAll
  void copyAndPromote() throws IOException {
    owner =
        PostgresServer.primary(
            ServerLocation.loopback(),
            "shared_preload_libraries = 'pg_stat_statements, pg_prewarm'",
            "app.tenant = 'o''neil'");
    standby = owner.newStandby(ServerLocation.loopback());
    place = Path.of(standby.dataDir() + ".fenceline-drill");
    archive = standby.home().resolve("archive");
    tablespace = standby.home().resolve("tablespace");
    standby.run("/bin/mkdir", archive.toString(), tablespace.toString());
    owner.query("select pg_create_physical_replication_slot('dc2')");
    standby.stop("fast");
    standby.run(
        "/bin/sh", "-c", "cd $0 && mv data/pg_wal wal && ln -s $0/wal data/pg_wal", home(""));
    standby.append(
        "postgresql.auto.conf",
        "primary_slot_name = 'dc2'",
        "synchronous_standby_names = '*'",
        "archive_mode = on",
        "archive_command = 'cp %p " + archive + "/%f'",
        "recovery_end_command = 'touch " + archive + "/ended'",
        "external_pid_file = '" + home("external.pid") + "'",
        "logging_collector = on",
        "log_directory = '" + home("logs") + "'");
    standby.start();

    // On one machine the two would share the location, so the owner's is moved before replay.
    standby.query("select pg_wal_replay_pause()");
    standby.awaitAnswer("select pg_get_wal_replay_pause_state()", "paused");
    owner.query("create tablespace fast location '" + tablespace + "'");
    owner.run(
        "/bin/sh",
        "-c",
        "mv $0 $1/fast && mkdir $0 && ln -sfT $1/fast $1/data/pg_tblspc/*",
        tablespace.toString(),
        owner.home().toString());
    standby.query("select pg_wal_replay_resume()");
    owner.query(
        """
        create table orders (id int, card text) tablespace fast;
        insert into orders select n, 'card-' || n from generate_series(1, 1000) n;
        alter table orders enable row level security;
        create extension dblink; create extension file_fdw; create extension pg_stat_statements;
        create server files foreign data wrapper file_fdw;
        create foreign table said (line text) server files options (program 'echo hello')""");
    owner.query(
        "create subscription feed connection '%s' publication p with (connect = false)"
            .formatted(ownerLogin()));
    owner.query("create database shop");
    owner.query("revoke connect on database shop from public");
    owner.query("alter subscription feed enable");
    standby.awaitAnswer("select count(*) from pg_subscription where subenabled", "1");

    // A failover would also replay what the standby has only received.
    standby.query("select pg_wal_replay_pause()");
    owner.query("insert into orders values (1001, 'card-1001')");
    assertThat(device(standby).measureLag(following(owner))).isPresent();
    // Each call has a new device, as after a change of the plan.
    done(device(standby).makeCopy(call(), (done, total) -> copied.add(done)));
    psql = done(device(standby).promoteCopy(call())).replaceFirst("^sudo -u \\S+ ", "");
    standby.query("select pg_wal_replay_resume()");
  }

  @AfterAll
  void stop() {
    try (PostgresServer first = owner;
        PostgresServer second = standby) {
      device(second).removeCopy(call());
    }
  }

  private String home(String name) {
    return standby.home().resolve(name).toString();
  }

  private String ownerLogin() {
    return "host=%s port=%d user=postgres".formatted(owner.address(), owner.port());
  }

  /** As the superuser, with the command that the operator is given. */
  private String inCopy(String sql) {
    return standby.run("/bin/sh", "-c", psql + " -XAtqc \"$0\"", sql);
  }

  static DrillCheck query(String sql, String expect) {
    return new DrillCheck("check", sql, expect, null, List.of(), Duration.ofSeconds(30), null);
  }

  private String passes(String sql, String expect) {
    return done(device(standby).checkCopy(call(), query(sql, expect)));
  }

  private String fails(String sql, String expect) {
    Outcome outcome = device(standby).checkCopy(call(), query(sql, expect));
    assertThat(outcome.kind()).as(sql).isEqualTo(Outcome.Kind.FAILED);
    return outcome.detail();
  }

  @Test
  void hasAllThatTheStandbyHadReceivedAndItsExtensions() {
    assertThat(copied).isSorted().hasSizeGreaterThan(1).last().matches(bytes -> bytes > 10 << 20);
    passes("select count(*) from orders", "1001");
    passes("select count(*) >= 0 from pg_stat_statements", "true");
    passes("show app.tenant", "o'neil");
  }

  @Test
  void leavesNoTraceInReplicationTheArchiveOrTheStandbysFiles() {
    // With the standby's synchronous_standby_names, this commit would wait for ever.
    inCopy("create table drilled tablespace fast as select 1; select pg_switch_wal()");
    inCopy("checkpoint");
    String file = inCopy("select pg_relation_filepath('drilled')");
    assertThat(place.resolve("data").resolve(file)).exists();
    assertThat(standby.dataDir().resolve(file)).doesNotExist();
    assertThat(archive).isEmptyDirectory();
    assertThat(Path.of(home("wal/00000002.history"))).doesNotExist();
    assertThat(Path.of(home("external.pid")))
        .hasContent("" + PidFile.read(new DataDirectory(standby.dataDir())).orElseThrow().pid());
    assertThat(
            inCopy(
                "select current_setting('primary_conninfo') || current_setting('logging_collector')"))
        .isEqualTo("off");
    assertThat(owner.query("select count(*) from pg_stat_replication where state = 'streaming'"))
        .isEqualTo("1");
    assertThat(standby.query("select count(*) from pg_replication_slots")).isEqualTo("0");
  }

  @Test
  void startsNoSubscriptionOrJobRunner() {
    String workers =
        "select count(*) > 0 from pg_stat_activity where backend_type ~ 'logical|prewarm'";
    assertThat(owner.query(workers)).isEqualTo("t");
    assertThat(inCopy(workers)).isEqualTo("f");
    assertThat(inCopy("show max_worker_processes")).isEqualTo("0");
  }

  @Test
  void evenItsSuperuserCannotDoWhatWorksFromTheStandby() {
    String socket = "host=%s port=%d user=postgres".formatted(owner.home(), owner.port());
    long postmaster = PidFile.read(new DataDirectory(standby.dataDir())).orElseThrow().pid();
    for (String sql :
        List.of(
            "select dblink_connect('" + ownerLogin() + "')",
            "select dblink_connect('" + socket + "')",
            "copy (select 1) to '" + home("written") + "'",
            "select pg_read_file('" + home("data/PG_VERSION") + "')",
            "copy (select where false) to program 'kill -0 " + postmaster + "'")) {
      standby.query(sql);
      assertThatThrownBy(() -> inCopy(sql), sql).hasMessageContaining("ERROR");
    }
    assertThat(inCopy("select pg_read_file('/proc/self/mounts')").lines())
        .filteredOn(mount -> mount.matches("\\S+ /(usr|etc)\\b.*"))
        .isNotEmpty()
        .allMatch(mount -> mount.matches("(\\S+ ){3}ro\\b.*"));
  }

  @Test
  void comparesValuesByTheirType() {
    passes("select true", "t");
    passes("select 1.50;", "1.5");
    passes("select 'a \"b\", \\ é' -- text", "a \"b\", \\ é");
    passes("select ''", "");
    assertThat(fails("select '1.50'::text", "1.5")).endsWith("another value");
    assertThat(fails("select false", "true"))
        .isEqualTo("expected true, and the query returned false");
    assertThat(fails("select 7", "8")).endsWith("returned 7");
    assertThat(fails("select null::text", "")).endsWith("returned null");
    assertThat(fails("select 1 where false", "1")).endsWith("no row");
    assertThat(fails("select id from orders", "1")).endsWith("several rows");
    assertThat(fails("select 1, 1", "1")).contains("one value");
  }

  @Test
  void aFailureQuotesNoData() {
    assertThat(
            Stream.of("card", "card::int", "card::regclass")
                .map(value -> fails("select " + value + " from orders limit 1", "x")))
        .noneMatch(detail -> detail.contains("card-"));
  }

  @Test
  void aQueryCanOnlyRead() {
    for (String sql :
        List.of(
            "select pg_read_file('PG_VERSION') is not null",
            "select set_config('role', 'postgres', false) is not null",
            "select set_config('session_authorization', 'postgres', false) is not null",
            "select dblink_connect('user=postgres') is not null")) {
      assertThat(fails(sql, "true")).containsPattern("42501|2F003");
    }
    assertThat(fails("delete from orders returning true", "true")).containsPattern("25006|42501");
    assertThat(fails("commit; select true", "true")).contains("not one query");
    assertThat(fails("\\echo true", "true")).contains("syntax error");
    assertThat(standby.query("select line from said")).isEqualTo("hello");
    assertThat(fails("select line from said", "hello")).contains("SQLSTATE 55000");
  }

  @Test
  void aCheckRunsInTheDatabaseThatItNames() {
    Function<String, Outcome> checkIn =
        database ->
            device(standby)
                .checkCopy(
                    call(),
                    new DrillCheck(
                        "name",
                        "select current_database()",
                        "shop",
                        null,
                        List.of(),
                        Duration.ofSeconds(30),
                        database));
    done(checkIn.apply("shop"));
    assertThat(checkIn.apply("shpo").detail()).isEqualTo("the database \"shpo\" does not exist");
  }

  @Test
  void aQueryEndsAtItsTimeout() {
    DrillCheck slow =
        new DrillCheck(
            "slow", "select pg_sleep(60)", "", null, List.of(), Duration.ofSeconds(1), null);
    assertThat(device(standby).checkCopy(call(), slow).detail())
        .containsPattern("in time|did not answer");
  }

  @Test
  void aProgramGetsTheReadersLogin(@TempDir Path programs) throws IOException {
    Path program = programs.resolve("smoke");
    Files.writeString(
        program,
        "#!/bin/sh\n[ \"$(%s -XAtc 'select count(*), current_setting($$is_superuser$$) from orders')\" = '1001|off' ]\n"
            .formatted(psql.split(" ", 2)[0]));
    Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
    DrillCheck check =
        new DrillCheck("app", null, null, "smoke", List.of(), Duration.ofSeconds(30), null);
    try (PostgresDevice device =
        new PostgresDevice(
            PostgresInstance.of(
                new Settings(standby.settings()), new TestHost(programs), List.of()),
            step -> {})) {
      done(device.checkCopy(call(), check));
    }
  }

  @Test
  @Order(Integer.MAX_VALUE - 1)
  void theRealServerIsFencedAndPromotedBesideIt() {
    PostgresDevice device = device(standby);
    standby.stop("fast");
    assertThat(device.check(call()).durable()).isTrue();
    done(device.fence(call()));
    done(device.start(call()));
    done(device.unfence(call()));
    passes("select count(*) from orders", "1001");
    assertThat(device.makeCopy(call(), (done, total) -> {}).detail()).contains("is a primary");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void removalEndsItAndFollowsNoLink() {
    standby.run("/bin/ln", "-s", tablespace.toString(), place.resolve("link").toString());
    long postmaster = new DrillCopy(place).postmaster().orElseThrow();
    done(device(standby).removeCopy(call()));
    assertThat(place).doesNotExist();
    assertThat(ProcessTable.find(postmaster)).isEmpty();
    assertThat(standby.query("select count(*) from orders")).isEqualTo("1001");
    done(device(standby).removeCopy(call()));
  }
}
