package io.fenceline.drivers.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.WorkloadHost;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.PostgresEcho;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** A real server. */
class PostgresConformanceTest extends DriverConformance {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  @BeforeEach
  void createRole() {
    PostgresEcho.createRole(server);
  }

  @Override
  protected Driver driver() {
    // Only root can write /run.
    return new PostgresDriver(List.of(server.home()));
  }

  @Override
  protected Map<String, Object> settings() {
    Map<String, Object> settings = new HashMap<>(server.settings());
    settings.putAll(Map.of("user", PostgresEcho.USER, "password", PostgresEcho.PASSWORD));
    settings.put("fast_stop_seconds", 60);
    return settings;
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    Map<String, Object> settings = settings();
    settings.put("data_dir", server.dataDir() + "/");
    return List.of(settings);
  }

  @Override
  protected Map<String, String> secrets() {
    return PostgresEcho.SECRETS;
  }

  @Override
  protected boolean isEngaged() {
    return Files.exists(server.dataDir().resolve("standby.signal"))
        && (!server.isRunning() || server.isStandby());
  }

  /** Each restart gives a later time. */
  @Override
  protected long disruptions() {
    return server.dataDir().resolve("postmaster.opts").toFile().lastModified();
  }

  @Override
  protected boolean belongsToDevice(ProcessHandle process) {
    return server.processes().contains(process);
  }

  @Override
  protected boolean revivesDevice() {
    return true;
  }

  @Override
  protected WorkloadHost workloadHost() {
    return new WorkloadHost() {
      @Override
      public void reboot() {
        server.reboot();
        start();
      }

      @Override
      public void start() {
        try {
          server.start();
        } catch (IllegalStateException refused) {
          assertThat(server.home().resolve("server.log"))
              .content()
              .contains("fenceline-must-permit");
        }
      }

      @Override
      public void stop() {
        server.stop("fast");
      }

      @Override
      public boolean isRunning() {
        return PidFile.live(new DataDirectory(server.dataDir())).isPresent();
      }
    };
  }

  /** Each session is a psql process, which the suite looks for. */
  @Override
  protected int openConnections() {
    return 0;
  }

  /** Nothing acknowledges a change: the driver stops and starts the server itself. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.LYING);
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    if (fault == Fault.ECHOING) {
      Repair echo = PostgresEcho.begin(server);
      return () -> {
        restart();
        echo.run();
      };
    } else if (fault == Fault.HUNG) {
      PostgresSites.signal(
          server, "STOP", Files.readAllLines(server.dataDir().resolve("postmaster.pid")).get(0));
    } else {
      server.kill();
    }
    return this::restart;
  }

  /** A change that was cut short may have left the server stopped, or half-way to a standby. */
  private void restart() {
    // A postmaster that the driver killed stops the next one from starting until it is reaped.
    await()
        .atMost(PostgresSites.CALL_TIMEOUT)
        .pollDelay(Duration.ZERO)
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              server.kill();
              Files.deleteIfExists(server.dataDir().resolve("standby.signal"));
              server.start();
            });
  }
}
