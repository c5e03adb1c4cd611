package io.fenceline.plans.git;

import static io.fenceline.plans.git.TestRepo.assertValid;
import static io.fenceline.plans.git.TestRepo.fetch;
import static io.fenceline.plans.git.TestRepo.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.plans.signature.SignerKeyFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The head's SSH signature, and the file of allowed signers. */
class SshSignatureTest {
  @TempDir Path dir;
  private TestRepo repo;
  private SshSigner alice;
  private Path allowed;
  private PlanSource source;

  @BeforeEach
  void start() throws IOException {
    repo = TestRepo.create(dir.resolve("repo"));
    repo.write("plans/one.yaml", TestRepo.plan("one"));
    alice = SshSigner.create(dir.resolve("alice"), "ed25519");
    allowed = Files.writeString(dir.resolve("allowed"), alice.line(""));
    source = repo.requiring(new SignerKeyFiles(allowed, null));
  }

  @AfterEach
  void stop() {
    if (source != null) {
      source.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ed25519", "ecdsa", "rsa"})
  void aKeyCountsFromWhenItIsListedUntilItIsRemoved(String type) throws IOException {
    SshSigner bob = SshSigner.create(dir.resolve("bob"), type);
    String head = bob.commit(repo.directory(), "-m", "Café\n\ngpgsig is only text here");
    assertThat(refusal(fetch(source, null)))
        .contains(
            head,
            "unknown SSH key " + bob.fingerprint(),
            "add that key to --git-allowed-signers-file");

    String options =
        "namespaces=\"file,g?t\",valid-after=\"20200101\",valid-before=\"299901010000Z\"";
    Files.writeString(
        allowed,
        ("\uFEFF# on call\n\n" + alice.line("") + bob.line(options)).replace("\n", "\r\n"));
    assertValid(fetch(source, null), head, true, "one");

    Files.writeString(allowed, alice.line(""));
    assertThat(refusal(fetch(source, null))).contains("unknown SSH key");
  }

  @Test
  void anUnsignedHeadIsRefusedBeforeItsFilesAreRead() throws IOException {
    repo.write("plans/two.yaml", "not a plan");
    String head = repo.commit();
    assertThat(refusal(fetch(source, null)))
        .isEqualTo(
            "commit " + head + " is not signed; push a commit that is signed by a trusted key");
  }

  @Test
  void aCommitThatWasChangedAfterSigningIsRefused() throws IOException {
    repo.commitPlan("two");
    String otherTree = repo.git("rev-parse", "HEAD^{tree}");
    repo.git("rm", "-q", "plans/two.yaml");
    String good = alice.commit(repo.directory());

    String head = repo.tamper(good, raw -> raw.replaceFirst("tree \\w+", "tree " + otherTree));
    assertThat(refusal(fetch(source, null))).contains(head, "bad signature, which does not match");
    repo.tamper(
        good, raw -> raw.replaceFirst("(?s)(SIGNATURE-----\n .{20}).*( -----END)", "$1\n$2"));
    assertThat(refusal(fetch(source, null))).contains("bad signature (it cannot be read)");
    repo.tamper(good, raw -> raw.replaceFirst("(?s)gpgsig .*END SSH SIGNATURE-----\n", "$0$0"));
    assertThat(refusal(fetch(source, null))).contains("there are several");
    repo.tamper(
        good,
        raw -> raw.replaceFirst("(?s)(parent .*)(gpgsig .*END SSH SIGNATURE-----\n)", "$2$1"));
    assertThat(refusal(fetch(source, null))).contains("out of place");
    repo.tamper(good, raw -> raw.replace("SSH SIGNATURE", "SIGNED MESSAGE"));
    assertThat(refusal(fetch(source, null))).contains("neither SSH nor GPG");
  }

  @Test
  void aKeyMustBeValidNowWhateverTheCommitsDate() throws IOException {
    alice.commit(repo.directory(), "--date=2020-06-01T00:00:00Z");
    alice.git(repo.directory(), "rebase", "--root", "--committer-date-is-author-date");
    assertThat(repo.git("log", "-1", "--format=%cs")).isEqualTo("2020-06-01");
    for (var rule :
        Map.of(
                "valid-before=\"20210101Z\"", "expired at 2021-01-01T00:00:00Z",
                "valid-after=\"29990101Z\"", "is not valid until 2999",
                "namespaces=\"*,!git\"", "is not allowed the namespace git",
                "cert-authority", "unknown SSH key")
            .entrySet()) {
      Files.writeString(allowed, alice.line(rule.getKey()));
      assertThat(refusal(fetch(source, null))).contains(rule.getValue(), alice.fingerprint());
    }
  }

  @Test
  void aCertificateNeedsAListedAuthorityAPrincipalAndToBeCurrent() throws IOException {
    SshSigner bob = SshSigner.create(dir.resolve("bob"), "ed25519");
    String head = alice.certify(bob, "bob@example.com", "-1d:+1d").commit(repo.directory());
    assertThat(refusal(fetch(source, null)))
        .contains("unknown SSH certificate", alice.fingerprint());
    Files.writeString(allowed, alice.line("cert-authority"));
    assertValid(fetch(source, null), head, true, "one");

    alice.certify(bob, "bob@example.org", "-1d:+1d").commit(repo.directory());
    assertThat(refusal(fetch(source, null))).contains("names no allowed principal");
    SshSigner lapsed = alice.certify(bob, "bob@example.com", "20200101:20210101");
    lapsed.commit(repo.directory(), "--date=2020-06-01T00:00:00Z");
    lapsed.git(repo.directory(), "rebase", "HEAD^", "--committer-date-is-author-date");
    assertThat(refusal(fetch(source, null))).contains("which has expired");
  }

  @Test
  void theRepositorysOwnListOfSignersPlaysNoPart() throws IOException {
    SshSigner bob = SshSigner.create(dir.resolve("bob"), "ed25519");
    repo.write("allowed_signers", bob.line(""));
    repo.git("config", "gpg.ssh.allowedSignersFile", "allowed_signers");
    bob.commit(repo.directory());
    repo.git("verify-commit", "HEAD");
    assertThat(refusal(fetch(source, null))).contains("unknown SSH key");
  }

  @Test
  void aKeyFileInTheRepositoryIsRefusedThroughLinksToo() throws IOException {
    Path inside = Files.copy(allowed, repo.directory().resolve("allowed"));
    Path linkIn = Files.createSymbolicLink(dir.resolve("in"), inside);
    Path linkOut = Files.createSymbolicLink(repo.directory().resolve("out"), dir);
    for (Path file : new Path[] {inside, linkIn, linkOut.resolve("allowed")}) {
      for (Path named : new Path[] {repo.directory(), repo.directory().resolve(".git")}) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> new TestRepo(named).requiring(new SignerKeyFiles(file, null)))
            .withMessageContaining("is inside the repository");
      }
    }
  }

  @Test
  void aBrokenKeyFileStopsTheStartAndRefusesEveryCommitUntilItIsFixed() throws IOException {
    String head = alice.commit(repo.directory());
    String good = alice.line("");
    for (var broken :
        Map.of(
                "# nobody\n",
                "has no keys",
                good + Files.readString(dir.resolve("alice.pub")),
                "line 2: expected PRINCIPAL",
                Files.readString(alice.key()),
                "line 1: expected PRINCIPAL",
                good.substring(0, 60),
                "line 1: the public key is damaged",
                alice.line("valid-until=\"20200101\""),
                "line 1: the options are",
                alice.line("valid-before=\"20200231\""),
                "line 1: a time is",
                good.replace("*@example.com", "@revoked"),
                "delete its line",
                " ".repeat(5 << 20),
                "is larger than 4 MB")
            .entrySet()) {
      Files.writeString(allowed, broken.getKey());
      assertClosed(broken.getValue());
    }
    Files.delete(allowed);
    assertClosed("does not exist");
    Files.writeString(allowed, good);
    assertValid(fetch(source, null), head, true, "one");
  }

  private void assertClosed(String cause) {
    assertThat(refusal(fetch(source, null)))
        .contains("cannot be checked", cause)
        .doesNotContain("AAAA", "PRIVATE");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> repo.requiring(new SignerKeyFiles(allowed, null)))
        .withMessageContainingAll("--git-allowed-signers-file " + allowed, cause);
  }
}
