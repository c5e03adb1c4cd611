package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fenceline.driver.Call;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** A node that runs as the data directory's owner, with the configuration outside as on Debian. */
class UnprivilegedNodeTest {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  private final List<String> classPath = new ArrayList<>();

  /** The server's user may be unable to read the build directory. */
  private void copyClasses() throws Exception {
    for (Class<?> type :
        List.of(
            Call.class,
            PostgresDevice.class,
            SeparateNode.class,
            JacksonException.class,
            JsonNode.class,
            JsonProperty.class)) {
      Path source = Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
      String copy = server.home().resolve(type.getSimpleName()).toString();
      new Subprocess("cp", List.of("/bin/cp", "-r", "--no-preserve=mode", source.toString(), copy))
          .run(call().deadline())
          .orThrow();
      classPath.add(copy);
    }
  }

  private List<String> node(String... calls) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                String.join(":", classPath),
                SeparateNode.class.getName(),
                server.dataDir().toString(),
                String.valueOf(server.port())));
    arguments.addAll(List.of(calls));
    return server
        .run(System.getProperty("java.home") + "/bin/java", arguments.toArray(String[]::new))
        .lines()
        .filter(line -> !line.startsWith("Picked up "))
        .toList();
  }

  @Test
  void drillsAndItsCopyEndsWithIt() throws Exception {
    copyClasses();
    PostgresSites.demote(device(server));
    DrillCopy copy = new DrillCopy(Path.of(server.dataDir() + ".fenceline-drill"));

    List<String> steps = node("makeCopy", "promoteCopy", "checkCopy");

    // Some hosts forbid user namespaces, and there the node must refuse.
    if (steps.get(0).contains("allow unprivileged user namespaces")) {
      assertThatThrownBy(() -> server.run("/usr/bin/unshare", "-Urmnpf", "--mount-proc", "true"))
          .hasMessageContaining("unshare:");
      assertThat(copy.path()).doesNotExist();
      return;
    }
    assertThat(steps).hasSize(3).allMatch(step -> step.startsWith("DONE"));
    await().until(() -> copy.postmaster().isEmpty());
    assertThat(node("removeCopy")).containsExactly("DONE no copy is left");
    assertThat(copy.path()).doesNotExist();
  }

  @Test
  void gatesPermitsFencesAndPromotes() throws Exception {
    copyClasses();
    server.stop("fast");
    Path config = server.home().resolve("postgresql.conf");
    Files.move(server.dataDir().resolve("postgresql.conf"), config);
    String[] options = {"-c config_file=" + config, "-c data_directory=" + server.dataDir()};
    server.start(options);
    // When the test is root, this leaves the lock file as an earlier root node would.
    done(device(server).installGate(call()));
    done(device(server).removeGate(call()));

    assertThat(node("install")).containsExactly("DONE the start gate is in " + config);
    assertThat(server.permits()).singleElement().matches(file -> file.startsWith(server.home()));
    server.reboot();
    assertThatThrownBy(() -> server.start(options)).hasMessageContaining("could not start");
    assertThat(node("check", "permitPrimary"))
        .containsExactly(
            "DONE PostgreSQL is stopped, and is waiting for the node's permit to start",
            "DONE permitted and started");
    server.awaitAnswer("select pg_is_in_recovery()", "f");

    assertThat(node("check", "fence", "check"))
        .containsExactly(
            "DONE running as a primary",
            "DONE stopped, and made a standby",
            "DONE stopped by a fence, and can only start as a standby");
    assertThat(node("start", "check")).endsWith("DONE running as a standby");
    server.reboot();
    assertThat(node("permitStandby", "unfence"))
        .containsExactly("DONE permitted and started", "DONE promoted");
    assertThat(server.isStandby()).isFalse();
  }
}
