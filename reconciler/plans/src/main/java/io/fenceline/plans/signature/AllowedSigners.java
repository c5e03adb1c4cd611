package io.fenceline.plans.signature;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.plans.signature.SignerKeyFiles.UnusableException;
import java.security.PublicKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.OpenSshCertificate;

/** An allowed_signers file. As in Git, a principal need not be the committer's address. */
record AllowedSigners(List<AllowedSigner> signers) {
  static AllowedSigners parse(byte[] content) throws UnusableException {
    List<String> lines = new String(content, UTF_8).replace("\uFEFF", "").lines().toList();
    List<AllowedSigner> signers = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      String line = lines.get(i).strip();
      try {
        if (!line.isEmpty() && !line.startsWith("#")) {
          signers.add(AllowedSigner.parse(line));
        }
      } catch (UnusableException e) {
        throw new UnusableException("is malformed at line " + (i + 1) + ": " + e.getMessage());
      }
    }
    if (signers.isEmpty()) {
      throw new UnusableException("has no keys; each line is " + AllowedSigner.FORM);
    }
    return new AllowedSigners(List.copyOf(signers));
  }

  /** Empty if some line lets this key, or certificate, sign commits now. */
  Optional<SignatureProblem> check(PublicKey key, Instant now) {
    String name =
        key instanceof OpenSshCertificate certificate
            ? "SSH certificate of %s from the authority %s"
                .formatted(
                    KeyUtils.getFingerPrint(certificate.getCertPubKey()),
                    KeyUtils.getFingerPrint(certificate.getCaPubKey()))
            : "SSH key " + KeyUtils.getFingerPrint(key);
    List<Optional<SignatureProblem>> answers =
        signers.stream()
            .filter(signer -> signer.covers(key))
            .map(signer -> signer.check(key, name, now))
            .toList();
    if (answers.isEmpty()) {
      return Optional.of(SignatureProblem.unknownKey(name, SignerKeyFiles.SSH_FLAG));
    }
    return answers.contains(Optional.<SignatureProblem>empty()) ? Optional.empty() : answers.get(0);
  }
}
