package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.startedAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RestartCheck;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ServerRestartTest {
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());
  private final PostgresDevice device = device(server);

  @AfterEach
  void close() {
    server.close();
  }

  @Test
  void eachServerComesBackInItsRoleWithItsNewSettings() {
    try (PostgresServer standby = server.newStandby(ServerLocation.loopback())) {
      for (PostgresServer each : List.of(standby, server)) {
        long connections = Long.parseLong(each.query("show max_connections"));
        each.append("postgresql.conf", "max_connections = " + (connections + 7));
        PostgresDevice own = device(each);

        RestartCheck check = own.checkRestart(call());
        assertThat(check.detail()).endsWith("a restart changes max_connections");
        assertThat(check.limits())
            .contains(new RestartCheck.Limit("max_connections", connections, connections + 7));
        assertThat(done(own.restart(call(), () -> each.equals(server))))
            .startsWith("restarted")
            .doesNotContain("changes", "not clean");

        assertThat(each.query("show max_connections")).isEqualTo("" + (connections + 7));
        assertThat(each.query("select pg_is_in_recovery()"))
            .isEqualTo(each.equals(server) ? "f" : "t");
      }
    }
  }

  @Test
  void aServerThatWouldNotComeBackOrDoesNotOwnThePlanIsUntouched() {
    String started = startedAt(server);

    assertThat(device.restart(call(), () -> false).detail()).contains("does not own the plan");
    server.append("postgresql.conf", "shared_preload_libraries = missing");
    assertThat(device.restart(call(), () -> true).detail()).contains("missing");

    assertThat(startedAt(server)).isEqualTo(started);
  }

  @Test
  void aPrimaryThatLosesThePlanWhileItStopsStaysStopped() {
    PostgresInstance instance = PostgresSites.instance(server);

    Outcome outcome = device.restart(call(), () -> instance.postmaster().running().isPresent());

    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(instance.postmaster().hasProcesses()).isFalse();
    assertThat(done(device.restart(call(), () -> true))).startsWith("started");
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void aFenceEndsARestartThatIsStuck() {
    String checkpointer =
        server.query("select pid from pg_stat_activity where backend_type = 'checkpointer'");
    PostgresSites.signal(server, "STOP", checkpointer);
    PostgresDevice impatient = device(server, Map.of("fast_stop_seconds", 0.1));
    CompletableFuture<Outcome> restart =
        CompletableFuture.supplyAsync(
            () -> impatient.restart(call(Duration.ofHours(1)), () -> true));
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                server
                    .query(
                        "select count(*) from pg_stat_activity where wait_event like 'Checkpoint%' and backend_type = 'client backend'")
                    .equals("1"));

    done(impatient.fence(call()));

    assertThat(restart.join().detail()).contains("has taken over");
    assertThat(impatient.check(call()).durable()).isTrue();
  }
}
