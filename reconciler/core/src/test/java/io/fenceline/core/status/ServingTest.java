package io.fenceline.core.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus.OperationStatus;
import io.fenceline.core.status.PlanStatus.SiteStatus;
import io.fenceline.core.status.PlanStatus.TargetStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The first line of a plan's status, in each phase. */
class ServingTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PENDING   | NOT_FENCED | FENCED     |                 | YES         | Serving at dc1, but Fenceline has not adopted the plan yet
          PENDING   | NOT_FENCED | NOT_FENCED |                 | UNKNOWN     | MAY NOT BE SERVING: Fenceline has not adopted the plan yet
          ACTIVE    | NOT_FENCED | FENCED     |                 | YES         | Serving at dc1
          ACTIVE    | NOT_FENCED | NOT_FENCED |                 | YES         | Serving at dc1, but ALSO ACTIVE at dc2 (risk of split brain)
          ACTIVE    | UNKNOWN    | FENCED     |                 | UNKNOWN     | MAY NOT BE SERVING: the primary, dc1, cannot be checked
          ACTIVE    | NOT_FENCED | FENCED     | NODE_SILENT     | UNKNOWN     | MAY NOT BE SERVING: the primary, dc1, cannot be checked
          ACTIVE    | NOT_FENCED | FENCED     | OWNER_STOPPED   | UNKNOWN     | MAY NOT BE SERVING: the primary, dc1, is partly stopped or cut off
          ACTIVE    | UNKNOWN    | FENCED     | OWNER_DOWN      | UNKNOWN     | MAY NOT BE SERVING: the primary, dc1, appears to be down
          ACTIVE    | NOT_FENCED | FENCED     | HALTED          | UNKNOWN     | MAY NOT BE SERVING: Fenceline has stopped working on this plan
          ACTIVE    | FENCED     | FENCED     |                 | NO          | NOT SERVING: the primary, dc1, is stopped
          FENCING   | FENCED     | UNKNOWN    |                 | NO          | NOT SERVING: the failover to dc1 is in progress
          BLOCKED   | FENCED     | UNKNOWN    |                 | NO          | NOT SERVING: the failover to dc1 is blocked
          BLOCKED   | FENCED     | NOT_FENCED |                 | UNKNOWN     | MAY NOT BE SERVING: the failover to dc1 is blocked, and the workload was last seen active at dc2
          PROMOTING | FENCED     | FENCED     |                 | NO          | NOT SERVING: dc1 is being promoted
          PROMOTING | FENCED     | FENCED     | PROMOTION_STUCK | NO          | NOT SERVING: the promotion of dc1 is stuck
          STOPPED   | FENCED     | FENCED     |                 | NO          | NOT SERVING: the primary, dc1, is stopped
          FROZEN    | NOT_FENCED | FENCED     |                 | UNKNOWN     | MAY NOT BE SERVING: the plan is frozen until an admin names its primary
          RETIRED   | NOT_FENCED | FENCED     |                 | NOT_CHECKED | Not known to be serving: the plan is retired
          """)
  void itSaysWhetherTheWorkloadIsServingAndWhere(
      Phase phase,
      FenceState dc1,
      FenceState dc2,
      Finding.Code code,
      Serving.Answer answer,
      String summary) {
    OperationStatus operation =
        Set.of(Phase.FENCING, Phase.BLOCKED, Phase.PROMOTING).contains(phase)
            ? new OperationStatus(
                new OperationId("op-1"),
                Operation.Kind.FAILOVER,
                DC1,
                Operation.Stage.FENCE,
                "oncall",
                List.of())
            : null;
    List<Finding> attention =
        code == null ? List.of() : List.of(new Finding(code, DC1, "", List.of()));
    Map<SiteName, SiteStatus> sites =
        Map.of(DC1, site("workload", dc1), DC2, site("workload", dc2));

    assertThat(Serving.of(phase, DC1, operation, attention, sites))
        .isEqualTo(new Serving(answer, answer == Serving.Answer.YES ? DC1 : null, summary));
  }

  @Test
  void aHostThatIsPoweredOnIsNotTakenForAServingWorkload() {
    Map<SiteName, SiteStatus> sites = Map.of(DC1, site("power", FenceState.NOT_FENCED));

    assertThat(Serving.of(Phase.ACTIVE, DC1, null, List.of(), sites).answer())
        .isEqualTo(Serving.Answer.NOT_CHECKED);
  }

  private static SiteStatus site(String layer, FenceState state) {
    var target =
        new TargetStatus(
            "fence", "exec", layer, 1, true, state, true, "", null, null, ReadingAge.UNKNOWN);
    return new SiteStatus(
        new NodeName("n1"),
        "dc1",
        1,
        state,
        true,
        false,
        false,
        null,
        false,
        null,
        null,
        false,
        false,
        null,
        null,
        Map.of(new TargetName("it"), target),
        SiteContact.REPORTING);
  }
}
