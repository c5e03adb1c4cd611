package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class CheckEverywhereTest {
  @Test
  void checkWarnsOfAFollowerThatCannotReachATarget(@TempDir Path directory) throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      String store = "--etcd=" + etcd.endpoints().get(0);
      cluster.start("n1", store);
      cluster.awaitReady();
      cluster.start("n2", store, "--exec-dir=" + Files.createDirectory(directory.resolve("empty")));
      cluster.start("n3", store, "--no-lead");
      cluster.awaitOutput("status", "n2", "n3");

      String shown = cluster.runLine("check erp --site dc1").expect(Exit.DONE).out();

      assertThat(shown)
          .containsPattern("db +exec +n1 +NOT_FENCED +\\d+\\.\\d\\d s")
          .containsPattern("db +exec +n2 +UNKNOWN +\\d+\\.\\d\\d s +.*switch")
          .containsPattern("edge +exec +n1 +NOT_FENCED")
          .contains("Warning: node n2 cannot read dc1/db, although another node can.")
          .doesNotContain("n3");

      JsonNode readings =
          cluster
              .runLine("check erp --site dc2 --level 1 --tag drill -o json")
              .expect(Exit.DONE)
              .json()
              .path("readings");

      assertThat(readings.findValuesAsString("node")).containsExactly("n1");
      assertThat(readings.at("/0/durable").asBoolean()).isTrue();
      assertThat(readings.at("/0/took_seconds").isNumber()).isTrue();
    }
  }
}
