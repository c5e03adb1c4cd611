package io.fenceline.lab.sites;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.route.RouteStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.testkit.postgres.PgbouncerServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Clients behind a real PgBouncer. {@code -Dmoves=N} sets the number of switchovers. */
class RoutedClientsTest extends LabTestBase {
  private static final int MOVES = Integer.getInteger("moves", 4);
  private static final String SETTINGS =
      "replication: {mode: sync}\nfailover: {automatic: true, cooldown_seconds: 1}\n";

  private PooledClients clients;
  private Site owner;
  private long generation = 1;

  @BeforeAll
  void start() {
    lab.build(2);
    dc1 = lab.site(1);
    dc2 = lab.site(2);
    owner = dc1;
    clients = new PooledClients(lab);
    lab.serve(SETTINGS + clients.routesYaml());
    awaitReady(dc1, 1);
    clients.start();
    clients.awaitWrites(dc1);
  }

  @AfterAll
  void stopPooler() {
    if (clients != null) {
      clients.close();
    }
  }

  @Test
  @Order(1)
  void switchoversByCommandAndByCommitRaiseNoShield() {
    for (int move = 0; move < MOVES; move++) {
      Site to = standby();
      String yaml = "move: {to: %s, from_generation: %d}\n".formatted(to.name(), generation);
      switchOver(
          move % 4 < 2
              ? this::requestSwitchover
              : () -> lab.commit(SETTINGS + clients.routesYaml() + yaml));
    }

    assertThat(history(Event.SHIELD_RAISED)).isEmpty();
    assertThat(history(Event.ROUTE_FAILED)).isEmpty();
    assertThat(route().pointsAt()).isEqualTo(new SiteName(owner.name()));
  }

  @Test
  @Order(2)
  void aLeaderThatIsKilledDuringAHoldLeavesNobodyWaiting() {
    while (nodes.awaitLeader().equals(lab.witness().node())) {
      restartNode(lab.witness());
    }
    Host leader = (nodes.awaitLeader().equals(dc1.host.node()) ? dc1 : dc2).host;
    awaitReady(owner, generation);

    // An open transaction keeps the switchover at the hold until it ends.
    try (Connection open = connect()) {
      open.setAutoCommit(false);
      open.createStatement().execute("select 1");
      requestSwitchover();
      nodes.await("the hold", clients.pooler::isPaused);
      leader.killNode();
      leader.startNode();
      open.commit();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }

    PlanStatus after =
        await(
            "the end of the switchover",
            status -> status.operation() == null && status.canFailOver());
    owner = after.owner().value().equals("dc1") ? dc1 : dc2;
    generation = after.generation().value();
    clients.awaitWrites(owner);
    assertThat(clients.pooler.isPaused()).isFalse();
  }

  @Test
  @Order(3)
  void noClientHasSeenAnErrorOrLostACommitAfterARestartOfThePoolersNode() {
    restartNode(lab.witness());
    clients.awaitWrites(owner);

    assertThat(clients.stopAndCheck(owner)).isNotEmpty();
  }

  @Test
  @Order(4)
  void aPoolerThatIsDownBlocksNoFailoverAndIsPointedWhenItIsBack() {
    await("a standby in sync", status -> status.canFailOver() && status.replication().lossless());
    Site survivor = standby();
    clients.pooler.kill();
    owner.crash();

    awaitActive(survivor, generation + 1);
    await(
        "the route's failure",
        status ->
            status.attention().stream()
                .anyMatch(finding -> finding.code() == Finding.Code.ROUTE_FAILING));
    clients.pooler.start();

    nodes.await(
        "the route",
        () ->
            route().problem() == null && new SiteName(survivor.name()).equals(route().pointsAt()));
    assertThat(clients.pooler.pointsAt())
        .isEqualTo(survivor.db().address() + ":" + Site.POSTGRES_PORT);
  }

  private Connection connect() throws SQLException {
    String tunnel =
        lab.clients.tunnel(Network.OPERATOR, clients.pooler.address(), clients.pooler.port());
    return DriverManager.getConnection(
        "jdbc:postgresql://%s/%s?user=postgres&sslmode=disable&prepareThreshold=0"
            .formatted(tunnel, PgbouncerServer.DATABASE));
  }

  private void restartNode(Host host) {
    host.node().stop();
    nodes.awaitLeader();
    host.startNode();
    nodes.awaitLeader();
  }

  private void switchOver(Runnable request) {
    request.run();
    clients.awaitSwitchover(standby(), generation + 1);
    owner = standby();
    generation++;
  }

  private void requestSwitchover() {
    post("failover", Map.of("to", standby().name(), "planned", true)).expect(202);
  }

  private Site standby() {
    return owner.equals(dc1) ? dc2 : dc1;
  }

  private RouteStatus route() {
    return status().routes().get(new TargetName("pool"));
  }
}
