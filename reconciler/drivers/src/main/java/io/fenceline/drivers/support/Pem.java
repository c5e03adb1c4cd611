package io.fenceline.drivers.support;

import io.fenceline.driver.DeviceException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.RSAPrivateKey;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/** Reads PEM secrets. A parser's complaint is never passed on, since it may quote the secret. */
final class Pem {
  private Pem() {}

  /** At least one. Other blocks, such as a key in the same file, are passed over. */
  static List<Certificate> certificates(String pem, String setting) {
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      List<Certificate> certificates = new ArrayList<>();
      for (PemObject block : blocks(pem, "CERTIFICATE")) {
        certificates.add(factory.generateCertificate(new ByteArrayInputStream(block.getContent())));
      }
      if (certificates.isEmpty()) {
        throw new CertificateException();
      }
      return certificates;
    } catch (CertificateException | IOException | RuntimeException e) {
      throw new DeviceException("the secret in " + setting + " does not hold PEM certificates");
    }
  }

  /** The key of a certificate, unencrypted, as PKCS #8, PKCS #1 or SEC1. */
  static PrivateKey privateKey(String pem, Certificate certificate, String setting) {
    String algorithm = certificate.getPublicKey().getAlgorithm();
    try {
      PemObject block = blocks(pem, "PRIVATE KEY").stream().findFirst().orElseThrow();
      return KeyFactory.getInstance(algorithm)
          .generatePrivate(new PKCS8EncodedKeySpec(pkcs8(block)));
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      throw new DeviceException(
          "the secret in " + setting + " does not hold an unencrypted PEM " + algorithm + " key");
    }
  }

  private static byte[] pkcs8(PemObject block) throws IOException {
    return switch (block.getType()) {
      case "RSA PRIVATE KEY" ->
          new PrivateKeyInfo(
                  new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE),
                  RSAPrivateKey.getInstance(block.getContent()))
              .getEncoded();
      case "EC PRIVATE KEY" -> {
        ECPrivateKey key = ECPrivateKey.getInstance(block.getContent());
        AlgorithmIdentifier curve =
            new AlgorithmIdentifier(X9ObjectIdentifiers.id_ecPublicKey, key.getParametersObject());
        yield new PrivateKeyInfo(curve, key).getEncoded();
      }
      default -> block.getContent();
    };
  }

  private static List<PemObject> blocks(String pem, String typeEnding) throws IOException {
    try (PemReader reader = new PemReader(new StringReader(pem))) {
      List<PemObject> blocks = new ArrayList<>();
      for (PemObject block; (block = reader.readPemObject()) != null; ) {
        if (block.getType().endsWith(typeEnding)) {
          blocks.add(block);
        }
      }
      return blocks;
    }
  }
}
