package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/**
 * Reads PEM text, for drivers and for the node. A fault is a {@link DeviceException} that begins
 * with the text's origin. A parser's complaint is never passed on, since it may quote a secret.
 */
public final class Pem {
  private static final char[] NO_PASSWORD = {};

  private Pem() {}

  /** Trusts these authorities, and no others. */
  public static TrustManager[] trust(String pem, String origin) {
    try {
      KeyStore anchors = emptyStore();
      for (Certificate certificate : certificates(pem, origin)) {
        anchors.setCertificateEntry("ca" + anchors.size(), certificate);
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(anchors);
      return trust.getTrustManagers();
    } catch (GeneralSecurityException | IOException e) {
      throw new ConfigurationException(origin + " cannot be used: " + e.getClass().getSimpleName());
    }
  }

  /** Presents a chain, its own certificate first, with that certificate's key. */
  public static KeyManager[] identity(
      String chainPem, String chainOrigin, String keyPem, String keyOrigin) {
    List<X509Certificate> chain = certificates(chainPem, chainOrigin);
    PrivateKey key = privateKey(keyPem, chain.get(0), keyOrigin);
    try {
      if (!keyMatchesCertificate(key, chain.get(0))) {
        throw new ConfigurationException(
            keyOrigin + " is not the key of the first certificate in " + chainOrigin);
      }
      KeyStore store = emptyStore();
      store.setKeyEntry("own", key, NO_PASSWORD, chain.toArray(Certificate[]::new));
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(store, NO_PASSWORD);
      return keys.getKeyManagers();
    } catch (GeneralSecurityException | IOException e) {
      throw new ConfigurationException(
          keyOrigin + " cannot be used: " + e.getClass().getSimpleName());
    }
  }

  /** At least one. Other blocks, such as a key in the same file, are passed over. */
  public static List<X509Certificate> certificates(String pem, String origin) {
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      List<X509Certificate> certificates = new ArrayList<>();
      for (PemObject block : blocks(pem, "CERTIFICATE")) {
        certificates.add(
            (X509Certificate)
                factory.generateCertificate(new ByteArrayInputStream(block.getContent())));
      }
      if (certificates.isEmpty()) {
        throw new CertificateException();
      }
      return certificates;
    } catch (CertificateException | IOException | RuntimeException e) {
      throw new ConfigurationException(origin + " does not hold PEM certificates");
    }
  }

  /** The key of a certificate, unencrypted, as PKCS #8, PKCS #1 or SEC1. */
  private static PrivateKey privateKey(String pem, Certificate certificate, String origin) {
    String algorithm = certificate.getPublicKey().getAlgorithm();
    try {
      return KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(pkcs8(pem)));
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      throw new ConfigurationException(
          origin + " does not hold an unencrypted PEM " + algorithm + " key");
    }
  }

  /**
   * The JDK does not check this, so a mismatch would show only as a failed handshake. It happens
   * when a renewal has replaced only one of the two files.
   */
  private static boolean keyMatchesCertificate(PrivateKey key, Certificate certificate)
      throws GeneralSecurityException {
    if (key instanceof RSAKey own && certificate.getPublicKey() instanceof RSAKey certified) {
      return own.getModulus().equals(certified.getModulus());
    }
    Signature signature =
        Signature.getInstance(
            key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : key.getAlgorithm());
    signature.initSign(key);
    signature.update(certificate.getEncoded());
    byte[] signed = signature.sign();
    signature.initVerify(certificate.getPublicKey());
    signature.update(certificate.getEncoded());
    return signature.verify(signed);
  }

  /** JKS, since PKCS #12 would spend thousands of hashes on a key that never leaves memory. */
  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  /** The JDK reads only PKCS #8, so OpenSSL's older forms of a key are converted to that. */
  private static byte[] pkcs8(String pem) throws IOException {
    PemObject block = blocks(pem, "PRIVATE KEY").stream().findFirst().orElseThrow();
    if (block.getType().equals("PRIVATE KEY")) {
      return block.getContent();
    }
    String fromKey = pem.substring(pem.indexOf("-----BEGIN " + block.getType()));
    try (PEMParser parser = new PEMParser(new StringReader(fromKey))) {
      if (parser.readObject() instanceof PEMKeyPair pair) {
        return pair.getPrivateKeyInfo().getEncoded();
      }
      throw new IOException("the key is encrypted");
    }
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
