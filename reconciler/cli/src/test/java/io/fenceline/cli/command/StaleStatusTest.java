package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.view.Exit;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The first line of {@code fenceline status} from a node whose view is not current. */
class StaleStatusTest {
  /** The stub gives one answer to every request, so this is both the cluster and its plans. */
  private static final String STATUS =
      """
      {"node": "n1", "answered_by": "n1", "stale": true, "loaded": true, "quorum": false,
       "view_age_seconds": 7, "highly_available": true, "plans": 0, "nodes": [], "format": 1,
       "upgrade_waits_for": [%s], "lost_plans": [], "retired_plans": [], "items": [],
       "source": {"errors": [], "reachable": true, "awaiting_approval": false}}
      """;

  @Test
  void aNodeThatWaitsForOlderNodesDoesNotBlameTheStore() throws IOException {
    assertThat(status("\"n2\""))
        .startsWith("UPGRADE NOT FINISHED: node n1 waits for older nodes to stop")
        .doesNotContain("cannot reach the store");
  }

  @Test
  void aNodeThatIsCutOffSaysSo() throws IOException {
    assertThat(status("")).startsWith("STALE: node n1 cannot reach the store");
  }

  private static String status(String olderNodes) throws IOException {
    try (StubNode node = new StubNode()) {
      node.onGet = () -> new StubNode.Reply(200, STATUS.formatted(olderNodes));
      return node.runLine("status").expect(Exit.COULD_NOT_RUN).out();
    }
  }
}
