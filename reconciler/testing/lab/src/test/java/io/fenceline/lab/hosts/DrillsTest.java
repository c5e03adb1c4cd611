package io.fenceline.lab.hosts;

import static io.fenceline.lab.hosts.HostsLab.PLAN;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DrillReport.Step;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Drills of a busy, synchronous standby with Debian's layout and a tablespace. */
@Tag("long")
class DrillsTest extends HostsTestBase {
  private static final String SETTINGS =
      """
      replication: {mode: sync}
      drill:
        checks:
          - {name: orders, sql: "select count(*) from orders", expect: "1000"}
      """;

  /**
   * The driver starts every program through setpriv. This one first waits while its arguments match
   * the pattern in /run/hold, which keeps a drill at one step.
   */
  private static final String HOLDING_SETPRIV =
      """
      #!/bin/sh
      while [ -s /run/hold ] && read -r pattern </run/hold; do
        case "$*" in $pattern) : >/run/held; sleep 0.1 ;; *) break ;; esac
      done
      exec /usr/bin/setpriv "$@"
      """;

  private static final String WHILE_COPYING = "*--parents*global/pg_control";

  @Test
  @Order(1)
  void aDrillUnderLoadFailsNoWriteAndLeavesTheStandbyInSync() {
    lab.sites().forEach(site -> site.sh("install -d -o postgres /srv/fast"));
    dc1.query("create tablespace fast location '/srv/fast'");
    dc1.query("create table orders tablespace fast as select generate_series(1, 1000) id");
    lab.commitPlan(HostsLab.REPLICATOR, SETTINGS);
    lab.startPgbench(50);
    lab.awaitPgbench(dc1);
    awaitInSync();
    int logged = dc1.serverLog().length();
    // A client whose write fails ends its session.
    String sessions = "select pid from pg_stat_activity where usename = 'app' order by 1";
    String before = dc1.query(sessions);

    startDrill(Map.of("keep_seconds", 600));
    String psql = awaitKeptCopy();
    dc2.sh(psql.replaceFirst("sudo (-u \\S+)", "runuser $1 --") + " -c 'truncate orders'");
    lab.api().post(PLAN, "drill/cancel", Map.of()).expect(202);
    awaitNothingLeft();

    lab.awaitPgbench(dc1);
    assertThat(dc1.query(sessions)).isEqualTo(before);
    assertThat(lab.api().status(PLAN).drill().lastPassedAt()).isNotNull();
    assertThat(dc1.serverLog().substring(logged)).doesNotContain("synchronous_standby_names");
    assertThat(dc1.query("select sync_state from pg_stat_replication where state = 'streaming'"))
        .isEqualTo("sync");
    assertThat(dc2.query("select count(*) from orders")).isEqualTo("1000");
    assertThat(dc2.sh("ls \"$1\"", WalArchive.DIRECTORY)).doesNotContain("00000002.history");
  }

  @Test
  @Order(2)
  void aNodeThatIsKilledAtAnyStepLeavesNothing() {
    String standby = dc2.postmasterPid();
    dc2.write("/usr/local/bin/setpriv", HOLDING_SETPRIV);
    dc2.sh("chmod 755 /usr/local/bin/setpriv; systemctl restart fenceline");
    for (String step :
        List.of(
            WHILE_COPYING,
            "*.fenceline-drill/data/postgresql.conf",
            "*kill -USR1*",
            "*fenceline.answer*",
            "*rm -rf*.fenceline-drill/tablespaces")) {
      startDrillAndHoldAt(step);
      killNode();
      awaitNothingLeft();
    }
    startDrill(Map.of("keep_seconds", 600));
    awaitKeptCopy();
    killNode();
    awaitNothingLeft();
    assertThat(dc2.postmasterPid()).isEqualTo(standby);
    assertOnlyWriter(dc1);
  }

  @Test
  @Order(3)
  void aRealFailoverCancelsADrillAndDoesNotWaitForIt() {
    startDrillAndHoldAt(WHILE_COPYING);
    awaitInSync();
    // The removal is held too, until the failover is over.
    dc2.sh("echo \"$1\" >/run/hold.new; mv /run/hold.new /run/hold", "*.fenceline-drill/data*");
    dc1.cutPower();

    lab.api().post(PLAN, "failover", Map.of("to", "dc2")).expect(202);
    lab.awaitOwner(PLAN, dc2);

    assertOnlyWriter(dc2);
    assertThat(local.missingFrom(dc2)).isEmpty();
    assertThat(lab.api().status(PLAN).drill().running()).isNull();
    assertThat(dc2.attempt("test -d \"$1.fenceline-drill\"", dc2.dataDir()).succeeded()).isTrue();
    dc2.sh("rm /run/hold");
    awaitNothingLeft();
  }

  private void awaitInSync() {
    lab.awaitStatus(
        PLAN,
        "dc2 in sync",
        now -> now.canFailOver() && now.replication().inSync().contains(new SiteName("dc2")));
  }

  private void startDrill(Map<String, ?> request) {
    // After a node's restart, the standby is not ready until that has read it.
    lab.await("a drill's start", () -> lab.api().post(PLAN, "drill", request).status() == 202);
  }

  private void startDrillAndHoldAt(String pattern) {
    dc2.sh("rm -f /run/held; echo \"$1\" >/run/hold", pattern);
    startDrill(Map.of());
    lab.await("the drill at " + pattern, () -> dc2.attempt("test -e /run/held").succeeded());
  }

  /** Returns the command that connects to it. */
  private String awaitKeptCopy() {
    return lab.awaitStatus(PLAN, "a kept copy", now -> now.drill().running().step() == Step.KEPT)
        .drill()
        .running()
        .access();
  }

  /** systemd starts it again. */
  private void killNode() {
    dc2.sh("systemctl kill --kill-whom=main --signal=KILL fenceline; rm -f /run/hold");
  }

  private void awaitNothingLeft() {
    lab.awaitStatus(PLAN, "the drill's end", now -> now.drill().running() == null);
    lab.await(
        "no copy", () -> !dc2.attempt("test -e \"$1.fenceline-drill\"", dc2.dataDir()).succeeded());
    assertThat(dc2.sh("ps -eo args")).doesNotContain("fenceline-drill", "unshare");
    assertThat(dc2.query("select count(*) from pg_replication_slots where temporary"))
        .isEqualTo("0");
  }
}
