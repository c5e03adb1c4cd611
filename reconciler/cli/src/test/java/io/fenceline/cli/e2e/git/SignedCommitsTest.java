package io.fenceline.cli.e2e.git;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.plans.git.SshSigner;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Required signatures, through a real node and the command line. */
@Timeout(240)
class SignedCommitsTest {
  @TempDir Path directory;

  @Test
  void anAdminCanApproveWhatLiesBelowTheHeadButNeverTheHead() throws Exception {
    SshSigner alice = SshSigner.create(directory.resolve("alice"), "ed25519");
    SshSigner bob = SshSigner.create(directory.resolve("bob"), "ed25519");
    Path repo = directory.resolve("repo");
    Path allowed = Files.writeString(directory.resolve("allowed"), alice.line(""));
    Path config =
        Files.writeString(directory.resolve("node.yaml"), "git_allowed_signers_file: allowed\n");
    try (TestCluster cluster = new TestCluster(directory)) {
      String first = alice.commit(repo);
      cluster.start("n1", "--config=" + config);
      cluster.awaitOutput("status", "accepted commit " + first.substring(0, 10));

      String unsigned = cluster.commit(TestCluster.PLAN + "description: unsigned\n", false);
      cluster.awaitOutput("status", "is refused", unsigned + " is not signed; push a commit");
      cluster.runLine("approve --commit " + unsigned).expect(Exit.NO);

      String byBob = bob.commit(repo);
      cluster.awaitOutput("status", "is refused", "unknown SSH key " + bob.fingerprint());
      cluster.runLine("approve --commit " + byBob).expect(Exit.NO);

      Files.writeString(allowed, alice.line("") + bob.line(""));
      String reason = "brings commit " + unsigned + ", which is not signed";
      String approve = "approve --commit " + byBob.substring(0, 10);
      cluster.awaitOutput("status", "waits for an admin", reason, "fenceline " + approve);
      assertThat(cluster.runLine("status").out()).doesNotContain("descend");
      assertThat(cluster.runLine("status -o json").json().findPath("source").toString())
          .contains("\"awaiting_approval\":true", reason, "fenceline " + approve);

      // A pull puts all that on a merge's second side.
      String merge = alice.pull(repo, first, byBob).substring(0, 10);
      cluster.awaitOutput("status erp", reason, "fenceline approve --commit " + merge);
      cluster.runLine("approve --commit " + merge).expect(Exit.DONE);
      cluster.awaitOutput("status", "accepted commit " + merge);
    }
  }

  @Test
  void aMissingKeyFileStopsTheStart() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      Path keys = directory.resolve("keys.asc");
      String[] serve =
          cluster.serveArguments("n1", "--git-gpg-keys-file=" + keys).toArray(String[]::new);
      assertThat(cluster.run(serve).expect(Exit.COULD_NOT_RUN).err())
          .contains("--git-gpg-keys-file " + keys + " does not exist");
    }
  }
}
