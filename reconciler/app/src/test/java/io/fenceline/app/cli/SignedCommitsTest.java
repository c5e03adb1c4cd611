package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
import io.fenceline.app.source.git.SshSigner;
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
    try (Estate estate = new Estate(directory)) {
      String first = alice.commit(repo);
      estate.start("n1", "--config=" + config);
      estate.awaitOutput("status", "accepted commit " + first.substring(0, 10));

      String unsigned = estate.commit(Estate.PLAN + "description: unsigned\n", false);
      estate.awaitOutput("status", "is refused", unsigned + " is not signed; push a commit");
      estate.type("approve --commit " + unsigned).expect(Exit.NO);

      String byBob = bob.commit(repo);
      estate.awaitOutput("status", "is refused", "unknown SSH key " + bob.fingerprint());
      estate.type("approve --commit " + byBob).expect(Exit.NO);

      Files.writeString(allowed, alice.line("") + bob.line(""));
      String reason = "brings commit " + unsigned + ", which is not signed";
      String approve = "approve --commit " + byBob.substring(0, 10);
      estate.awaitOutput("status", "waits for an admin", reason, "next: fenceline " + approve);
      assertThat(estate.type("status").out()).doesNotContain("descend");
      assertThat(estate.type("status -o json").json().findPath("source").toString())
          .contains("\"awaiting_approval\":true", reason, "fenceline " + approve);

      // A pull puts all that on a merge's second side.
      String merge = alice.pull(repo, first, byBob).substring(0, 10);
      estate.awaitOutput("status erp", reason, "next: fenceline approve --commit " + merge);
      estate.type("approve --commit " + merge).expect(Exit.DONE);
      estate.awaitOutput("status", "accepted commit " + merge);
    }
  }

  @Test
  void aMissingKeyFileStopsTheStart() throws Exception {
    try (Estate estate = new Estate(directory)) {
      Path keys = directory.resolve("keys.asc");
      String[] serve = estate.serve("n1", "--git-gpg-keys-file=" + keys).toArray(String[]::new);
      assertThat(estate.run(serve).expect(Exit.COULD_NOT_RUN).err())
          .contains("--git-gpg-keys-file " + keys + " does not exist");
    }
  }
}
