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
 * Verifies an SSH signature with JGit, and leaves it to the caller to say which keys are trusted.
 * JGit's own list of signers checks validity at the commit's date, which the holder of an expired
 * key can choose.
 */
final class SshSignatures {
  private static final SignatureVerifier VERIFIER = new SshSignatureVerifierFactory().create();

  static {
    SigningKeyDatabase.setInstance(new DelegatingKeyDatabase());
  }

  private SshSignatures() {}

  /** Empty if the signature is valid and {@code judge} accepts its key. */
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

  /**
   * JGit has one key database for the whole process. The only object of the caller's that it passes
   * to that database is the configuration, so this subclass carries the caller's check.
   */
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
