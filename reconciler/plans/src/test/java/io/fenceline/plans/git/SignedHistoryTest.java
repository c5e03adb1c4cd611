package io.fenceline.plans.git;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.plans.signature.SignerKeyFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.lib.CommitBuilder;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.PersonIdent;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What lies between the accepted commit and a head that is well signed. */
class SignedHistoryTest {
  @TempDir Path dir;
  private TestRepo repo;
  private SshSigner alice;
  private Path allowed;
  private String before;
  private String accepted;

  @BeforeEach
  void start() throws IOException {
    repo = TestRepo.create(dir.resolve("repo"));
    alice = SshSigner.create(dir.resolve("alice"), "ed25519");
    allowed = Files.writeString(dir.resolve("allowed"), alice.line(""));
    before = repo.commitPlan("one");
    accepted = repo.commitPlan("two");
  }

  private PlanSource.Valid fetch(String since, String... unaccepted) {
    try (PlanSource source = repo.requiring(new SignerKeyFiles(allowed, null))) {
      return (PlanSource.Valid)
          source
              .fetch(new PlanSource.Query(since, List.of(), List.of(unaccepted), Map.of(), false))
              .join();
    }
  }

  private void merge(String base, String other) throws IOException {
    alice.pull(repo.directory(), base, other);
  }

  @Test
  void whatWasAcceptedOrCameBeforeTheFirstCommitIsNotChecked() throws IOException {
    alice.commit(repo.directory());
    alice.commit(repo.directory());
    assertThat(fetch(accepted).doubt()).isNull();
    assertThat(fetch(null).doubt()).isNull();
  }

  @Test
  void aSignedCommitOnTopDoesNotCoverTheOneBelow() throws IOException {
    SshSigner bob = SshSigner.create(dir.resolve("bob"), "ed25519");
    String below = bob.commit(repo.directory());
    alice.commit(repo.directory());
    assertThat(fetch(accepted).doubt())
        .isEqualTo(
            "brings commit "
                + below
                + ", which is signed by the unknown SSH key "
                + bob.fingerprint());
    Files.writeString(allowed, alice.line("") + bob.line(""));
    assertThat(fetch(accepted).doubt()).isNull();
  }

  @Test
  void aSignedMergeVouchesForTheBranchThatItMerges() throws IOException {
    merge(accepted, repo.commitPlan("three"));
    assertThat(fetch(accepted).doubt()).isNull();
  }

  @Test
  void aSignedMergeDoesNotVouchForASideThatWasOnceTheHead() throws IOException {
    String unsigned = repo.commitPlan("three");
    merge(accepted, unsigned);
    assertThat(fetch(accepted, unsigned).doubt()).contains(unsigned, "is not signed");
  }

  @Test
  void aSignedMergeWithSwappedParentsVouchesForNothing() throws IOException {
    String unsigned = repo.commitPlan("three");
    merge(before, unsigned);
    assertThat(fetch(accepted).descends()).isTrue();
    assertThat(fetch(accepted).doubt()).contains(unsigned, "is not signed");

    merge(before, accepted);
    assertThat(fetch(accepted).doubt()).isNull();
  }

  @Test
  void aRefusedHeadThatWasPushedAwayIsForgotten() throws IOException {
    String dropped = repo.commitPlan("three");
    repo.git("reset", "-q", "--hard", accepted);
    merge(accepted, repo.commitPlan("four"));
    assertThat(fetch(accepted, dropped).doubt()).isNull();
  }

  @Test
  void aRewrittenHistoryIsCheckedToo() throws IOException {
    repo.git("reset", "-q", "--hard", before);
    String unsigned = repo.commitPlan("three");
    alice.commit(repo.directory());
    assertThat(fetch(accepted).descends()).isFalse();
    assertThat(fetch(accepted).doubt()).contains(unsigned);
    assertThat(fetch("1".repeat(40)).descends()).isFalse();
  }

  @Test
  void theWalkIsBounded() throws IOException {
    ObjectId tip = ObjectId.fromString(accepted);
    CommitBuilder next = new CommitBuilder();
    next.setTreeId(ObjectId.fromString(repo.git("rev-parse", "HEAD^{tree}")));
    next.setAuthor(new PersonIdent("test", "test@example.com"));
    next.setCommitter(next.getAuthor());
    IsolatedGit.install();
    try (Git git = Git.open(repo.directory().toFile());
        ObjectInserter inserter = git.getRepository().newObjectInserter()) {
      for (int i = 0; i < SignedHistory.MAX_COMMITS; i++) {
        next.setParentId(tip);
        tip = inserter.insert(next);
      }
      inserter.flush();
    }
    repo.git("reset", "-q", tip.name());
    alice.commit(repo.directory());
    assertThat(fetch(accepted).doubt()).contains("more than 500 commits");
  }
}
