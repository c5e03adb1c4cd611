package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.fenceline.driver.Call;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GateTest {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  private final PostgresDevice device = device(server);
  private final Path config = server.dataDir().resolve("postgresql.conf");

  private static Call at(String plan, long generation) {
    return new Call(plan, "dc1", "db", generation, call().deadline(), null, null);
  }

  private static void assertCannotStart(PostgresServer server) {
    assertThatThrownBy(() -> server.run("pg_ctl", "start", "-D", server.dataDir().toString()))
        .hasMessageContaining("fenceline-must-permit-postgres-to-start");
  }

  @Test
  void aPrimaryRestartsFreelyButWaitsForItsLeaseAfterAReboot() throws IOException {
    Files.write(
        config,
        "# caf\u00e9, and no final line break".getBytes(ISO_8859_1),
        StandardOpenOption.APPEND);
    Files.setPosixFilePermissions(config, PosixFilePermissions.fromString("rw-r-----"));
    byte[] original = Files.readAllBytes(config);
    done(device.installGate(call()));
    assertThat(Files.getOwner(config)).isEqualTo(Files.getOwner(server.dataDir()));
    assertThat(Files.getPosixFilePermissions(config))
        .isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
    server.stop("fast");
    done(device.permitPrimary(call()));
    assertThat(server.isRunning()).as("stopped on purpose").isFalse();
    server.start();

    server.reboot();
    assertCannotStart(server);
    done(device.installGate(call()));
    assertThat(device.permitStandby(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(device.permitPrimary(call(Duration.ZERO)).kind()).isNotEqualTo(Outcome.Kind.DONE);
    assertCannotStart(server);
    assertThat(device.check(call()).detail()).contains("waiting for the node's permit");
    assertThat(device.check(call()).qualifier()).isEqualTo(Reading.Qualifier.PRIMARY);
    done(device.permitPrimary(call()));
    server.awaitAnswer("select pg_is_in_recovery()", "f");

    Path permit = server.permits().get(0);
    done(device.removeGate(call()));
    assertThat(config).hasBinaryContent(original);
    assertThat(permit).doesNotExist();
  }

  @Test
  void aFenceAndAPromotionWorkAfterARebootAndAStandbyNeedsNoLease() {
    done(device.unfence(call()));
    server.reboot();
    assertCannotStart(server);
    done(device.fence(at("erp", 8)));
    server.reboot();
    done(device.installGate(call()));
    assertThat(server.isRunning()).isFalse();
    done(device.permitStandby(call()));
    server.awaitAnswer("select pg_is_in_recovery()", "t");
    server.reboot();
    assertThat(done(device.unfence(at("erp", 9)))).isEqualTo("promoted");
  }

  @Test
  void aLeaseOlderThanAFenceIsRefusedUnlessThePlanIsAnother() throws IOException {
    done(device.installGate(call()));
    done(device.fence(at("erp", 8)));
    server.reboot();
    Files.delete(server.dataDir().resolve("standby.signal"));
    assertThat(device(server).permitPrimary(at("erp", 7)).detail())
        .contains("fenced at generation 8", "fenceline release erp");
    assertCannotStart(server);
    done(device.permitPrimary(at("renamed", 1)));
    server.awaitAnswer("select pg_is_in_recovery()", "f");
  }

  @Test
  void aCopyGetsAPermitOfItsOwn() {
    done(device.installGate(call()));
    try (PostgresServer copy = server.newStandby(ServerLocation.loopback())) {
      done(device(copy).installGate(call()));
      assertThat(copy.permits()).hasSize(1);
      assertThat(copy.permits().get(0).getFileName())
          .isNotEqualTo(server.permits().get(0).getFileName());
      copy.reboot();
      assertThat(server.permits().get(0)).exists();
      assertCannotStart(copy);
    }
  }

  @ParameterizedTest
  @CsvSource({"auto, true, true", "manual, true, false", "manual, false, true"})
  void inDebiansLayoutStartsOnlyWhatIsMeantToRun(String mode, boolean seenStopped, boolean starts)
      throws IOException {
    server.stop("fast");
    Path outside = Files.move(config, server.home().resolve("postgresql.conf"));
    Files.writeString(
        server.home().resolve("start.conf"), "# auto, manual or disabled\n" + mode + "\n");
    server.start("-c config_file=" + outside, "-c data_directory=" + server.dataDir());
    done(device.installGate(call()));
    server.stop("fast");
    if (seenStopped) {
      done(device.permitPrimary(call()));
    }
    server.reboot();
    done(device.permitPrimary(call()));
    assertThat(server.permits().get(0)).exists();
    assertThat(server.isRunning()).isEqualTo(starts);
  }

  @Test
  void aGateThatCannotBeInstalledDoesNotStopAPromotion() {
    demote(device);
    try (PostgresDevice nowhere =
        new PostgresDevice(
            PostgresInstance.of(
                new Settings(server.settings()), HOST, List.of(server.home().resolve("missing"))),
            step -> {})) {
      assertThat(done(nowhere.unfence(call())))
          .startsWith("promoted; its start gate could not be installed");
    }
    assertThat(server.permits()).isEmpty();
  }

  @Test
  void rootFollowsNoLinkToAFileThatIsNotTheOwners(@TempDir Path roots) throws IOException {
    assumeTrue(Services.isRoot());
    Path target = Files.writeString(roots.resolve("postgresql.conf"), "root's\n");
    server.run("/bin/ln", "-sf", target.toString(), config.toString());
    assertThat(device.installGate(call()).detail()).contains("does not belong");
    assertThat(target).hasContent("root's\n");
  }
}
