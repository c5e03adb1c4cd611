package io.fenceline.lab.sites;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two hosts in each of two data centres, under {@code replication.mode: sync}. */
@Tag("long")
class ZonesTest extends LabTestBase {
  private static final String SETTINGS =
      """
      replication: {mode: sync}
      fencing: {recheck_seconds: 2, retry_seconds: 1}
      failover: {automatic: true, detect_seconds: 3, cooldown_seconds: 1}
      """;

  @Test
  void aHostFailureStaysInItsZoneAndTheLossOfTheZoneLeavesIt() {
    start(4, SETTINGS);
    Site dc3 = lab.site(3);
    String commit = lab.commit(SETTINGS, ZonesTest::inItsZone);
    await("the zones", status -> commit.equals("" + status.commit()) && isProtectedByWest(status));

    dc1.crash();

    awaitActive(dc2, 2);
    assertWritersInTurn(dc1, dc2);
    assertThat(local.missingFrom(dc2.db())).isEmpty();
    await("the other zone in sync again", ZonesTest::isProtectedByWest);

    dc2.crash();

    awaitActive(dc3, 3);
    assertWritersInTurn(dc1, dc2, dc3);
    assertThat(local.missingFrom(dc3.db())).isEmpty();
  }

  private static String inItsZone(Site site) {
    return site.yaml()
        + "    zone: %s\n    priority: %d\n"
            .formatted(site.number <= 2 ? "east" : "west", site.number == 3 ? 2 : 1);
  }

  private static boolean isProtectedByWest(PlanStatus status) {
    return status.canFailOver()
        && status.sites().entrySet().stream()
            .allMatch(
                site ->
                    site.getKey().value().equals("dc1")
                        || site.getKey().equals(status.owner())
                        || site.getValue().standbyReady())
        && List.of("[dc3]", "[dc4]").contains(status.replication().inSync().toString());
  }
}
