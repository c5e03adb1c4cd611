package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Drives test servers as the engine would. */
final class PostgresSites {
  static final TestHost HOST = new TestHost(Path.of(""));
  static final Duration CALL_TIMEOUT = Duration.ofSeconds(90);

  private PostgresSites() {}

  static PostgresDevice device(PostgresServer server) {
    return device(server, Map.of());
  }

  static PostgresDevice device(PostgresServer server, Map<String, Object> more) {
    PostgresDevice device = new PostgresDevice(instance(server, more), step -> {});
    server.onClose(device::close);
    return device;
  }

  static PostgresInstance instance(PostgresServer server) {
    return instance(server, Map.of());
  }

  private static PostgresInstance instance(PostgresServer server, Map<String, Object> more) {
    Map<String, Object> settings = new HashMap<>(server.settings());
    // A loaded machine must not turn a clean stop into a crash.
    settings.put("fast_stop_seconds", 60);
    settings.putAll(more);
    // Its home stands in for /run, which a test that is not root cannot write.
    return PostgresInstance.of(new Settings(settings), HOST, List.of(server.home()));
  }

  static Call following(PostgresServer owner) {
    return following(owner.settings());
  }

  static Call following(Map<String, Object> owner) {
    return new Call(
        "erp",
        "here",
        "db",
        7,
        call().deadline(),
        new Upstream("there", new Settings(owner)),
        null);
  }

  static String done(Outcome outcome) {
    assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DONE);
    return outcome.detail();
  }

  /** A planned failover, up to the promotion. */
  static void move(PostgresDevice from, PostgresDevice to) {
    done(from.fence(call()));
    assertThat(from.check(call()).durable()).isTrue();
    String position = from.position(call()).orElseThrow();
    done(from.startAsSource(call()));
    done(to.reach(call(), position));
    done(to.unfence(call()));
  }

  /** A fence, and the start that follows it. */
  static void demote(PostgresDevice device) {
    done(device.fence(call()));
    done(device.start(call()));
  }

  static String startedAt(PostgresServer server) {
    return server.query("select pg_postmaster_start_time()");
  }

  static void signal(PostgresServer server, String signal, String pid) {
    server.run("/bin/sh", "-c", "kill -" + signal + " " + pid);
  }
}
