package io.fenceline.plans.git;

import static io.fenceline.plans.git.TestRepo.assertValid;
import static io.fenceline.plans.git.TestRepo.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.plans.signature.SignerKeyFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The head's GPG signature, and the file of exported keys. */
class GpgSignatureTest {
  @TempDir Path dir;
  private TestRepo repo;
  private GpgHome gpg;
  private Path keys;
  private String alice;

  @BeforeEach
  void start() throws IOException {
    repo = TestRepo.create(dir.resolve("repo"));
    repo.commitPlan("one");
    gpg = GpgHome.create(dir.resolve("gpg"));
    alice = gpg.key("alice", "ed25519", "sign", "never");
    keys = Files.write(dir.resolve("keys"), gpg.output("--export"));
  }

  @AfterEach
  void stop() throws IOException {
    if (gpg != null) {
      gpg.close();
    }
  }

  private PlanSource.Fetched fetch() {
    try (PlanSource source = repo.requiring(new SignerKeyFiles(null, keys))) {
      return TestRepo.fetch(source, null);
    }
  }

  @Test
  void keysAndSubkeysCountOnceExportedInAnyForm() throws IOException {
    String bob = gpg.key("bob", "rsa2048", "sign", "never");
    String carol = gpg.subkey(gpg.key("carol", "nistp256", "cert", "50y"), "never");
    byte[] onlyAlice = Files.readAllBytes(keys);
    for (String key : new String[] {bob, carol}) {
      String head = gpg.commit(repo, key);
      Files.write(keys, onlyAlice);
      assertThat(refusal(fetch()))
          .contains(head, "unknown GPG key " + key, "add that key to --git-gpg-keys-file");

      Files.write(keys, gpg.output("--export"));
      assertValid(fetch(), head, true, "one");
      Files.write(keys, gpg.output("--armor", "--export"));
      assertValid(fetch(), head, true, "one");
      String first = new String(gpg.output("--armor", "--export", alice), UTF_8);
      String second = new String(gpg.output("--armor", "--export", key), UTF_8);
      Files.writeString(keys, ("\uFEFF" + first + "\n# on call\n" + second).replace("\n", "\r\n"));
      assertValid(fetch(), head, true, "one");
    }
  }

  @Test
  void aCommitThatWasChangedAfterSigningIsRefused() throws IOException {
    String good = gpg.commit(repo, alice);
    assertValid(fetch(), good, true, "one");
    String head = repo.tamper(good, raw -> raw.replace("author test", "author boss"));
    assertThat(refusal(fetch())).contains(head, "bad signature, which does not match");
    repo.tamper(
        good, raw -> raw.replaceFirst("(?s)(SIGNATURE-----\n \n .{20}).*( -----END)", "$1\n$2"));
    assertThat(refusal(fetch())).contains("bad signature (it cannot be read)");
  }

  @Test
  void anExpiredKeyDoesNotCountThoughItsSignatureIsDatedInTime() throws IOException {
    String bob = gpg.key("bob", "ed25519", "sign", "1d");
    String[] expired = {bob, gpg.subkey(bob, "50y"), gpg.subkey(alice, "1d")};
    Files.write(keys, gpg.output("--export"));
    for (String key : expired) {
      gpg.commit(repo, key);
      assertThat(refusal(fetch()))
          .contains(key, "which expired at 2024-01-02T00:00:00Z", "renew it");
    }
  }

  @Test
  void aRevocationOutweighsAnEarlierExportAndCoversSubkeys() throws IOException {
    String first = gpg.subkey(alice, "never");
    String second = gpg.subkey(alice, "never");
    Files.write(keys, gpg.output("--export"));
    gpg.commit(repo, first);
    gpg.revokeSubkey(alice, first);
    Files.write(keys, gpg.output("--export"), APPEND);
    assertThat(refusal(fetch())).contains(first + ", which is revoked");

    String head = gpg.commit(repo, second);
    assertValid(fetch(), head, true, "one");
    gpg.revoke(alice);
    Files.write(keys, gpg.output("--export"), APPEND);
    assertThat(refusal(fetch())).contains(second + ", which is revoked");
  }

  @Test
  void aWeakHashOrAnExpiredSignatureIsRefused() throws IOException {
    String bob = gpg.key("bob", "rsa2048", "sign", "never");
    Files.write(keys, gpg.output("--export"));
    Files.writeString(gpg.directory().resolve("gpg.conf"), "digest-algo SHA1\n");
    gpg.commit(repo, bob);
    assertThat(refusal(fetch())).contains("hash is too weak");
    Files.writeString(gpg.directory().resolve("gpg.conf"), "default-sig-expire 1d\n");
    gpg.commit(repo, bob);
    assertThat(refusal(fetch())).contains("it expired at 2024-01-02");
  }

  @Test
  void eachKindOfSignatureNeedsItsOwnFile() throws IOException {
    SshSigner bob = SshSigner.create(dir.resolve("bob"), "ed25519");
    Path allowed = Files.writeString(dir.resolve("allowed"), bob.line(""));
    try (PlanSource both = repo.requiring(new SignerKeyFiles(allowed, keys));
        PlanSource sshOnly = repo.requiring(new SignerKeyFiles(allowed, null))) {
      String head = bob.commit(repo.directory());
      assertThat(refusal(fetch())).contains("signed with SSH", "set --git-allowed-signers-file");
      assertValid(TestRepo.fetch(both, null), head, true, "one");
      head = gpg.commit(repo, alice);
      assertThat(refusal(TestRepo.fetch(sshOnly, null))).contains("set --git-gpg-keys-file");
      assertValid(TestRepo.fetch(both, null), head, true, "one");
    }
  }

  @Test
  void aFileOfAnythingButPublicKeysStopsTheStart() throws IOException {
    byte[] good = Files.readAllBytes(keys);
    assertUnusable(new byte[0], "has no keys");
    assertUnusable("alice@example.com\n".getBytes(UTF_8), "is malformed");
    assertUnusable(Arrays.copyOf(good, good.length - 9), "is malformed");
    assertUnusable(gpg.output("--armor", "--export-secret-keys"), "holds a private key");
    assertUnusable(
        Files.readAllBytes(gpg.directory().resolve("openpgp-revocs.d/" + alice + ".rev")),
        "holds something other than public keys");
  }

  private void assertUnusable(byte[] content, String cause) throws IOException {
    Files.write(keys, content);
    assertThatIllegalArgumentException()
        .isThrownBy(this::fetch)
        .withMessage("--git-gpg-keys-file %s %s; write it with gpg --export", keys, cause);
  }
}
