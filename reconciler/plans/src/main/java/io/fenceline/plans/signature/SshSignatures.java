package io.fenceline.plans.signature;

import java.io.IOException;
import java.security.PublicKey;
import java.util.Optional;
import java.util.function.Function;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.GpgConfig;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.lib.SignatureVerifier;
import org.eclipse.jgit.signing.ssh.SigningKeyDatabase;
import org.eclipse.jgit.signing.ssh.SshSignatureVerifierFactory;
import org.jspecify.annotations.Nullable;

/**
 * Has JGit verify an SSH signature, but not say whose key counts: its own list of signers goes by
 * the commit's date, which a holder of an expired key can set.
 */
final class SshSignatures {
  private static final SignatureVerifier VERIFIER = new SshSignatureVerifierFactory().create();

  static {
    SigningKeyDatabase.setInstance(new DelegatingKeyDatabase());
  }

  private SshSignatures() {}

  /** Empty if the signature is sound, and the judge finds nothing against its key. */
  static Optional<SignatureProblem> check(
      Repository repository,
      byte[] payload,
      byte[] signature,
      Function<PublicKey, Optional<SignatureProblem>> judge) {
    KeyCheck keyCheck = new KeyCheck(judge);
    SignatureVerifier.SignatureVerification result;
    try {
      result = VERIFIER.verify(repository, keyCheck, payload, signature);
    } catch (IOException | RuntimeException e) {
      return Optional.of(SignatureProblem.unusable("it cannot be read"));
    }
    if (result.verified()) {
      return Optional.empty();
    }
    return keyCheck.answer.or(
        () ->
            Optional.of(
                result.message() == null
                    ? SignatureProblem.tampered()
                    : SignatureProblem.unusable(result.message())));
  }

  /** JGit has one database for a whole process, and hands it only this of the caller's. */
  private static final class KeyCheck extends GpgConfig {
    private final Function<PublicKey, Optional<SignatureProblem>> judge;
    private Optional<SignatureProblem> answer = Optional.empty();

    KeyCheck(Function<PublicKey, Optional<SignatureProblem>> judge) {
      super(new Config());
      this.judge = judge;
    }

    boolean allows(PublicKey key) {
      answer = judge.apply(key);
      return answer.isEmpty();
    }
  }

  private static final class DelegatingKeyDatabase implements SigningKeyDatabase {
    @Override
    public boolean isRevoked(Repository repository, GpgConfig config, PublicKey key) {
      return false;
    }

    @Override
    public @Nullable String isAllowed(
        Repository repository, GpgConfig config, PublicKey key, String space, PersonIdent who) {
      return config instanceof KeyCheck keyCheck && keyCheck.allows(key) ? "trusted" : null;
    }
  }
}
