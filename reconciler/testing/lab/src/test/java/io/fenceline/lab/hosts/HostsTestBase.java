package io.fenceline.lab.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.testkit.postgres.Database;
import io.fenceline.testkit.postgres.WritingClient;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** Tests that share one lab of real hosts and run in order, each starting where the last ended. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class HostsTestBase {
  final HostsLab lab = new HostsLab();
  DatabaseHost dc1;
  DatabaseHost dc2;

  /** Each site's clients, writing to their own site's database from first to last. */
  WritingClient local;

  private final Path logs = Path.of("target", "lab", getClass().getSimpleName()).toAbsolutePath();
  private final List<Database> owners = new ArrayList<>();
  private String failed = "";

  @RegisterExtension
  final TestExecutionExceptionHandler explanation =
      (context, thrown) -> {
        failed = context.getDisplayName();
        thrown.addSuppressed(new AssertionError("see " + logs + "\n" + lab.report()));
        throw thrown;
      };

  @BeforeAll
  void start() {
    lab.start(PostgresSetup.SMALL);
    dc1 = lab.dc1;
    dc2 = lab.dc2;
    local = lab.writeLocally();
    assertOnlyWriter(dc1);
  }

  @BeforeEach
  void requireEarlierTestsPassed() {
    assertThat(failed).as("an earlier step that failed").isEmpty();
  }

  @AfterAll
  void stop() {
    try (lab) {
      lab.saveLogs(logs);
    }
  }

  /** This site takes writes, and no site ever acknowledged one after its successor's first. */
  void assertOnlyWriter(DatabaseHost owner) {
    local.awaitWrites(owner, 20);
    if (owners.isEmpty() || owners.get(owners.size() - 1) != owner) {
      owners.add(owner);
    }
    assertThat(local.writersInTurn()).containsExactlyElementsOf(owners);
  }

  void moveTo(DatabaseHost site) {
    lab.moveTo(site);
    assertMovedTo(site);
  }

  /** A planned failover under pgbench has lost no write, cut no power and bypassed no unit. */
  void assertMovedTo(DatabaseHost site) {
    assertOnlyWriter(site);
    lab.awaitPgbench(site);
    assertThat(local.missingFrom(site)).isEmpty();
    assertThat(dc1.powerOffs() + dc2.powerOffs()).isZero();
    lab.sites().forEach(this::assertRunsAsItsUnit);
  }

  /**
   * The server is its unit's main process, with the environment, limit and log that it was given.
   */
  void assertRunsAsItsUnit(DatabaseHost site) {
    // Debian's unit is still starting for two seconds after the server is up.
    lab.await(
        "the end of the start of " + site.name() + "'s unit",
        () -> !site.unitProperty(site.unit(), "ActiveState").equals("activating"));
    String pid = site.postmasterPid();
    assertThat(site.isActive(site.unit())).as(site.name() + "'s unit is active").isTrue();
    assertThat(site.unitProperty(site.unit(), "MainPID")).as(site.name()).isEqualTo(pid);
    assertThat(site.sh("cd /proc/$1; cat cgroup limits; readlink fd/2", pid))
        .containsPattern("(?m)^0::.*/" + site.unit() + "$")
        .containsPattern("Max open files +" + PostgresSetup.OPEN_FILES)
        .endsWith(site.logFile());
    assertThat(site.sh("tr '\\0' '\\n' </proc/$1/environ", pid)).contains(PostgresSetup.VARIABLE);
  }

  static void assertNeverCrashed(DatabaseHost site) {
    assertThat(site.serverLog().lines())
        .filteredOn(line -> line.matches(".*(immediate shutdown|not properly shut down|PANIC).*"))
        .isEmpty();
  }

  /** A restart of Debian's umbrella unit replaces the server's process. */
  void assertSystemctlRestarts(DatabaseHost site) {
    String before = site.postmasterPid();
    site.sh("systemctl restart postgresql");
    lab.await("a new server at " + site.name(), () -> !site.postmasterPid().equals(before));
    assertRunsAsItsUnit(site);
  }

  /** No file is missing, and a restore of the first base backup has every acknowledged write. */
  void assertArchiveIsComplete(DatabaseHost owner) {
    long flushed = System.nanoTime();
    assertThat(lab.archive.gapsBefore(lab.archive.flush(owner))).isEmpty();
    assertThat(local.missingFrom(lab.archive.restore()))
        .noneMatch(write -> write.acknowledgedNanos() - flushed < 0);
  }
}
