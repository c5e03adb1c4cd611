package io.fenceline.drivers.sqltoken;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The driver and the SQL that users load, on a real server, as roles with the documented grants.
 */
class SqlTokenTest {
  private static final Path SQL =
      Path.of(System.getProperty("fenceline.root"), "docs/examples/sql-token.sql");
  private static final String STALE = "FL001";
  private static final String NOT_YET = "FL002";
  private static final String ACCEPTED = "accepted";
  private static final Duration TIMEOUT = Duration.ofSeconds(90);
  private static PostgresServer server;

  /** Every test's plan has a name that would break SQL text. */
  private final String plan = "o'brien \"$$ ; -- " + UUID.randomUUID();

  private final Fence device = device(Map.of());

  @BeforeAll
  static void start() throws Exception {
    server =
        PostgresServer.primary(
            ServerLocation.loopback(),
            "fsync = on",
            "max_prepared_transactions = 4",
            // Defaults that the driver must not inherit.
            "synchronous_commit = off",
            "wal_writer_delay = 10s",
            "default_transaction_isolation = 'repeatable read'");
    server.query(Files.readString(SQL));
    server.query(
        """
        create role fencer login; create role app login;
        create table writes (plan text); grant insert on writes to app;
        grant usage on schema fenceline to app, fencer;
        grant select on all tables in schema fenceline to fencer;
        grant execute on function fenceline.fence, fenceline.unfence to fencer;
        checkpoint
        """);
  }

  @AfterAll
  static void stop() {
    if (server != null) {
      server.close();
    }
  }

  @Test
  void onlyTheUnfencedSitesCurrentTokenIsAccepted() {
    assertThat(device.check(call("dc2", 0)).durable()).as("before adoption").isTrue();
    assertThat(write("dc1", 1)).isEqualTo(NOT_YET);
    unfence("dc1", 1);
    assertThat(device.check(call("dc1", 1))).isEqualTo(Reading.notFenced("accepts token 1"));
    assertThat(List.of(write("dc1", 0), write("dc1", 1), write("dc1", 2), write("dc2", 1)))
        .containsExactly(STALE, ACCEPTED, NOT_YET, NOT_YET);

    fence("dc1", 2);
    assertThat(List.of(write("dc1", 1), write("dc1", 2))).containsOnly(STALE);
    assertThat(device.check(call("dc1", 9)).durable()).as("at any later generation").isTrue();
  }

  @Test
  void aPromotionRefusesTheOldTokenThoughALowerLevelProvedTheFence() {
    unfence("dc1", 1);
    unfence("dc2", 2);
    assertThat(write("dc1", 1)).isEqualTo(STALE);
    assertThat(state("dc1")).isEqualTo(FenceState.FENCED);
  }

  @Test
  void noCallAtOrBelowTheOwnersGenerationDisturbsItsTransaction() throws Exception {
    unfence("dc2", 7);
    try (Connection owner = writer()) {
      insert(owner, "dc2", 7);
      fence("dc1", 7);
      unfence("dc2", 7);
      assertThat(device.fence(call("dc2", 6)).detail()).contains("is late");
      assertThat(device.unfence(call("dc1", 6)).detail()).contains("is late");
      assertThat(device.unfence(call("dc1", 7)).kind()).isEqualTo(Outcome.Kind.FAILED);
      assertThat(device.unfence(call("dc3", 7)).kind()).isEqualTo(Outcome.Kind.FAILED);
      owner.commit();
    }
    assertThat(write("dc2", 7)).isEqualTo(ACCEPTED);
    assertThat(write("dc1", 7)).isEqualTo(STALE);
  }

  @Test
  void callsInAnyOrderLeaveOnlyTheLastOwnerAndNeverBringATokenBack() {
    Random random = new Random(4);
    List<String> owners = List.of("dc1", "dc2", "dc1", "dc1", "dc3", "dc2");
    List<Runnable> calls = new ArrayList<>();
    for (int generation = 0; generation < owners.size(); generation++) {
      for (String site : List.of("dc1", "dc2", "dc3")) {
        int at = generation;
        calls.add(
            site.equals(owners.get(at))
                ? () -> device.unfence(call(site, at))
                : () -> device.fence(call(site, at)));
      }
    }
    List<Long> accepted = new ArrayList<>();
    while (!calls.isEmpty()) {
      // Mostly early calls first, so that several owners get their turn.
      calls.remove(random.nextInt(Math.min(calls.size(), 7))).run();
      List<Long> now =
          server
              .query(
                  "select generation from fenceline.floors where not fenced and plan = " + quoted())
              .lines()
              .map(Long::valueOf)
              .toList();
      assertThat(now).hasSizeLessThan(2);
      accepted.addAll(now);
    }
    assertThat(accepted).isSorted().endsWith(5L);
    assertThat(accepted.get(0)).isLessThan(5L);
    assertThat(write("dc2", 5)).isEqualTo(ACCEPTED);
  }

  @Test
  void anOpenTransactionIsEndedBeforeTheSiteReadsFenced() throws Exception {
    unfence("dc1", 1);
    try (Connection frozen = writer()) {
      insert(frozen, "dc1", 1);
      fence("dc1", 2);
      assertThatThrownBy(frozen::commit).isInstanceOf(SQLException.class);
    }
    assertThat(written()).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {Connection.TRANSACTION_REPEATABLE_READ, Connection.TRANSACTION_SERIALIZABLE})
  void aSnapshotFromBeforeTheFenceDoesNotPass(int isolation) throws Exception {
    unfence("dc1", 1);
    try (Connection early = writer()) {
      early.setTransactionIsolation(isolation);
      execute(early, "select 1");
      fence("dc1", 2);
      assertThatThrownBy(() -> insert(early, "dc1", 1))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("40001"));
    }
  }

  @Test
  void aPreparedTransactionKeepsTheSiteUnfencedEvenAcrossACrashAndIsNamed() throws Exception {
    unfence("dc1", 1);
    try (Connection writer = writer()) {
      insert(writer, "dc1", 1);
      execute(writer, "prepare transaction 'order-17'");
    }
    assertThat(device.fence(call("dc1", 2)).detail()).contains("'order-17'", "ROLLBACK PREPARED");
    server.kill();
    server.start();
    assertThat(device.unfence(call("dc2", 2)).detail()).contains("'order-17'");
    assertThat(state("dc1")).isEqualTo(FenceState.NOT_FENCED);
    assertThat(write("dc2", 2)).isEqualTo(NOT_YET);
    server.query("rollback prepared 'order-17'");
    fence("dc1", 2);
  }

  @Test
  void busyWritersNeitherStarveAFenceNorCommitAfterIt() {
    unfence("dc1", 1);
    AtomicInteger acknowledged = new AtomicInteger();
    Runnable untilStale =
        () -> {
          for (String result = "";
              !result.equals(STALE);
              result = write("dc1", 1, "select pg_sleep(0.1)")) {
            acknowledged.addAndGet(result.equals(ACCEPTED) ? 1 : 0);
          }
        };
    List<CompletableFuture<Void>> writers =
        Stream.generate(
                () -> CompletableFuture.runAsync(untilStale, task -> new Thread(task).start()))
            .limit(6)
            .toList();
    await().atMost(TIMEOUT).until(() -> acknowledged.get() > 12);
    fence("dc1", 2);
    int atTheFence = written();
    writers.forEach(CompletableFuture::join);
    assertThat(written()).isEqualTo(atTheFence).isGreaterThanOrEqualTo(acknowledged.get());
  }

  @Test
  void aFenceOutlastsACrashAndAReloadOfTheSql() throws Exception {
    unfence("dc1", 1);
    server.query("checkpoint");
    fence("dc1", 2);
    server.kill();
    server.start();
    server.query(Files.readString(SQL));
    assertThat(write("dc1", 1)).isEqualTo(STALE);
  }

  @Test
  void aWriterCannotMoveAFloorOrPassWithoutAToken() throws Exception {
    unfence("dc1", 1);
    assertThat(device(Map.of("user", "app")).unfence(call("dc1", 2)).detail())
        .contains("permission denied");
    assertThatThrownBy(
            () -> server.query("select fenceline.check_token(" + quoted() + ", 'dc1', null)"))
        .hasMessageContaining("needs a plan, a site and a generation");
  }

  @Test
  void offLoopbackItLogsInOnlyToAVerifiedServerUnlessThePlanSaysOtherwise() {
    // This spelling does not count as loopback, and still leads to the test's own servers.
    String host = "::ffff:" + server.address();
    assertRefusesToLogIn(device(Map.of("host", host)));
    assertThat(device(Map.of("host", host, "sslmode", "prefer")).fence(call("dc1", 3)).kind())
        .isEqualTo(Outcome.Kind.DONE);

    try (PostgresServer unverified = server.newStandby(ServerLocation.loopback())) {
      unverified.query(
          "copy (select where false) to program"
              + " 'openssl req -x509 -nodes -subj /CN=db -keyout server.key -out server.crt'");
      unverified.append("postgresql.conf", "ssl = on");
      unverified.stop("fast");
      unverified.start();
      assertRefusesToLogIn(device(Map.of("host", host, "port", unverified.port())));
      Fence trusting =
          device(Map.of("host", host, "port", unverified.port(), "sslmode", "require"));
      assertThat(trusting.check(call("dc1", 3)).detail()).contains("is a standby");
    }
  }

  private void assertRefusesToLogIn(Fence remote) {
    Reading reading = remote.check(call("dc1", 3));
    assertThat(reading.isMisconfigured()).as(reading.detail()).isTrue();
    assertThat(reading.detail()).contains("sslmode is verify-full", "with.sslmode");
  }

  @Test
  void theWrongDatabaseProvesNothing() {
    Reading empty = device.check(call("dc1", 3));
    assertThat(empty.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(empty.detail()).contains("no floor for this plan");
    fence("dc1", 3);
    assertThat(device(Map.of("database", "template1")).check(call("dc1", 3)).detail())
        .contains("load sql-token.sql");
    assertThat(device(Map.of("sslmode", "require")).fence(call("dc1", 3)).kind())
        .isEqualTo(Outcome.Kind.FAILED);
    assertThat(device(Map.of("port", Services.freePort())).fence(call("dc1", 3)).kind())
        .isEqualTo(Outcome.Kind.NO_ANSWER);
    try (PostgresServer standby = server.newStandby(ServerLocation.loopback())) {
      Fence there = device(Map.of("port", standby.port()));
      assertThat(there.check(call("dc1", 3)).detail()).contains("is a standby");
      standby.append("postgresql.conf", "fsync = off");
      standby.promote();
      standby.query("select pg_reload_conf()");
      await()
          .atMost(TIMEOUT)
          .until(() -> there.check(call("dc1", 3)).detail().contains("fsync off"));
      assertThat(there.check(call("dc1", 3)).durable()).isFalse();
      assertThat(there.transience(call("dc1", 3), Reading.notFenced(""))).isPresent();
      assertThat(device.transience(call("dc1", 3), Reading.notFenced(""))).isEmpty();
    }
  }

  private static Fence device(Map<String, Object> overrides) {
    Map<String, Object> with =
        new HashMap<>(
            Map.of(
                "host",
                server.address(),
                "port",
                server.port(),
                "database",
                "postgres",
                "user",
                "fencer"));
    with.putAll(overrides);
    return (Fence) new SqlTokenDriver().open(new Settings(with), new TestHost(server.home()));
  }

  private Call call(String site, long generation) {
    return new Call(plan, site, "token", generation, Deadline.after(TIMEOUT), null, null);
  }

  private FenceState state(String site) {
    return device.check(call(site, 1)).state();
  }

  private void fence(String site, long generation) {
    assertThat(device.fence(call(site, generation)))
        .isEqualTo(Outcome.done("refuses tokens up to " + generation));
    assertThat(state(site)).isEqualTo(FenceState.FENCED);
  }

  private void unfence(String site, long generation) {
    assertThat(device.unfence(call(site, generation)))
        .isEqualTo(Outcome.done("accepts token " + generation));
  }

  private static Connection writer() throws SQLException {
    Connection connection =
        DriverManager.getConnection(server.jdbcUrl().replace("user=postgres", "user=app"));
    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    connection.setAutoCommit(false);
    return connection;
  }

  private void insert(Connection connection, String site, long token) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement(
            "insert into writes select ? from fenceline.check_token(?, ?, ?)")) {
      insert.setString(1, plan);
      insert.setString(2, plan);
      insert.setString(3, site);
      insert.setLong(4, token);
      insert.execute();
    }
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** One whole transaction: ACCEPTED, or the error's SQLSTATE. */
  private String write(String site, long token, String... then) {
    try (Connection connection = writer()) {
      insert(connection, site, token);
      for (String sql : then) {
        execute(connection, sql);
      }
      connection.commit();
      return ACCEPTED;
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }

  private int written() {
    return Integer.parseInt(server.query("select count(*) from writes where plan = " + quoted()));
  }

  private String quoted() {
    return "'" + plan.replace("'", "''") + "'";
  }
}
