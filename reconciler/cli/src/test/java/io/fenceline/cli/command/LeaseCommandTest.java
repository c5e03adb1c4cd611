package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.view.Exit;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * What {@code lease}, {@code run} and {@code pause} make of a node's answers, short of running
 * anything.
 */
class LeaseCommandTest {
  private static final String CONDITION = "lease erp --site dc1 --exec-condition";
  private final StubNode node;

  LeaseCommandTest() throws IOException {
    node = new StubNode();
  }

  @AfterEach
  void stop() {
    node.close();
  }

  @Test
  void execConditionSkipsTheUnitOnlyWhenTheSiteIsNotActive() {
    node.runLine(CONDITION).expect(Exit.DONE);
    assertThat(node.runLine(CONDITION + " --wiat 5").exit()).isEqualTo(255);
    node.onGet = () -> StubNode.lease(false, 7);
    node.runLine(CONDITION).expect(Exit.NO);
    node.onGet = StubNode::unknown;
    assertThat(node.runLine(CONDITION + " --wait 0.3").exit()).isEqualTo(255);
    node.runLine("lease erp --site dc1").expect(Exit.COULD_NOT_RUN);
    node.close();
    assertThat(node.runLine(CONDITION + " --wait 0.3").exit()).isEqualTo(255);
  }

  @Test
  void itWaitsForANodeThatIsStarting() {
    node.onGet =
        () ->
            switch (node.gets.get()) {
              case 0 -> new StubNode.Reply(502, "not JSON");
              case 1 -> StubNode.unknown();
              default -> StubNode.lease(true, 6);
            };
    assertThat(node.runLine(CONDITION + " --wait 600").expect(Exit.DONE).out())
        .contains("active at generation 6");
  }

  @Test
  void waitEndsAtOnceOnAnInactiveLeaseOrABadToken() {
    node.onGet = () -> node.gets.get() == 0 ? StubNode.lease(false, 7) : StubNode.lease(true, 8);
    node.runLine("lease erp --site dc1 --wait 600").expect(Exit.NO);
    node.onGet = () -> new StubNode.Reply(401, "{\"detail\":\"unknown token\"}");
    assertThat(node.runLine("lease erp --site dc1 --wait 600").expect(Exit.COULD_NOT_RUN).err())
        .contains("unknown token");
  }

  @Test
  void runStartsNothingWithoutAnActiveAnswer() {
    node.onGet = () -> StubNode.lease(false, 7);
    assertThat(node.runLine("run erp --site dc1 -- true").expect(Exit.NO).err())
        .contains("not started: dc2 holds the plan");
    node.onGet = StubNode::unknown;
    assertThat(node.runLine("run erp --site dc1 -- true").expect(Exit.COULD_NOT_RUN).err())
        .contains("not started: the store is unreachable");
    assertThat(
            node.runLine("run erp --site dc1 --grace 0 -- true").expect(Exit.COULD_NOT_RUN).err())
        .contains("--grace must be from 1");
    assertThat(node.runLine("run erp --site dc1").expect(Exit.COULD_NOT_RUN).err())
        .contains("COMMAND");
  }

  @Test
  void aPauseThatDidNotDisarmIsReportedAsStillArmed() {
    node.onGet = () -> new StubNode.Reply(200, "{\"items\":[]}");
    node.onPost =
        new StubNode.Reply(
            409,
            """
            {"refusals":[{"code":"STILL_ARMED","site":"dc1","message":"n1 has not disarmed","next":"wait"}]}
            """);
    assertThat(node.runLine("pause erp").expect(Exit.BLOCKED).out())
        .contains("Paused, but STILL ARMED", "n1 has not disarmed")
        .doesNotContain("nothing was changed");
    assertThat(node.runLine("approve erp").expect(Exit.NO).out()).contains("nothing was changed");
  }
}
