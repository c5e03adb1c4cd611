package io.fenceline.lab.hosts;

import static io.fenceline.lab.hosts.HostsLab.PLAN;
import static io.fenceline.lab.hosts.RealHost.NODE_UNIT;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.sites.Network;
import io.fenceline.testkit.postgres.WritingClient;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** The package's units, start gates and shields, through reboots and power cuts. */
class UnitsAndBootsTest extends HostsTestBase {
  private static final String BILLING = "billing";
  private static final String SERVICE = "billing.service";
  private static final String SOCKET = "billing.socket";

  private List<Network.Fault> blackout = List.of();

  @Test
  @Order(1)
  void theWitnessRunsConfined() {
    assertThat(
            lab.witness.sh("cat /proc/$1/status", lab.witness.unitProperty(NODE_UNIT, "MainPID")))
        .containsPattern("Name:\\s+java")
        .containsPattern("Uid:\\s+" + lab.witness.sh("id -u fenceline"))
        .containsPattern("CapBnd:\\s+0+\n")
        .containsPattern("NoNewPrivs:\\s+1");
  }

  @Test
  @Order(2)
  void theNodesStopAndCrashLeaveTheDatabaseAlone() {
    String postmaster = dc1.postmasterPid();
    dc1.sh("systemctl stop fenceline");
    assertThat(dc1.unitProperty(NODE_UNIT, "Result")).isEqualTo("success");
    assertOnlyWriter(dc1);

    // The unit has started only once the node has said so, and it answers by then.
    dc1.sh(
        "systemctl start fenceline; curl -sS --cacert /etc/fenceline-tls/ca.crt https://$1:8420/",
        dc1.address());
    dc1.sh("systemctl kill --kill-whom=main --signal=KILL fenceline");
    lab.await(
        "systemd to start the node again",
        () -> dc1.unitProperty(NODE_UNIT, "NRestarts").equals("1") && dc1.isActive(NODE_UNIT));

    lab.awaitReady(dc1);
    assertOnlyWriter(dc1);
    assertThat(dc1.postmasterPid()).isEqualTo(postmaster);
  }

  @Test
  @Order(3)
  void aRebootStartsTheFirewallThenTheNodeThenTheStandby() {
    dc2.reboot();
    lab.awaitReady(dc1);
    assertRunsAsItsUnit(dc2);
    assertThat(
            List.of(
                sinceBoot(dc2, "nftables.service", "ActiveEnter"),
                sinceBoot(dc2, NODE_UNIT, "InactiveExit"),
                sinceBoot(dc2, NODE_UNIT, "ActiveEnter"),
                sinceBoot(dc2, dc2.unit(), "InactiveExit")))
        .doesNotContain(0L)
        .isSorted();
    assertThat(dc2.sh("systemctl --failed --no-legend")).isEmpty();
    assertOnlyWriter(dc1);
  }

  @Test
  @Order(4)
  void afterAPowerCutTheOwnerStartsOnlyUnderALease() {
    dc1.cutPower();
    Network.Fault alone = lab.network.isolate(dc1.subnet());
    bootWithoutQuorum(dc1);
    assertThat(dc1.isActive(NODE_UNIT)).as("the node, which starts without etcd").isTrue();
    dc1.attempt("systemctl start \"$1\"", dc1.unit());
    dc1.attempt("runuser -u postgres -- pg_ctlcluster \"$1\" main start", dc1.postgresVersion());
    assertThat(dc1.runsPostgres()).isFalse();
    assertThat(dc1.serverLog()).contains("fenceline-must-permit-postgres-to-start");

    alone.heal();
    lab.awaitReady(dc1);
    assertOnlyWriter(dc1);
    assertThat(local.missingFrom(dc1)).isEmpty();
    assertRunsAsItsUnit(dc1);
  }

  @Test
  @Order(5)
  void aDarkSiteIsPassedByAttestation() {
    // It first takes some writes that dc2 never gets, so that it must be rewound later.
    Network.Fault unreplicated = lab.network.sever(dc1.address(), dc2.address());
    local.awaitWrites(dc1, 20);
    blackout = List.of(lab.network.isolate(dc1.bmcAddress()), unreplicated);
    dc1.cutPower();

    String consent = " --attest dc1 --reason 'no power' --accept-data-loss";
    lab.fenceline("failover " + PLAN + " --to dc2" + consent).orThrow();
    assertOnlyWriter(dc2);
    assertThat(dc2.isShielded()).isTrue();
    assertRunsAsItsUnit(dc2);
  }

  @Test
  @Order(6)
  void theShieldIsUpWithoutEtcdBeforeAWorkloadStarts() {
    dc2.write(
        "/etc/systemd/system/workload.service",
        """
        [Unit]
        After=fenceline.service
        [Service]
        Type=oneshot
        ExecStart=nft list ruleset
        StandardOutput=file:/run/ruleset-at-start
        """);
    dc2.sh("systemctl add-wants multi-user.target workload.service");
    try (WritingClient stale = lab.write(dc1, dc2)) {
      dc2.cutPower();
      Network.Fault noQuorum = lab.network.isolate(lab.witness.address());
      bootWithoutQuorum(dc2);
      assertThat(dc2.sh("cat /run/ruleset-at-start")).contains("reject with tcp reset");

      noQuorum.heal();
      assertOnlyWriter(dc2);
      local.awaitWrites(dc2, 200);
      assertThat(stale.acknowledged()).isEmpty();
    }
  }

  @Test
  @Order(7)
  void aPoweredOffOldPrimaryReturnsAsAStandbyWithoutTakingAWrite() {
    blackout.forEach(Network.Fault::heal);
    lab.awaitStatus(PLAN, "dc1 proven off", status -> !site(status, "dc1").owesFence());
    lab.fenceline("standby " + PLAN + " --site dc1 --discard-diverged").orThrow();
    lab.awaitReady(dc2);
    assertOnlyWriter(dc2);
    assertThat(local.missingFrom(dc2)).isNotEmpty().allMatch(write -> write.server() == dc1);
    assertRunsAsItsUnit(dc1);

    // It was only the shield that kept dc1's clients out. It comes down after two rechecks.
    lab.commitPlan(HostsLab.REPLICATOR, "fencing: {recheck_seconds: 2}\n");
    try (WritingClient fresh = lab.write(dc1, dc2)) {
      fresh.awaitWrites(dc2, 1);
    }
  }

  @Test
  @Order(8)
  void theSystemdDriverKillsAndMasksAServiceThatIgnoresItsStop() {
    lab.sites().forEach(UnitsAndBootsTest::installBilling);
    dc1.sh("systemctl start billing.socket billing.service");
    dc2.sh("systemctl mask billing.service");
    String site =
        "{targets: [{name: app, driver: systemd, with: {unit: %s, triggers: [%s], stop_seconds: 1}}]}"
            .formatted(SERVICE, SOCKET);
    lab.commit(BILLING, "  dc1: " + site + "\n  dc2: " + site + "\n");
    lab.awaitOwner(BILLING, dc1);

    lab.fenceline("failover " + BILLING + " --to dc2 --planned").orThrow();
    assertThat(dc2.isActive(SERVICE) && dc2.isActive(SOCKET)).isTrue();
    assertThat(dc1.attempt("systemctl start billing.service").errors()).contains("masked");
    assertThat(dc1.isActive(SOCKET)).isFalse();
    assertThat(runsBilling(dc1)).isFalse();
  }

  @Test
  @Order(9)
  void afterABootNoWorkloadStartsWithoutTheNode() {
    dc2.sh("systemctl disable fenceline");
    dc2.cutPower();
    dc2.boot();
    dc2.attempt("systemctl start billing.service");
    assertThat(runsBilling(dc2) || dc2.isActive(SOCKET) || dc2.runsPostgres()).isFalse();

    dc2.sh("systemctl enable --now fenceline");
    lab.await("billing", () -> runsBilling(dc2) && dc2.isActive(SOCKET));
    assertOnlyWriter(dc2);
    assertRunsAsItsUnit(dc2);
  }

  @Test
  @Order(10)
  void removingThePackageTakesTheGatesAway() {
    String postmaster = dc2.postmasterPid();
    dc2.sh("apt-get remove -y fenceline");
    assertThat(dc2.isActive(NODE_UNIT)).isFalse();
    assertThat(dc2.postmasterPid()).isEqualTo(postmaster);

    // An orderly shutdown would wait for billing, which ignores its stop.
    dc2.cutPower();
    dc2.boot();
    assertThat(runsBilling(dc2)).isTrue();
    assertOnlyWriter(dc2);
    assertRunsAsItsUnit(dc2);
  }

  /** Debian's etcd unit waits for a quorum without limit, so such a boot never quite ends. */
  private void bootWithoutQuorum(RealHost host) {
    host.powerOn();
    lab.await(
        "every service but etcd at " + host.name(),
        () -> host.sh("systemctl list-jobs --no-legend").lines().toList(),
        jobs ->
            !jobs.isEmpty()
                && jobs.stream().allMatch(job -> job.matches(".*(etcd|\\.target|runlevel).*")));
  }

  private static long sinceBoot(RealHost host, String unit, String event) {
    return Long.parseLong(host.unitProperty(unit, event + "TimestampMonotonic"));
  }

  private static void installBilling(RealHost host) {
    host.write("/usr/lib/systemd/system/" + SOCKET, "[Socket]\nListenStream=/run/billing.sock\n");
    host.write(
        "/usr/lib/systemd/system/" + SERVICE,
        """
        [Service]
        ExecStart=bash -c 'trap "" TERM; exec -a billing sleep infinity'
        TimeoutStopSec=1h
        """);
    host.sh("systemctl add-wants multi-user.target billing.service billing.socket");
  }

  private static boolean runsBilling(RealHost host) {
    return host.attempt("pgrep --full '^billing '").succeeded();
  }
}
