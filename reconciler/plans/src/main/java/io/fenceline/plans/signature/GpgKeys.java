package io.fenceline.plans.signature;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.fenceline.plans.signature.SignerKeyFiles.UnusableException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.bouncycastle.bcpg.KeyIdentifier;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.PGPObjectFactory;
import org.bouncycastle.openpgp.PGPPublicKey;
import org.bouncycastle.openpgp.PGPPublicKeyRing;
import org.bouncycastle.openpgp.PGPSecretKeyRing;
import org.bouncycastle.openpgp.PGPSignature;
import org.bouncycastle.openpgp.PGPSignatureList;
import org.bouncycastle.openpgp.PGPUtil;
import org.bouncycastle.openpgp.api.OpenPGPCertificate;
import org.bouncycastle.openpgp.api.OpenPGPCertificate.OpenPGPComponentKey;
import org.bouncycastle.openpgp.api.OpenPGPImplementation;
import org.bouncycastle.openpgp.api.OpenPGPSignature;
import org.bouncycastle.openpgp.api.OpenPGPSignature.OpenPGPDocumentSignature;
import org.bouncycastle.openpgp.api.bc.BcOpenPGPImplementation;

/**
 * Exported OpenPGP public keys. JGit's verifier is no use here: it takes its keys from ~/.gnupg,
 * and checks expiry against the signature's date, which the signer chooses.
 */
record GpgKeys(List<OpenPGPCertificate> certificates) {
  private static final OpenPGPImplementation PGP = new BcOpenPGPImplementation();
  private static final HexFormat HEX = HexFormat.of().withUpperCase();
  private static final String ARMOR = "-----BEGIN PGP ";
  private static final String EXPORT = "; write it with gpg --export";

  static GpgKeys parse(byte[] content) throws UnusableException {
    // Copies of one key are merged, or an old export would hide the revocation in a later one.
    Map<String, PGPPublicKeyRing> rings = new LinkedHashMap<>();
    try {
      for (Object packet : packets(content)) {
        if (!(packet instanceof PGPPublicKeyRing ring)) {
          throw new UnusableException(
              (packet instanceof PGPSecretKeyRing
                      ? "holds a private key"
                      : "holds something other than public keys")
                  + EXPORT);
        }
        String id = HEX.formatHex(ring.getPublicKey().getFingerprint());
        PGPPublicKeyRing earlier = rings.get(id);
        rings.put(id, earlier == null ? ring : PGPPublicKeyRing.join(earlier, ring));
      }
      if (rings.isEmpty()) {
        throw new UnusableException("has no keys" + EXPORT);
      }
      return new GpgKeys(
          rings.values().stream().map(ring -> new OpenPGPCertificate(ring, PGP)).toList());
    } catch (IOException | PGPException | RuntimeException e) {
      throw new UnusableException("is malformed" + EXPORT);
    }
  }

  /** What binary data, or any number of armored blocks, hold. */
  private static List<Object> packets(byte[] content) throws IOException {
    String text = new String(content, ISO_8859_1);
    List<String> blocks =
        text.contains(ARMOR)
            ? Stream.of(text.split(ARMOR, -1)).skip(1).map(block -> ARMOR + block).toList()
            : Stream.of(text).filter(binary -> !binary.isBlank()).toList();
    List<Object> packets = new ArrayList<>();
    for (String block : blocks) {
      PGPObjectFactory reader =
          PGP.pgpObjectFactory(
              PGPUtil.getDecoderStream(new ByteArrayInputStream(block.getBytes(ISO_8859_1))));
      int before = packets.size();
      for (Object packet = reader.nextObject(); packet != null; packet = reader.nextObject()) {
        packets.add(packet);
      }
      if (packets.size() == before) {
        throw new IOException("a block holds nothing");
      }
    }
    return packets;
  }

  /** Empty if one of these keys made the signature, and may sign now. */
  Optional<SignatureProblem> check(byte[] payload, byte[] armored, Instant now) {
    try {
      List<Object> packets = packets(armored);
      if (packets.size() != 1
          || !(packets.get(0) instanceof PGPSignatureList list)
          || list.size() != 1) {
        return Optional.of(SignatureProblem.unusable("it is not one detached signature"));
      }
      return check(payload, list.get(0), now);
    } catch (PGPException e) {
      return Optional.of(SignatureProblem.unusable(String.valueOf(e.getMessage())));
    } catch (IOException | RuntimeException e) {
      return Optional.of(SignatureProblem.unusable("it cannot be read"));
    }
  }

  private Optional<SignatureProblem> check(byte[] payload, PGPSignature signature, Instant now)
      throws PGPException {
    KeyIdentifier id = OpenPGPSignature.getMostExpressiveIdentifier(signature.getKeyIdentifiers());
    int type = signature.getSignatureType();
    if (id == null
        || (type != PGPSignature.BINARY_DOCUMENT && type != PGPSignature.CANONICAL_TEXT_DOCUMENT)) {
      return Optional.of(
          SignatureProblem.unusable("it names no key, or is not that of a document"));
    }
    String name =
        "GPG key "
            + (id.getFingerprint() == null
                ? HEX.toHexDigits(id.getKeyId())
                : HEX.formatHex(id.getFingerprint()));
    OpenPGPComponentKey key =
        certificates.stream()
            .flatMap(certificate -> certificate.getKeys().stream())
            .filter(each -> id.matchesExplicit(each.getKeyIdentifier()))
            .findFirst()
            .orElse(null);
    if (key == null) {
      return Optional.of(SignatureProblem.unknownKey(name, SignerKeyFiles.GPG_FLAG));
    }
    signature.init(PGP.pgpContentVerifierBuilderProvider(), key.getPGPPublicKey());
    signature.update(payload);
    OpenPGPDocumentSignature document = new OpenPGPDocumentSignature(signature, key);
    return document.verify()
        ? checkKeyIsValid(document, name, now)
        : Optional.of(SignatureProblem.tampered());
  }

  private static Optional<SignatureProblem> checkKeyIsValid(
      OpenPGPDocumentSignature signature, String name, Instant now) throws PGPException {
    List<PGPPublicKey> keys =
        List.of(
            signature.getIssuer().getPGPPublicKey(),
            signature.getIssuerCertificate().getPrimaryKey().getPGPPublicKey());
    // Any revocation counts, whatever its date or reason and whoever issued it.
    if (keys.stream().anyMatch(PGPPublicKey::hasRevocation)) {
      return Optional.of(SignatureProblem.rejectedKey(name, "is revoked"));
    }
    Date today = Date.from(now);
    int hash = signature.getSignature().getHashAlgorithm();
    if (!PGP.policy().isAcceptableDocumentSignatureHashAlgorithm(hash, today)) {
      return Optional.of(SignatureProblem.unusable("its hash is too weak; use SHA-256 or better"));
    }
    Date end = signature.getExpirationTime();
    if (end != null && end.toInstant().isBefore(now)) {
      return Optional.of(SignatureProblem.unusable("it expired at " + end.toInstant()));
    }
    if (signature.isValidAt(today, PGP.policy())) {
      return Optional.empty();
    }
    String state =
        keys.stream()
            .filter(key -> key.getValidSeconds() > 0)
            .map(key -> key.getCreationTime().toInstant().plusSeconds(key.getValidSeconds()))
            .filter(now::isAfter)
            .findFirst()
            .map(expiry -> "expired at " + expiry)
            .orElse("has no valid self-signature that lets it sign");
    return Optional.of(SignatureProblem.expiredKey(name, state, SignerKeyFiles.GPG_FLAG));
  }
}
