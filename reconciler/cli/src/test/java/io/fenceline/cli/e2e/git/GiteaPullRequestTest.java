package io.fenceline.cli.e2e.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.etcd.EtcdCluster;
import io.fenceline.testkit.gitea.GiteaRepository;
import io.fenceline.testkit.gitea.GiteaServer;
import io.fenceline.testkit.gitea.GiteaUser;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A real Gitea, etcd and two nodes. The webhooks go to the follower, and nothing polls within the
 * test's time, so each step rests on a hook.
 */
class GiteaPullRequestTest {
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);
  private static final String FILE = "plans/erp.yaml";
  private static final String SECRET = "a secret for the hooks";

  @TempDir Path directory;
  private GiteaRepository repo;

  @Test
  void aMoveIsReviewedMergedAndReported() throws Exception {
    try (GiteaServer gitea = GiteaServer.start();
        EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      GiteaUser bot = gitea.createUser("bot");
      repo = gitea.createRepository(gitea.createUser("ops"), "plans");
      repo.addWriter(bot);
      String first = repo.commit("main", FILE, TestCluster.PLAN);
      String[] flags = {
        "--repo=" + repo.cloneUrl(),
        "--poll-seconds=3600",
        "--review-seconds=3600",
        "--etcd=" + etcd.endpoints().get(0),
        "--git-token-file=" + Files.writeString(directory.resolve("forge"), bot.token() + "\n"),
        "--forge=gitea",
        "--forge-token-file=" + directory.resolve("forge"),
        "--webhook-secret-file=" + Files.writeString(directory.resolve("hooks"), SECRET + "\r\n")
      };
      cluster.start("n1", flags);
      cluster.awaitReady();
      NodeServer follower = cluster.start("n2", flags);
      repo.addWebhook(URI.create(follower.url() + "/api/v1/webhook"), SECRET);
      awaitStatus(first, "fenceline/apply", "success applied");

      int number = reviewAMove();

      String merge = repo.merge(number);
      awaitStatus(merge, "fenceline/apply", "success applied");
      assertThat(cluster.runLine("lease erp --site dc2").expect(Exit.DONE).out())
          .contains("generation 2");

      aBadCommitIsRefusedAndARiskyOneIsHeld(cluster);
      assertThat(repo.comments(number)).hasSize(1).noneMatch(it -> it.body().contains(bot.token()));
    }
  }

  private int reviewAMove() {
    repo.createBranch("move", "main");
    String markup = "description: \"``` @ops <img src=x> #1\\n```\\n/close\"\n";
    String stale =
        repo.commit(
            "move", FILE, TestCluster.PLAN + markup + "move: {to: dc2, from_generation: 7}\n");
    int number = repo.openPullRequest("move", "main");
    GiteaRepository.Comment opening = awaitComment(number, "the move is stale");
    long id = opening.id();
    assertThat(repo.render(opening.body()))
        .contains("``` @ops &lt;img src=x&gt; #1")
        .doesNotContain("<img", "<a ");
    awaitStatus(stale, "fenceline/dry-run", "success 1 plan would change, with 1 danger");

    String invalid = repo.commit("move", FILE, TestCluster.PLAN + "mvoe: {to: dc2}\n");
    awaitComment(number, "did you mean \"move\"?");
    awaitStatus(invalid, "fenceline/dry-run", "failure invalid: 1 error: plans/erp.yaml:");

    repo.commit("move", FILE, TestCluster.PLAN + "move: {to: dc2, from_generation: 1}\n");
    GiteaRepository.Comment comment =
        awaitComment(number, "moves from dc1 to dc2 when this is merged");
    assertThat(comment.id()).isEqualTo(id);
    assertThat(comment.body()).contains("1. revoke the plan", "2. fence dc1/db");

    String base = repo.commit("main", "README.md", "The base moves.\n");
    assertThat(awaitComment(number, base.substring(0, 12)).id()).isEqualTo(id);
    return number;
  }

  private void aBadCommitIsRefusedAndARiskyOneIsHeld(TestCluster cluster) throws Exception {
    awaitStatus(
        repo.commit("main", FILE, "{"), "fenceline/apply", "failure refused: plans/erp.yaml:");

    cluster.awaitReady();
    cluster.createFlagFile("dc2.dark");
    cluster.runLine("failover erp --to dc1 --attest dc2 --reason dark").expect(Exit.DONE);
    String held = repo.commit("main", FILE, TestCluster.PLAN.replace("[dc2, db]", "[dc2, new]"));
    awaitStatus(held, "fenceline/apply", "pending held: erp: ");

    cluster.runLine("approve erp").expect(Exit.DONE);
    awaitStatus(held, "fenceline/apply", "success applied");
  }

  private GiteaRepository.Comment awaitComment(int number, String text) {
    await()
        .atMost(WAIT_TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(repo.comments(number))
                    .singleElement()
                    .extracting(it -> it.body())
                    .asString()
                    .contains(text));
    return repo.comments(number).get(0);
  }

  private void awaitStatus(String commit, String context, String start) {
    await()
        .atMost(WAIT_TIMEOUT)
        .untilAsserted(
            () -> {
              List<String> said =
                  repo.statuses(commit).stream()
                      .filter(status -> status.context().equals(context))
                      .map(status -> status.state() + " " + status.description())
                      .toList();
              assertThat(said).last().asString().startsWith(start);
            });
  }
}
