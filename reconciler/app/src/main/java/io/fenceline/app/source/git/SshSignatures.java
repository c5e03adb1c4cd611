package io.fenceline.app.source.git;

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
    SigningKeyDatabase.setInstance(new AskTheInquiry());
  }

  private SshSignatures() {}

  /** Empty if the signature is sound, and the judge finds nothing against its key. */
  static Optional<Distrust> check(
      Repository repository,
      byte[] payload,
      byte[] signature,
      Function<PublicKey, Optional<Distrust>> judge) {
    Inquiry inquiry = new Inquiry(judge);
    SignatureVerifier.SignatureVerification result;
    try {
      result = VERIFIER.verify(repository, inquiry, payload, signature);
    } catch (IOException | RuntimeException e) {
      return Optional.of(Distrust.unusable("it cannot be read"));
    }
    if (result.verified()) {
      return Optional.empty();
    }
    return inquiry.answer.or(
        () ->
            Optional.of(
                result.message() == null
                    ? Distrust.tampered()
                    : Distrust.unusable(result.message())));
  }

  /** JGit has one database for a whole process, and hands it only this of the caller's. */
  private static final class Inquiry extends GpgConfig {
    private final Function<PublicKey, Optional<Distrust>> judge;
    private Optional<Distrust> answer = Optional.empty();

    Inquiry(Function<PublicKey, Optional<Distrust>> judge) {
      super(new Config());
      this.judge = judge;
    }

    boolean allows(PublicKey key) {
      answer = judge.apply(key);
      return answer.isEmpty();
    }
  }

  private static final class AskTheInquiry implements SigningKeyDatabase {
    @Override
    public boolean isRevoked(Repository repository, GpgConfig config, PublicKey key) {
      return false;
    }

    @Override
    public @Nullable String isAllowed(
        Repository repository, GpgConfig config, PublicKey key, String space, PersonIdent who) {
      return config instanceof Inquiry inquiry && inquiry.allows(key) ? "trusted" : null;
    }
  }
}
