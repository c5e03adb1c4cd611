package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Finding.Code;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What does and does not make a plan fail over by itself. */
class AutomaticFailoverTest extends LabTestBase {
  private static final Duration DETECT = Duration.ofSeconds(2);

  /** Time for a new leader, detection and two probes, with as much again to spare. */
  private static final Duration ENOUGH_TO_FAIL_OVER = DETECT.multipliedBy(4);

  @BeforeAll
  void start() {
    start(
        2,
        """
        fencing: {recheck_seconds: 2, retry_seconds: 1}
        failover: {automatic: true, detect_seconds: %d, cooldown_seconds: 1}
        """
            .formatted(DETECT.toSeconds()));
  }

  @Test
  @Order(1)
  void aFrozenNodeAloneMovesNothing() {
    dc1.host.node().freeze();
    awaitSilence();
    keepsWriting(dc1, ENOUGH_TO_FAIL_OVER);
    dc1.host.node().thaw();
    assertUnmoved();
  }

  @Test
  @Order(2)
  @Tag("long")
  void aRestartedNodeAloneMovesNothing() {
    dc1.host.killNode();
    awaitSilence();
    keepsWriting(dc1, DETECT);
    dc1.host.startNode();
    assertUnmoved();
  }

  @Test
  @Order(3)
  void aCrashedHostIsPoweredOffAndReplaced() {
    dc1.crash();
    assertFailedOver(dc1, dc2, 2);
    assertWritersInTurn(dc1, dc2);
  }

  @Test
  @Order(4)
  @Tag("long")
  void aPartitionedOwnerIsLeftAloneUntilItsBmcAnswers() {
    bringBack(dc1, dc2, 2);
    Network.Fault bmc = lab.network.isolate(dc2.bmcAddress());
    Network.Fault site = lab.network.isolate(dc2.subnet());
    await(
        "a request for an attestation",
        status -> codes(status.attention(), "dc2").contains(Code.NEEDS_ATTESTATION));
    assertWritersInTurn(dc1, dc2);
    assertThat(status().generation().value()).isEqualTo(2);

    bmc.heal();
    assertFailedOver(dc2, dc1, 3);
    assertWritersInTurn(dc1, dc2, dc1);
    site.heal();
    bringBack(dc2, dc1, 3);
  }

  @Test
  @Order(5)
  @Tag("long")
  void anOwnerThatHearsButIsNotHeardIsPoweredOffFirst() {
    lab.network.dropOutgoing(dc1.subnet());
    local.awaitWrites(dc1.db(), 1);
    assertFailedOver(dc1, dc2, 4);
    assertWritersInTurn(dc1, dc2, dc1, dc2);
  }

  private void awaitSilence() {
    await("a silent node", status -> codes(status.attention(), "dc1").contains(Code.NODE_SILENT));
  }

  private void assertUnmoved() {
    nodes.awaitLeader();
    await("nothing to attend to", status -> status.attention().isEmpty());
    awaitReady(dc1, 1);
    assertWritersInTurn(dc1);
    assertThat(dc1.powerOffs()).isZero();
  }

  private void assertFailedOver(Site from, Site to, long generation) {
    PlanStatus status = awaitActive(to, generation);
    assertThat(from.host.isUp()).isFalse();
    assertThat(target(status, from.name(), "host").state()).isEqualTo(FenceState.FENCED);
    assertThat(site(status, from.name()).owesFence()).isFalse();
  }
}
