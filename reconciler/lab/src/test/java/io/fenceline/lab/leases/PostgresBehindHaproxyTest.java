package io.fenceline.lab.leases;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.TokenFile;
import io.fenceline.core.view.Lease;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Disk;
import io.fenceline.lab.support.Nodes;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** PostgreSQL behind the example HAProxy and start guard, with self-fencing off. */
class GuardedPostgresTest {
  private static final String PLAN = "erp-db";
  private static final int MEMBERS = 3;
  private static final int START = 0;
  private static final int SKIP = 1;
  private static final int FAIL = 255;

  @TempDir Path directory;
  private Deployment lab;
  private Nodes nodes;
  private PostgresServer dc1;
  private PostgresServer dc2;
  private String viewer;
  private int acknowledged;

  @Test
  @Tag("long")
  void clientsRideOutTheLossOfEtcdThenFollowAFailoverAndTheOldPrimaryStaysDown() throws Exception {
    try (PostgresPair databases = PostgresPair.start();
        Deployment deployment = Deployment.in(directory, MEMBERS)) {
      adopt(databases, deployment);
      try (Haproxy proxy = Haproxy.start(directory, viewer, site("dc1", dc1), site("dc2", dc2))) {
        nodes.await(
            "the first checks",
            () -> proxy.timesDown("database/dc2") > 0 && Session.destination(proxy) == dc1.port());
        rideOutTheLossOfEtcd(proxy);
        followAFailover(proxy);
      }
      keepTheOldPrimaryDown();
    }
  }

  @Test
  void systemdAcceptsTheDropInOnDebiansUnit() throws Exception {
    Path analyze = Services.program("systemd-analyze", "systemd");
    Path unit = Path.of("/lib/systemd/system/postgresql@.service");
    if (!Files.exists(unit)) {
      throw Services.missing(unit + " is not installed: apt-get install postgresql");
    }
    Files.copy(unit, directory.resolve(unit.getFileName()));
    Disk.write(
        directory.resolve("postgresql@15-main.service.d/fenceline.conf"),
        Disk.read(Program.example("postgresql-fenceline.conf"))
            .replace("/usr/local/bin", Program.example("").toString()));
    ProcessBuilder verify =
        new ProcessBuilder(
            analyze.toString(),
            "verify",
            "--man=no",
            directory.resolve("postgresql@15-main.service").toString());
    // At this level it prints the unit as it understood it.
    verify.environment().put("SYSTEMD_LOG_LEVEL", "debug");
    Program verified = Program.start(verify, directory);
    assertThat(verified.awaitExit()).as(verified.output()).isZero();
    assertThat(verified.output())
        .containsSubsequence(
            "ExecCondition", "postgres-start-guard /var/lib/postgresql/15/main erp-db --site dc1")
        .doesNotContainPattern("fenceline\\.conf:\\d+:");
  }

  private void adopt(PostgresPair databases, Deployment deployment) {
    lab = deployment;
    nodes = lab.nodes();
    dc1 = databases.dc1();
    dc2 = databases.dc2();
    viewer = new TokenFile(directory.resolve("tokens")).create("haproxy", Role.VIEWER);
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

  private void rideOutTheLossOfEtcd(Haproxy proxy) throws SQLException {
    assertThat(guard("dc1", dc1, 60)).isEqualTo(START);
    nodes.await("dc1 in service", () -> Session.destination(proxy) == dc1.port());
    try (Session session = Session.through(proxy)) {
      long downBefore = proxy.timesDown("database/dc1");
      long unknownBefore = proxy.timesDown("fresh/dc1");
      IntStream.range(0, MEMBERS).forEach(lab.etcd()::kill);
      nodes.await(
          "HAProxy to find the store gone, with a client writing",
          () -> write(session) == dc1.port() && proxy.timesDown("fresh/dc1") > unknownBefore);
      Lease repeated =
          nodes
              .named("dc1")
              .api()
              .get(Api.PLANS + PLAN + "/active?site=dc1&on_unknown=last")
              .expect(200)
              .as(Lease.class);
      assertThat(repeated.stale()).isTrue();

      assertThat(guard("dc1", dc1, 0)).as("a primary, with no answer").isEqualTo(FAIL);
      assertThat(guard("dc2", dc2, 0)).as("a standby, with no answer").isEqualTo(START);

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
    assertThat(guard("dc2", dc2, 60)).as("the promoted server").isEqualTo(START);
    assertThat(guard("dc1", dc1, 60)).as("the fenced one, now a standby").isEqualTo(START);
  }

  /** As after a power fence, which leaves the data directory in a primary's shape. */
  private void keepTheOldPrimaryDown() {
    dc1.stop("fast");
    Disk.delete(dc1.dataDir().resolve("standby.signal"));
    assertThat(guard("dc1", dc1, 60)).isEqualTo(SKIP);
    nodes.api().post(PLAN, "sites/dc1/fence", Map.of()).expect(202);
    nodes.await("the driver to start it as a standby all the same", dc1::isStandby);
  }

  private int write(Session session) throws SQLException {
    int port = session.write(acknowledged);
    acknowledged++;
    return port;
  }

  private int guard(String site, PostgresServer server, int waitSeconds) {
    ProcessBuilder builder =
        new ProcessBuilder(
            Program.example("postgres-start-guard").toString(),
            server.dataDir().toString(),
            PLAN,
            "--site=" + site,
            "--wait=" + waitSeconds,
            "--server=" + nodes.named(site).api().url(),
            "--token-file=" + Disk.write(directory.resolve("viewer.token"), viewer));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder
        .environment()
        .put("PATH", Program.ROOT.resolve("bin") + File.pathSeparator + System.getenv("PATH"));
    return Program.start(builder, directory).awaitExit();
  }

  private Haproxy.Site site(String name, PostgresServer server) {
    return new Haproxy.Site(server.port(), nodes.named(name).api().url().getPort());
  }
}
