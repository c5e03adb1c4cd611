package io.fenceline.lab.hosts;

import static io.fenceline.lab.hosts.HostsLab.PLAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.SiteName;
import io.fenceline.testkit.systemd.CommandResult;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Routine work on a busy, archiving PostgreSQL that Debian's units run. */
class PlannedMovesTest extends HostsTestBase {
  private static final int DIRTY_MEGABYTES = 64;
  private static final Pattern SHUTDOWN_CHECKPOINT =
      Pattern.compile("(?s)checkpoint starting: shutdown.*?checkpoint complete: wrote (\\d+)");

  @Test
  @Order(1)
  void theDoctorFindsOnlyDebiansOldEtcd() {
    lab.startPgbench(50);
    assertDoctorIsContent();
  }

  @Test
  @Order(2)
  void aMoveIsRefusedIfTheOldOwnerCouldNotStreamAfterIt() {
    // dc1 has never been a standby, so nothing else tells the driver of the replication role.
    awaitCommit(lab.commitPlan("", ""));
    String postmaster = dc1.postmasterPid();
    CommandResult move = lab.fenceline("failover " + PLAN + " --planned --to dc2");
    assertThat(move.status()).as("%s", move).isOne();
    assertThat(move.output() + move.errors()).contains("replication_user");
    assertThat(dc1.postmasterPid()).isEqualTo(postmaster);
    assertOnlyWriter(dc1);
    assertThat(lab.fenceline("doctor").status()).isOne();

    awaitCommit(lab.commitPlan(HostsLab.REPLICATOR, ""));
  }

  @Test
  @Order(3)
  void aMoveWritesDirtyBuffersBeforeItStopsTheOwner() {
    DirtyBuffers buffers = new DirtyBuffers(dc1, DIRTY_MEGABYTES);
    long dirty = buffers.dirty(dc1);
    int logged = dc1.serverLog().length();
    moveTo(dc2);
    List<Long> atShutdown =
        SHUTDOWN_CHECKPOINT
            .matcher(dc1.serverLog().substring(logged))
            .results()
            .map(found -> Long.valueOf(found.group(1)))
            .toList();
    assertThat(atShutdown).isNotEmpty().allMatch(written -> written < dirty / 4);
  }

  @Test
  @Order(4)
  void movesThereAndBackLeaveTheUnitsInCharge() {
    List.of(dc1, dc2, dc1).forEach(this::moveTo);
    assertThat(
            dc1.query("select usename, ssl from pg_stat_replication join pg_stat_ssl using (pid)"))
        .contains("replicator|t");
    lab.sites().forEach(HostsTestBase::assertNeverCrashed);
    lab.sites().forEach(this::assertSystemctlRestarts);
    lab.awaitReady(dc1);
    assertOnlyWriter(dc1);
  }

  @Test
  @Order(5)
  void aRollingRestartReplacesBothServersAndLosesNothing() {
    List<String> before = lab.sites().stream().map(DatabaseHost::postmasterPid).toList();
    lab.fenceline("restart " + PLAN).orThrow();
    lab.awaitReady(dc2);
    assertMovedTo(dc2);
    assertThat(dc1.postmasterPid()).isNotEqualTo(before.get(0));
    assertThat(dc2.postmasterPid()).isNotEqualTo(before.get(1));
  }

  @Test
  @Order(6)
  void aStandbyIsBuiltFromAnEmptyDirectoryAndTakesOver() {
    dc1.sh("systemctl stop \"$1\"; find \"$2\" -mindepth 1 -delete", dc1.unit(), dc1.dataDir());
    lab.fenceline("standby " + PLAN + " --site dc1").orThrow();
    lab.awaitReady(dc2);
    assertRunsAsItsUnit(dc1);
    moveTo(dc1);
  }

  @Test
  @Order(7)
  void theArchiveHasNoGapAndTheDoctorIsStillContent() {
    assertArchiveIsComplete(dc1);
    assertDoctorIsContent();
  }

  @Test
  @Order(8)
  void underSyncAMoveLosesNothingAndTheOldOwnerJoinsTheSet() {
    awaitCommit(lab.commitPlan(HostsLab.REPLICATOR, "replication: {mode: sync}\n"));
    awaitInSync(dc2);

    moveTo(dc2);

    awaitInSync(dc1);
    assertThat(
            dc2.query(
                "select usename, sync_state from pg_stat_replication where state = 'streaming'"))
        .isEqualTo("replicator|sync");
    assertDoctorIsContent();
  }

  @Test
  @Order(9)
  void underSyncAPowerCutLosesNothing() {
    dc2.cutPower();

    lab.fenceline("failover " + PLAN + " --to dc1").orThrow();

    assertOnlyWriter(dc1);
    lab.reconnectPgbench();
    lab.awaitPgbench(dc1);
    assertThat(local.missingFrom(dc1)).isEmpty();
    assertRunsAsItsUnit(dc1);
  }

  private void awaitInSync(DatabaseHost standby) {
    lab.awaitStatus(
        PLAN,
        standby.name() + " in sync",
        status -> status.replication().inSync().contains(new SiteName(standby.name())));
  }

  private void awaitCommit(String commit) {
    lab.awaitStatus(PLAN, "commit " + commit, status -> commit.equals("" + status.commit()));
    lab.awaitReady(dc1);
  }

  private void assertDoctorIsContent() {
    String report = lab.fenceline("doctor --output json").orThrow();
    assertThat(Json.MAPPER.readTree(report).required("findings").findValuesAsString("code"))
        .as(report)
        .isSubsetOf("ETCD_VERSION");
  }
}
