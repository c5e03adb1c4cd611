package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Nodes that the launcher starts with too little heap. */
@Timeout(300)
class NodeHeapTest {
  @TempDir Path directory;

  @Test
  void aNodeThatRunsOutOfHeapSaysWhatToDo() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      Process node = serve(cluster, "-Xmx4m");
      try {
        assertThat(node.waitFor()).isEqualTo(3);
        assertThat(log())
            .content()
            .containsOnlyOnce("this node is out of memory")
            .contains("Raise -Xmx");
      } finally {
        node.destroyForcibly().onExit().join();
      }
    }
  }

  @Test
  void aLeaderThatCannotReadACommitGivesWayToANodeThatCan() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.startInstalled();
        TestCluster cluster = new TestCluster(directory)) {
      cluster.commit(TestCluster.PLAN + "# a comment\n".repeat(50_000), false);
      Process small = serve(cluster, "-Xmx56m", "--etcd=" + etcd.endpointList());
      try {
        await()
            .atMost(Duration.ofMinutes(2))
            .untilAsserted(() -> assertThat(log()).content().contains("raise -Xmx"));
        cluster.start("n1", "--etcd=" + etcd.endpointList());
        cluster.awaitOutput("status erp", "ACTIVE");
        assertThat(log()).content().contains("node small is no longer the leader");
      } finally {
        small.destroyForcibly().onExit().join();
      }
    }
  }

  private Process serve(TestCluster cluster, String heap, String... more) throws IOException {
    ProcessBuilder node =
        new ProcessBuilder("bash", InstalledLauncher.in(directory).launcher().toString());
    node.command().addAll(cluster.serveArguments("small", more));
    node.environment().put("FENCELINE_JAVA_OPTS", heap);
    return node.redirectErrorStream(true).redirectOutput(log().toFile()).start();
  }

  private Path log() {
    return directory.resolve("log");
  }
}
