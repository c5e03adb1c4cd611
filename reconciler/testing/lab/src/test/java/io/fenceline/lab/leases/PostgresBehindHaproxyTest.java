package io.fenceline.lab.leases;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.Lease;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** PostgreSQL behind the example HAProxy, with self-fencing off. */
class PostgresBehindHaproxyTest {
  private static final String PLAN = "erp-db";
  private static final int MEMBERS = 3;

  @TempDir Path directory;
  private Deployment lab;
  private Nodes nodes;
  private PostgresServer dc1;
  private PostgresServer dc2;
  private String viewer;
  private int acknowledged;

  @Test
  void clientsRideOutARestartOfEachNodeAndTheLossOfEtcdThenFollowAFailover() throws Exception {
    try (PostgresPair databases = PostgresPair.start();
        Deployment deployment = Deployment.in(directory, MEMBERS)) {
      adopt(databases, deployment);
      try (Haproxy proxy = Haproxy.start(directory, viewer, site("dc1", dc1), site("dc2", dc2))) {
        nodes.await(
            "the first checks",
            () -> proxy.timesDown("database/dc2") > 0 && Session.destination(proxy) == dc1.port());
        rideOutRestarts(proxy);
        rideOutTheLossOfEtcd(proxy);
        followAFailover(proxy);
      }
    }
  }

  private void adopt(PostgresPair databases, Deployment deployment) {
    lab = deployment;
    nodes = lab.nodes();
    dc1 = databases.dc1();
    dc2 = databases.dc2();
    viewer = new TokenFile(directory.resolve("tokens")).create("haproxy", TokenRole.VIEWER);
    String yaml =
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        initial_owner: dc1
        sites:
          dc1: {targets: [{name: db, driver: postgres, timeout_seconds: 60, with: %s}]}
          dc2: {targets: [{name: db, driver: postgres, timeout_seconds: 60, with: %s}]}
        fencing: {recheck_seconds: 2}
        """;
    lab.workspace()
        .repository()
        .commit(PLAN, yaml.formatted(PLAN, dc1.settingsYaml(), dc2.settingsYaml()));
    lab.start("dc1", List.of("dc1", "dc2"));
    nodes.awaitStatus(PLAN, "adopted", activeAt("dc1", 1));
  }

  private void rideOutRestarts(Haproxy proxy) throws SQLException {
    try (Session session = Session.through(proxy)) {
      for (String name : List.of("dc1", "dc2")) {
        long downBefore = proxy.timesDown("running/" + name);
        nodes.named(name).stop();
        nodes.await(
            "HAProxy to miss the node", () -> proxy.timesDown("running/" + name) > downBefore);
        nodes.named(name).start();
        nodes.awaitLeader();
        assertThat(write(session)).isEqualTo(dc1.port());
      }
    }
    assertThat(proxy.timesDown("database/dc1")).as(proxy.program().output()).isZero();
  }

  private void rideOutTheLossOfEtcd(Haproxy proxy) throws SQLException {
    nodes.await("dc1 in service", () -> Session.destination(proxy) == dc1.port());
    try (Session session = Session.through(proxy)) {
      long downBefore = proxy.timesDown("database/dc1");
      long unknownBefore = proxy.timesDown("nodes/dc1");
      IntStream.range(0, MEMBERS).forEach(lab.etcd()::kill);
      nodes.await(
          "HAProxy to find the store gone, with a client writing",
          () -> write(session) == dc1.port() && proxy.timesDown("nodes/dc1") > unknownBefore);
      Lease repeated =
          nodes
              .named("dc1")
              .api()
              .get(Api.PLANS + PLAN + "/active?site=dc1&on_unknown=last")
              .expect(200)
              .as(Lease.class);
      assertThat(repeated.stale()).isTrue();

      assertThat(write(session)).as("the session from before").isEqualTo(dc1.port());
      try (Session newcomer = Session.through(proxy)) {
        assertThat(write(newcomer)).isEqualTo(dc1.port());
      }
      assertThat(proxy.timesDown("database/dc1"))
          .as(proxy.program().output())
          .isEqualTo(downBefore);
    }
    IntStream.range(0, MEMBERS).forEach(lab.etcd()::restart);
    nodes.awaitLeader();
  }

  private void followAFailover(Haproxy proxy) throws SQLException {
    nodes.await(
        "an accepted failover",
        () ->
            nodes
                    .api()
                    .post(PLAN, "failover", Map.of("to", "dc2", "expected_generation", 1))
                    .status()
                == 202);
    nodes.awaitStatus(PLAN, "moved", activeAt("dc2", 2));
    nodes.await("clients sent to dc2", () -> Session.destination(proxy) == dc2.port());
    try (Session session = Session.through(proxy)) {
      assertThat(write(session)).isEqualTo(dc2.port());
    }
    assertThat(dc2.query("select count(*) from writes")).isEqualTo(String.valueOf(acknowledged));
  }

  private int write(Session session) throws SQLException {
    int port = session.write(acknowledged);
    acknowledged++;
    return port;
  }

  private Haproxy.Site site(String name, PostgresServer server) {
    return new Haproxy.Site(server.port(), nodes.named(name).api().url().getPort());
  }
}
