package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.testkit.postgres.WritingClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class ThreeSitesTest extends LabTestBase {
  @Test
  void theStandbyThatHasMostIsChosenAndTheOtherFollowsIt() {
    start(
        3,
        """
        fencing: {recheck_seconds: 1, retry_seconds: 1}
        failover: {automatic: true, detect_seconds: 2, max_lag_bytes: 100000000}
        """);
    Site dc3 = lab.site(3);
    await("two ready standbys", ThreeSitesTest::bothReady);

    // dc2 would come first by name. It stays ready, and falls behind.
    stallReplicationTo(dc2);
    local.awaitWrites(dc1.db(), 100);
    List<WritingClient.Write> beforeTheCrash = local.acknowledged();
    nodes.await(
        "dc3 to hold those writes",
        () -> local.missingFrom(dc3.db()).stream().noneMatch(beforeTheCrash::contains));
    assertThat(local.missingFrom(dc2.db())).containsAnyElementsOf(beforeTheCrash);
    assertThat(status()).matches(ThreeSitesTest::bothReady);

    dc1.crash();
    awaitActive(dc3, 2);
    assertWritersInTurn(dc1, dc3);
    assertThat(dc1.powerOffs()).isPositive();
    assertThat(local.missingFrom(dc3.db())).noneMatch(beforeTheCrash::contains);

    dc2.db().awaitAnswer("select sender_host from pg_stat_wal_receiver", dc3.db().address());
    await("dc2 ready again", status -> site(status, "dc2").standbyReady() && status.canFailOver());
    local.close();
    nodes.await(
        "dc2 to hold all that dc3 does",
        () -> local.missingFrom(dc2.db()).equals(local.missingFrom(dc3.db())));
  }

  private static boolean bothReady(PlanStatus status) {
    return site(status, "dc2").standbyReady() && site(status, "dc3").standbyReady();
  }
}
