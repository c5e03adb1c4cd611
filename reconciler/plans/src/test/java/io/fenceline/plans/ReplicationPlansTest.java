package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A plan's replication mode, zones and priorities. */
class ReplicationPlansTest {
  /** Two hosts in each of two data centres. */
  private static final String FOUR_HOSTS =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: a1
      sites:
      """
          + host("a1", "east", 1, 11)
          + host("a2", "east", 1, 12)
          + host("b1", "west", 2, 11)
          + host("b2", "west", 2, 12);

  private static String host(String name, String zone, int network, int host) {
    return """
          NAME:
            zone: ZONE
            networks: [10.NETWORK.0.0/24]
            replicas: [10.NETWORK.0.HOST]
            targets:
              - {name: db, driver: postgres, with: {data_dir: /srv/erp, host: 10.NETWORK.0.HOST}}
              - {name: edge, role: shield, policy: builtin/postgres}
        """
        .replace("NAME", name)
        .replace("ZONE", zone)
        .replace("NETWORK", "" + network)
        .replace("HOST", "" + host);
  }

  @Test
  void theDefaultsAreManualWithAZoneForEachSite() {
    Plan plan = only(read(TestRepositories.small("erp")));

    assertThat(plan.replication().isManaged()).isFalse();
    assertThat(plan.sites().values()).extracting(Site::zone).containsExactly("a", "b");
    assertThat(plan.sites().values()).extracting(Site::priority).containsOnly(1);
  }

  @Test
  void sitesOfAZoneMayShareNetworks() {
    Plan plan = only(read(FOUR_HOSTS + "replication: {mode: sync, standbys: 3}\n"));

    assertThat(plan.replication())
        .isEqualTo(new ReplicationPolicy(ReplicationPolicy.Mode.SYNC, 3, Duration.ofSeconds(2)));
    assertThat(plan.sitesIn("west")).hasSize(2);
    assertThat(read(edit(FOUR_HOSTS, "zone: east", "zone: north")).errors())
        .anySatisfy(error -> assertThat(error).contains("overlaps", "put both in one zone"));
  }

  @Test
  void aModeThatTheDriverCannotSupportIsRefused() {
    assertThat(read(TestRepositories.small("erp") + "replication: {mode: strict}\n").errors())
        .hasSize(2)
        .allSatisfy(
            error ->
                assertThat(error).contains("exec driver does not support replication mode strict"));
  }

  @Test
  void moreStandbysThanThePlanHasAreRefused() {
    assertThat(onlyError(read(FOUR_HOSTS + "replication: {mode: sync, standbys: 4}\n")))
        .contains("plans/p.yaml:34:", "4 standbys must confirm", "only 3 besides its owner");
  }

  @Test
  void aSettingThatTheModeDoesNotUseIsRefused() {
    assertThat(onlyError(read(FOUR_HOSTS + "replication: {standbys: 2}\n")))
        .contains("standbys cannot be set in mode manual");
    assertThat(
            onlyError(read(FOUR_HOSTS + "replication: {mode: strict, degrade_after_seconds: 5}\n")))
        .contains("degrade_after_seconds cannot be set in mode strict");
  }

  @Test
  void aZoneNeedsAPromotableSite() {
    String one = edit(FOUR_HOSTS, "  b1:\n", "  b1:\n    priority: 0\n");
    String both = edit(one, "  b2:\n", "  b2:\n    priority: 0\n");

    assertThat(only(read(one)).site(new SiteName("b1")).isAutomaticCandidate()).isFalse();
    assertThat(onlyError(read(both))).contains("the zone west has no promotable site", "b1, b2");
  }

  @Test
  void aShieldMustBeAbleToTellTheHostsOfItsZoneApart() {
    assertThat(read(edit(FOUR_HOSTS, "[10.1.0.12]", "[10.1.0.12, 10.1.0.64/26]")).errors())
        .anySatisfy(error -> assertThat(error).contains("10.1.0.64/26 is a network"));
    assertThat(read(edit(FOUR_HOSTS, "[10.1.0.12]", "[10.1.0.12, 10.1.0.11]")).errors())
        .anySatisfy(error -> assertThat(error).contains("10.1.0.11 is also listed by a1"));
  }
}
