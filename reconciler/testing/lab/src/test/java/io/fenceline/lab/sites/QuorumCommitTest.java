package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

/** Three sites, where a commit waits for either standby. */
class QuorumCommitTest extends LabTestBase {
  @Test
  void aFailoverToTheStandbyThatIsBehindFetchesTheCommitsFromTheThirdSite() {
    start(3, "fencing: {retry_seconds: 1}\n", "synchronous_commit = local");
    // Only now, since the first server must commit before it has a standby.
    dc1.db().query("alter system set synchronous_standby_names = 'ANY 1 (*)'");
    dc1.db().query("alter system set synchronous_commit = on");
    dc1.db().query("select pg_reload_conf()");
    dc1.db()
        .awaitAnswer("select count(*) from pg_stat_replication where sync_state = 'quorum'", "2");
    Site dc3 = lab.site(3);
    await(
        "two ready standbys",
        status -> site(status, "dc2").standbyReady() && site(status, "dc3").standbyReady());

    stallReplicationTo(dc2);
    local.awaitWrites(dc1.db(), 100);
    dc1.crash();
    assertThat(local.missingFrom(dc2.db())).hasSizeGreaterThanOrEqualTo(100);
    nodes.awaitLeader();
    complete("failover", Map.of("to", "dc2"));

    assertWritersInTurn(dc1, dc2);
    assertThat(local.missingFrom(dc2.db())).isEmpty();
    dc3.db().awaitAnswer("select sender_host from pg_stat_wal_receiver", dc2.db().address());
  }
}
