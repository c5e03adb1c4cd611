package io.fenceline.review;

import static io.fenceline.review.DangersTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.decider.Decider;
import io.fenceline.kernel.Facts;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.review.Danger.Code;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Puts the same edit before the offline review and before the decider. What the review calls a
 * weakening of the owner's shield or fences, the decider must hold, and the other way round.
 */
class ReviewAgreesWithReconcilerTest {
  private static final SiteName OWNER = new SiteName("dc1");
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          lease_gated: false
          targets:
            - {name: db, driver: exec, with: {command: db}}
            - {name: host, driver: exec, layer: power, run_on: leader, with: {command: bmc}, timeout_seconds: 20}
            - {name: edge, role: shield, mode: always, ports: [1, 2], driver: exec, with: {command: fw},
               allow: [{from: [203.0.113.0/24], ports: [1]}]}
        dc2:
          networks: [198.51.100.0/24, "2001:db8::/48"]
          replicas: [198.51.100.8/30]
          targets: [{name: db, driver: exec, with: {command: db}}]
        dc3: {networks: [10.3.0.0/16], targets: [{name: db, driver: exec, with: {command: db}}]}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          198.51.100.0/24 | 198.51.100.0/25                    | true
          198.51.100.0/24 | 198.51.100.0/23                    | false
          198.51.100.0/24 | 198.51.100.0/25, 198.51.100.128/25 | false
          198.51.100.0/24 | 198.51.100.0/25, 198.51.100.128/26 | true
          db8::/48        | db8::/49                           | true
          db8::/48        | db8::/32                           | false
          198.51.100.8/30 | 198.51.100.8/29                    | true
          198.51.100.8/30 | 198.51.100.9                       | false
          198.51.100.8/30 | 198.51.100.8/31, 198.51.100.10/31  | false
          198.51.100.8/30 | 198.51.100.8/30, 198.51.100.20     | true
          [10.3.0.0/16]   | [10.3.0.0/16], replicas: [10.3.0.1] | true
          [10.3.0.0/16]   | [10.3.0.0/16, 10.4.0.0/16], replicas: [10.4.0.1] | false
          """)
  void bothCompareTheOtherSitesAddressesAsRanges(String from, String to, boolean weakens)
      throws IOException {
    assertBothFind(weakens, PLAN.replace(from, to), Code.WEAKENS_SHIELD);
  }

  @Test
  void aNetworkThatMovesToAnotherStandbyStaysBlocked() throws IOException {
    String dropped = PLAN.replace(", \"2001:db8::/48\"", "");

    assertBothFind(true, dropped, Code.WEAKENS_SHIELD);
    assertBothFind(
        false,
        dropped.replace("10.3.0.0/16", "10.3.0.0/16, \"2001:db8::/48\""),
        Code.WEAKENS_SHIELD);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timeout_seconds: 20 | timeout_seconds: 30               | false
          name: host          | name: bmc                         | false
          - {name: host       | # {name: host                     | true
          layer: power        | layer: power, required: false     | true
          layer: power        | layer: power, level: 1            | true
          layer: power        | layer: storage, level: 3          | true
          lease_gated: false  | lease_gated: true                 | true
          """)
  void bothFindWhatWeakensTheOwnersFences(String from, String to, boolean weakens)
      throws IOException {
    assertBothFind(weakens, PLAN.replace(from, to), Code.WEAKENS_FENCING);
  }

  /** A stricter shield could cut off replication or clients, so the decider holds that too. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ports: [1, 2]    | ports: [1]                       | true
          ports: [1, 2]    | ports: [1, 2, 3]                 | false
          203.0.113.0/24   | 203.0.112.0/23                   | true
          203.0.113.0/24   | 203.0.113.0/25, 203.0.113.128/25 | false
          ports: [1]}      | ports: [1, 2]}                   | true
          , ports: [1]}    | }                                | true
          from: [203.0.113.0/24], | ''                        | true
          """)
  void everyEditOfTheShieldItselfIsHeldAndOnlyAWeakerOneIsADanger(
      String from, String to, boolean weakens) throws IOException {
    Plan after = read(PLAN.replace(from, to));

    assertThat(dangers(after).contains(Code.WEAKENS_SHIELD)).isEqualTo(weakens);
    assertThat(decide(after).plan()).isEqualTo(read(PLAN));
    assertThat(decide(after).sync().held()).isNotEmpty();
  }

  private static void assertBothFind(boolean weakens, String edited, Code code) throws IOException {
    Plan after = read(edited);
    PlanState decided = decide(after);

    assertThat(after).isNotEqualTo(read(PLAN));
    assertThat(dangers(after).contains(code)).as("the review warns").isEqualTo(weakens);
    assertThat(decided.sync().held().stream().anyMatch(hold -> OWNER.equals(hold.site())))
        .as("the reconciler holds: %s", decided.sync().held())
        .isEqualTo(weakens);
    assertThat(decided.plan()).isEqualTo(weakens ? read(PLAN) : after);
  }

  private static List<Code> dangers(Plan after) throws IOException {
    return PlanDangers.between(read(PLAN), after).stream().map(Danger::code).toList();
  }

  /** The state after the leader's first decision on a commit, while dc1 owns the plan. */
  private static PlanState decide(Plan committed) throws IOException {
    PlanState active =
        PlanState.pending(read(PLAN), "c1")
            .withTick(new Tick(5))
            .withOwnership(new Ownership(Phase.ACTIVE, new Generation(1), OWNER, OWNER));
    Facts facts =
        new Facts(
            null,
            Map.of(),
            List.of(),
            Map.of(),
            new Facts.Desired("c2", committed),
            Duration.ofHours(1),
            Duration.ZERO,
            Generation.NONE,
            Tick.ZERO,
            Map.of(),
            Map.of(),
            null,
            Instant.EPOCH,
            Duration.ZERO);
    return Decider.decide(active, facts, null).state();
  }
}
