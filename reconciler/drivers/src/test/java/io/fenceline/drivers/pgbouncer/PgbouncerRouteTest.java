package io.fenceline.drivers.pgbouncer;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Outcome.Kind;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PgbouncerServer;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real PgBouncer before one PostgreSQL, whose two addresses stand for two sites. */
class PgbouncerRouteTest {
  private static final String DC1 = "127.0.0.1";
  private static final String DC2 = "127.0.0.2";

  private static PostgresServer server;

  private final TestHost host = new TestHost(Path.of(""));
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private PgbouncerServer pooler;
  private HoldableRoute route;

  @BeforeAll
  static void startServer() {
    server = PostgresServer.primary(new ServerLocation(DC1, Services.freePort(), List.of()));
    server.stop("fast");
    server.start("-h", DC1 + "," + DC2);
  }

  @AfterAll
  static void stopServer() {
    if (server != null) {
      server.close();
    }
  }

  @BeforeEach
  void startPooler() {
    host.store("pooler", PgbouncerServer.ADMIN_PASSWORD);
    // A back-off that is not ended outlasts the test.
    pooler =
        PgbouncerServer.start(
            ServerLocation.loopback(),
            DC1,
            server.port(),
            "server_login_retry = 600",
            "log_disconnections = 1");
    route = open(Map.of());
  }

  @AfterEach
  void stopPooler() {
    threads.shutdownNow();
    if (pooler != null) {
      route.close();
      pooler.close();
    }
  }

  @Test
  void busyClientsSeeNoErrorInTwentySwitchovers() throws Exception {
    AtomicBoolean stop = new AtomicBoolean();
    AtomicReference<String> stopped = new AtomicReference<>("");
    Set<String> reached = ConcurrentHashMap.newKeySet();
    List<Future<?>> clients = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      Connection client = connect();
      clients.add(
          threads.submit(
              () -> {
                try (client) {
                  client.setAutoCommit(false);
                  while (!stop.get()) {
                    String site = siteOf(client);
                    assertThat(site).isNotEqualTo(stopped.get());
                    client.commit();
                    reached.add(site);
                  }
                }
                return null;
              }));
    }
    for (int move = 0; move < 20; move++) {
      String from = move % 2 == 0 ? DC1 : DC2;
      String to = move % 2 == 0 ? DC2 : DC1;
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofSeconds(60))
          .until(() -> reached.contains(from) || clients.stream().anyMatch(Future::isDone));
      assertDone(route.hold(call(), at(from)));
      stopped.set(from);
      reached.remove(to);
      assertDone(route.point(call(), at(to)));
      assertDone(route.release(call(), at(to)));
    }
    stop.set(true);
    for (Future<?> client : clients) {
      client.get(60, TimeUnit.SECONDS);
    }
  }

  @Test
  void aTransactionThatWillNotEndFailsTheHoldAndIsEndedByThePoint() throws Exception {
    try (Connection stuck = connect()) {
      stuck.setAutoCommit(false);
      assertThat(siteOf(stuck)).isEqualTo(DC1);
      Outcome hold = route.hold(call(Duration.ofSeconds(2)), at(DC1));
      assertThat(hold)
          .isEqualTo(Outcome.failed("erp is paused, but clients still use server connections: 1"));

      assertDone(route.point(call(), at(DC2)));
      assertThatThrownBy(() -> siteOf(stuck)).isInstanceOf(SQLException.class);
      assertThat(pooler.isPaused()).isTrue();
      assertDone(route.release(call(), at(DC2)));
      assertThat(siteOfNewClient()).isEqualTo(DC2);
    }
  }

  @Test
  void aMoveWithNoHoldEndsOpenTransactionsAndLeavesNothingPaused() throws Exception {
    try (Connection open = connect()) {
      open.setAutoCommit(false);
      siteOf(open);
      assertDone(route.point(call(), at(DC1)));
      assertThat(siteOf(open)).isEqualTo(DC1);

      assertDone(route.point(call(), at(DC2)));
      assertThatThrownBy(() -> siteOf(open)).isInstanceOf(SQLException.class);
      assertThat(siteOfNewClient()).isEqualTo(DC2);
    }
  }

  @Test
  void anIdleClientOfAHealthyPoolSurvivesAMoveWithNoHold() throws Exception {
    try (Connection idle = connect()) {
      assertThat(siteOf(idle)).isEqualTo(DC1);
      assertDone(route.point(call(), at(DC2)));
      assertThat(siteOf(idle)).isEqualTo(DC2);
    }
  }

  @Test
  void afterACrashClientsDoNotWaitForTheLoginBackOff() throws Exception {
    Future<String> waiting = failALogin();
    assertDone(route.point(call(), at(DC2)));
    assertThatThrownBy(() -> waiting.get(60, TimeUnit.SECONDS))
        .hasCauseInstanceOf(SQLException.class);
    assertThat(siteOfNewClient()).isEqualTo(DC2);
  }

  @Test
  void aReleaseEndsTheLoginBackOffAndRestoresTheSetting() throws Exception {
    Future<String> waiting = failALogin();
    assertDone(route.hold(call(), at(DC1)));
    assertDone(route.point(call(), at(DC2)));
    assertDone(route.release(call(), at(DC2)));
    assertThat(waiting.get(60, TimeUnit.SECONDS)).isEqualTo(DC2);
    assertThat(pooler.console("SHOW CONFIG"))
        .anySatisfy(row -> assertThat(row).containsValues("server_login_retry", "600"));
  }

  @Test
  void anotherPausedDatabaseDoesNotDelayAHold() throws Exception {
    Files.writeString(
        pooler.file(),
        "Erp-2.b = host=%s port=%d dbname=postgres\n".formatted(DC1, server.port()),
        StandardOpenOption.APPEND);
    pooler.console("RELOAD");
    try (Connection stuck = connect();
        Connection other =
            DriverManager.getConnection(pooler.jdbcUrl().replace("/erp?", "/Erp-2.b?"));
        HoldableRoute second = open(Map.of("database", "Erp-2.b"))) {
      siteOf(other);
      stuck.setAutoCommit(false);
      siteOf(stuck);
      assertThat(route.hold(call(Duration.ofMillis(500)), at(DC1)).kind()).isNotEqualTo(Kind.DONE);
      assertDone(second.hold(call(), at(DC1)));
      assertDone(second.point(call(), at(DC2)));
      assertDone(second.release(call(), at(DC2)));
      assertThat(siteOf(other)).isEqualTo(DC2);
      assertThat(siteOf(stuck)).isEqualTo(DC1);
    }
  }

  @Test
  void aPoolerThatRestartsDuringAHoldReadsAsNotHeldAndStartsAtTheNewOwner() throws Exception {
    assertDone(route.hold(call(), at(DC1)));
    pooler.kill();
    pooler.start();
    assertThat(route.readRoute(call(), at(DC1)).held()).isFalse();
    assertDone(route.hold(call(), at(DC1)));

    pooler.kill();
    assertThat(route.point(call(), at(DC2)).kind()).isEqualTo(Kind.NO_ANSWER);
    pooler.start();
    assertThat(siteOfNewClient()).isEqualTo(DC2);
    assertDone(route.release(call(), at(DC2)));
  }

  @Test
  void onlyTheEntrysHostAndPortChange() throws Exception {
    String text =
        """
        ; managed by fenceline\r
        ; erp = host=old
        erp2 = host=old port=1
          erp\t= connect_query='select '' host=x port=2 '' ' host = %s dbname=postgres%s \r
        [users]
        erp = pool_mode=session
        """;
    Files.writeString(pooler.file(), text.formatted("'old'", ""));
    Object owner = Files.getOwner(pooler.file());
    Path link = Files.createSymbolicLink(pooler.home().resolve("link"), pooler.file());
    try (HoldableRoute linked = open(Map.of("file", link.toString()))) {
      // The pooler has not been reloaded, and would send clients elsewhere after a restart.
      assertThat(linked.readRoute(call(), at(DC1)).pointing()).isEqualTo(Pointing.ELSEWHERE);
      assertDone(linked.point(call(), at(DC2)));
    }
    assertThat(Files.readString(pooler.file()))
        .isEqualTo(text.formatted(DC2, " port=" + server.port()));
    assertThat(Files.getOwner(pooler.file())).isEqualTo(owner);
    assertThat(Files.getPosixFilePermissions(pooler.file()))
        .isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
    assertThat(link).isSymbolicLink();
  }

  @Test
  void aFileOrHostThatDoesNotFitIsRefusedAndNothingIsWritten() throws Exception {
    assertThat(route.point(call(), at("x user=root\n[pgbouncer]")).detail())
        .contains("neither a host name nor an IP address");
    Map<String, String> refusals =
        Map.of(
            "erp = host=a\n", "does not start with",
            "; managed by fenceline\nerp2 = host=a\n", "has no entry for the database erp",
            "; managed by fenceline\nerp = password='hunter2 host=a\n", "databases.ini:2: ");
    for (var refusal : refusals.entrySet()) {
      Files.writeString(pooler.file(), refusal.getKey());
      assertThat(route.point(call(), at(DC2)).detail())
          .contains(refusal.getValue())
          .doesNotContain("hunter2");
      assertThat(route.check(call()).isMisconfigured()).isTrue();
      assertThat(pooler.file()).hasContent(refusal.getKey());
    }
    Files.delete(pooler.file());
    assertThat(route.point(call(), at(DC2)).detail()).contains("is not a file");
    assertThat(pooler.file()).doesNotExist();
  }

  @Test
  void aFileThatThePoolerDoesNotReadIsFoundOut() throws Exception {
    Path copy = Files.copy(pooler.file(), pooler.home().resolve("copy.ini"));
    try (HoldableRoute wrong = open(Map.of("file", copy.toString()))) {
      assertThat(wrong.point(call(), at(DC2)).detail()).contains("configuration includes " + copy);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"scram-sha-256", "md5", "plain"})
  void itLogsInWithEachMethodAndReportsAWrongPassword(String method) {
    pooler.console("SET auth_type = '" + method + "'");
    host.store("pooler", "wrong-password");
    Reading refused = route.check(call());
    assertThat(refused.isMisconfigured()).as("%s", refused).isTrue();
    assertThat(refused.detail()).contains("refused the login of admin");
    host.store("pooler", PgbouncerServer.ADMIN_PASSWORD);
    try (HoldableRoute overUnixSocket = open(Map.of("host", pooler.home().toString()))) {
      assertThat(overUnixSocket.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    }
    assertThat(route.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  /** Points the pooler at a dead server, and returns a client that waits for the next login. */
  private Future<String> failALogin() {
    assertDone(
        route.point(call(), new RouteDestination("dc3", DC1, Services.freePort(), List.of())));
    Future<String> client = threads.submit(this::siteOfNewClient);
    await().atMost(Duration.ofSeconds(60)).until(() -> pooler.log().contains("connect failed"));
    return client;
  }

  private HoldableRoute open(Map<String, Object> changes) {
    Map<String, Object> settings = new HashMap<>(pooler.settings("pooler"));
    settings.putAll(changes);
    return (HoldableRoute) new PgbouncerRouteDriver().open(new Settings(settings), host);
  }

  private static RouteDestination at(String address) {
    return new RouteDestination("site", address, server.port(), List.of());
  }

  private Connection connect() throws SQLException {
    return DriverManager.getConnection(pooler.jdbcUrl() + "&socketTimeout=60");
  }

  private String siteOfNewClient() throws SQLException {
    try (Connection client = connect()) {
      return siteOf(client);
    }
  }

  private static String siteOf(Connection client) throws SQLException {
    try (Statement statement = client.createStatement();
        ResultSet row = statement.executeQuery("select host(inet_server_addr())")) {
      row.next();
      return row.getString(1);
    }
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as("%s", outcome).isEqualTo(Kind.DONE);
  }
}
