package io.fenceline.plans.signature;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.Repository;
import org.jspecify.annotations.Nullable;

/** The keys that may sign commits, as last read from their files. */
public record TrustedKeys(@Nullable AllowedSigners ssh, @Nullable GpgKeys gpg) {
  private static final String HEADER = "gpgsig ";

  /**
   * Empty if a trusted key signed this raw commit. Keys must be valid now: the dates in a commit
   * and in its signature are whatever the signer chose.
   */
  public Optional<SignatureProblem> check(Repository repository, byte[] commit, Instant now) {
    // This charset maps bytes to characters one to one, so the signed bytes come back exactly.
    String text = new String(commit, ISO_8859_1);
    int blank = text.indexOf("\n\n");
    int headersEnd = blank < 0 ? text.length() : blank;
    List<String> signed = new ArrayList<>();
    List<String> signatures = new ArrayList<>();
    for (String header : text.substring(0, headersEnd).split("\n(?! )", -1)) {
      if (!header.startsWith(HEADER)) {
        signed.add(header);
      } else if (signed.stream().anyMatch(each -> each.startsWith("committer "))) {
        signatures.add(header.substring(HEADER.length()).replace("\n ", "\n"));
      } else {
        // A signature header that is moved up among the parent headers still verifies, but it hides
        // the parents after it.
        return Optional.of(SignatureProblem.unusable("it is out of place"));
      }
    }
    if (signatures.size() != 1) {
      return Optional.of(
          signatures.isEmpty()
              ? SignatureProblem.unsigned()
              : SignatureProblem.unusable("there are several"));
    }
    byte[] payload = (String.join("\n", signed) + text.substring(headersEnd)).getBytes(ISO_8859_1);
    return check(repository, payload, signatures.get(0), now);
  }

  private Optional<SignatureProblem> check(
      Repository repository, byte[] payload, String signature, Instant now) {
    byte[] armored = (signature.strip() + "\n").getBytes(ISO_8859_1);
    if (signature.startsWith("-----BEGIN SSH SIGNATURE-----")) {
      return ssh == null
          ? Optional.of(SignatureProblem.otherKind("SSH", SignerKeyFiles.SSH_FLAG))
          : SshSignatures.check(repository, payload, armored, key -> ssh.check(key, now));
    }
    if (signature.startsWith("-----BEGIN PGP SIGNATURE-----")) {
      return gpg == null
          ? Optional.of(SignatureProblem.otherKind("GPG", SignerKeyFiles.GPG_FLAG))
          : gpg.check(payload, armored, now);
    }
    return Optional.of(SignatureProblem.unusable("it is neither SSH nor GPG"));
  }
}
