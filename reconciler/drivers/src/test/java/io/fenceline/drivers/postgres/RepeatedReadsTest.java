package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RepeatedReadsTest {
  @AutoClose private final PostgresPair pair = PostgresPair.start("log_connections = on");
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();

  private static long logged(PostgresServer server, String text) throws IOException {
    return Files.readAllLines(server.home().resolve("server.log")).stream()
        .filter(line -> line.contains(text))
        .count();
  }

  private static void assertMisconfigured(PostgresDevice device, String detail) {
    Reading reading = device.check(call());
    assertThat(reading.qualifier()).as("%s", reading).isEqualTo(Reading.Qualifier.MISCONFIGURED);
    assertThat(reading.detail()).contains(detail);
  }

  @Test
  void readsReuseTheirConnectionsAndStillNoticeASilentOwner() throws IOException {
    PostgresDevice standby = device(dc2);
    assertThat(standby.readiness(following(dc1))).matches(Readiness::ready);
    long before = logged(dc1, "authorized") + logged(dc2, "authorized");
    for (int i = 0; i < 30; i++) {
      assertThat(standby.check(call()).durable()).isTrue();
      assertThat(standby.readiness(following(dc1))).matches(Readiness::ready);
    }
    assertThat(logged(dc1, "authorized") + logged(dc2, "authorized") - before).isLessThan(5);

    String sender =
        dc1.query(
            "select max(pid) from pg_stat_activity where application_name = 'fenceline' and backend_type = 'walsender'");
    signal(dc1, "STOP", sender);
    Call patient =
        new Call(
            "erp",
            "dc2",
            "db",
            7,
            Deadline.after(Duration.ofSeconds(20)),
            following(dc1).upstream(),
            null);
    assertThat(standby.readiness(patient).qualifier()).isEqualTo(Readiness.Qualifier.NOT_COMPARED);
    assertThat(patient.deadline().expired()).isFalse();
    signal(dc1, "CONT", sender);
    assertThat(standby.readiness(following(dc1))).matches(Readiness::ready);

    standby.close();
    for (PostgresServer server : List.of(dc1, dc2)) {
      server.awaitAnswer(
          "select count(*) from pg_stat_activity where application_name = 'fenceline'", "0");
    }
  }

  @Test
  void theServerAndTheDriversProgramsAreOfTheChosenVersion() {
    String version = dc1.query("select current_setting('server_version_num')::int / 10000");
    assertThat(version).isEqualTo(System.getProperty(PostgresServer.VERSION_PROPERTY, version));
    Deadline deadline = call().deadline();
    assertThat(
            PostgresSites.instance(dc1)
                .programs()
                .postgres("pg_rewind", List.of("--version"), deadline)
                .run(deadline)
                .orThrow())
        .contains("(PostgreSQL) " + version + ".");
  }

  private static long logins(PostgresServer server) throws IOException {
    return logged(server, "application_name=fenceline");
  }

  @Test
  void waitingForACatchUpAndPromotingNeedNoLogin() throws IOException {
    PostgresDevice standby = device(dc2);
    dc2.query("select pg_wal_replay_pause()");
    dc1.query("create table unreplayed ()");
    PostgresDevice owner = device(dc1);
    done(owner.fence(call()));
    String position = owner.position(call()).orElseThrow();
    assertThat(standby.reach(call(Duration.ofSeconds(1)), position).kind())
        .isNotEqualTo(Outcome.Kind.DONE);
    assertThat(standby.progress(call())).isPresent();
    // One for SQL, one to read the timeline, and one more if a slow answer lost the first.
    long before = logins(dc2);
    assertThat(before).isBetween(2L, 3L);

    dc2.query("select pg_wal_replay_resume()");
    done(standby.reach(call(), position));
    done(standby.unfence(call()));
    assertThat(logins(dc2)).isEqualTo(before);
  }

  @Test
  void aLongStatementHoldsUpNoOtherAndALostConnectionIsReplaced() {
    LocalServer server = PostgresSites.instance(dc1).server();
    Deadline deadline = call().deadline();
    CompletableFuture<String> slow =
        CompletableFuture.supplyAsync(() -> server.value("select pg_sleep(600)", deadline));
    String sleeping = " from pg_stat_activity where wait_event = 'PgSleep'";
    dc1.awaitAnswer("select count(*)" + sleeping, "1");
    assertThat(server.routineState(deadline).inRecovery()).isFalse();
    assertThat(slow).isNotDone();
    dc1.query("select pg_cancel_backend(pid)" + sleeping);
    assertThatThrownBy(slow::join).hasMessageContaining("canceling statement");

    dc1.stop("fast");
    dc1.start();
    Psql psql = server.psql(deadline);
    String odd = "it's \\! :x \u001e\n;";
    assertThat(psql.rows(deadline, "values (" + Psql.literal(odd) + ", null), ('', 'b')"))
        .containsExactly(List.of(odd, ""), List.of("", "b"));
    assertThat(psql.rows(deadline, "select ''")).containsExactly(List.of(""));
    assertThat(psql.rows(deadline, "select 1 where false")).isEmpty();
    assertThat(psql.inDatabase("template1").query(deadline, "select current_database()"))
        .containsExactly("template1");
    assertThatThrownBy(() -> psql.query(deadline, "select typo"))
        .isInstanceOf(ConfigurationException.class);
    assertThat(server.routineState(deadline).inRecovery()).isFalse();
    server.pool().close();
  }

  @Test
  void anOpenSessionHidesNoDeadPostmasterAndHoldsUpNoShutdown() throws IOException {
    PostgresDevice device = device(dc1);
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    dc1.run("pg_ctl", "stop", "--no-wait", "-m", "smart", "-D", dc1.dataDir().toString());
    await().atMost(CALL_TIMEOUT).until(() -> !device.check(call()).answered() && !dc1.isRunning());
    dc1.start();
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    signal(dc1, "STOP", Files.readAllLines(dc1.dataDir().resolve("postmaster.pid")).get(0));
    // A signal takes effect only when its process next runs.
    await().atMost(CALL_TIMEOUT).until(() -> !device.check(call(Duration.ofSeconds(2))).answered());
    assertThat(device.check(call(Duration.ofSeconds(1))).detail())
        .contains("no answer from PostgreSQL in time");
    dc1.kill();
    assertThat(device.check(call()).answered()).isFalse();
  }

  @Test
  void reportsTheOwnersCommitQuorumEvenIfCommitsDoNotWaitByDefault() {
    dc1.query("alter system set synchronous_commit = local");
    PostgresDevice standby = device(dc2);
    assertThat(standby.readiness(following(dc1)).quorum()).isNull();
    dc1.query("alter system set synchronous_standby_names = 'ANY 2 (WalReceiver, dc3)'");
    dc1.query("select pg_reload_conf()");
    await()
        .atMost(CALL_TIMEOUT)
        .until(
            () ->
                new Readiness.CommitQuorum(2, true)
                    .equals(standby.readiness(following(dc1)).quorum()));
  }

  @Test
  void aWrongSettingOrLoginIsNotAnOutage() throws IOException {
    assertMisconfigured(device(dc1, Map.of("port", dc2.port())), "with.port");
    assertMisconfigured(
        device(dc1, Map.of("data_dir", dc1.home().resolve("typo").toString())), "with.data_dir");
    assertMisconfigured(device(dc1, Map.of("address", dc2.home().toString())), "with.address");
    assertMisconfigured(device(dc1, Map.of("database", "typo")), "typo");
    assertMisconfigured(device(dc1, Map.of("password", Map.of("secret", "absent"))), "absent");
    dc1.query("create role crowded login connection limit 0");
    assertMisconfigured(device(dc1, Map.of("user", "crowded")), "too many connections");

    dc1.query("create role fencer superuser login password 'the-right-one'");
    Files.writeString(
        dc1.dataDir().resolve("pg_hba.conf"),
        "local all fencer scram-sha-256\nlocal all all trust\n");
    dc1.query("select pg_reload_conf()");
    dc1.awaitAnswer("select pg_conf_load_time() > pg_postmaster_start_time()", "t");
    PostgresDevice device =
        device(dc1, Map.of("user", "fencer", "password", HOST.store("fencer", "mistyped")));
    for (int i = 0; i < 20; i++) {
      assertMisconfigured(device, "password authentication failed");
    }
    assertThat(logged(dc1, "password authentication failed")).isLessThan(6);
    HOST.store("fencer", "the-right-one");
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void aSessionThatIsNoLongerUsedHoldsUpNoShutdown() {
    try (PsqlPool pool = new PsqlPool(Duration.ofSeconds(1))) {
      Psql psql = PostgresSites.instance(dc1).server().psql(call().deadline());
      assertThat(
              new Psql(psql.programs(), psql.server(), Optional.of(pool))
                  .query(call().deadline(), "select 1"))
          .containsExactly("1");
      dc1.stop("smart");
      assertThat(dc1.isRunning()).isFalse();
    }
  }

  @Test
  void aVanishedDirectoryIsAnOutageOnlyIfNothingListens() throws IOException {
    dc1.stop("fast");
    dc1.start("-c listen_addresses=");
    PostgresDevice device = device(dc1);
    Path unmounted = Files.move(dc1.dataDir(), dc1.home().resolve("unmounted"));
    assertMisconfigured(device, "with.data_dir");
    dc1.kill();
    try (ServerSocket unused = new ServerSocket(dc1.port(), 1, InetAddress.getLoopbackAddress())) {
      assertMisconfigured(device, "with.data_dir");
    }
    assertDownAndUnfenced(device);
    assertDownAndUnfenced(device(dc1, Map.of("address", dc1.home().toString())));
    assertDownAndUnfenced(device(dc1, Map.of("address", dc1.address())));
    Files.createDirectory(dc1.dataDir());
    // An empty directory of root's looks like a mount point, so no standby may be built there.
    assertDownAndUnfenced(device, Services.isRoot() ? Reading::noAnswer : Reading::empty);
    assertThat(dc1.dataDir()).isEmptyDirectory();

    Files.move(unmounted, dc1.dataDir(), StandardCopyOption.REPLACE_EXISTING);
    dc1.start();
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  private static void assertDownAndUnfenced(PostgresDevice device) {
    assertDownAndUnfenced(device, Reading::empty);
  }

  private static void assertDownAndUnfenced(
      PostgresDevice device, Function<String, Reading> expected) {
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    Reading reading = device.check(call());
    assertThat(reading).isEqualTo(expected.apply(reading.detail()));
    assertThat(reading.detail()).contains("not running", "mount its disk");
  }
}
