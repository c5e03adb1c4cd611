package io.fenceline.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A certificate and its PKCS #8 key, made by OpenSSL. */
public record TestCertificate(Path certificateFile, Path keyFile) {
  public static final String EC = "-newkey ec -pkeyopt ec_paramgen_curve:P-256";
  public static final String RSA = "-newkey rsa:2048";

  /** Self-signed, and naming no address: an authority, or what a BMC comes with. */
  public static TestCertificate selfSigned(Path directory, String name) {
    return make(directory, name, EC, List.of());
  }

  /** One that this authority signed for 127.0.0.1, good for a server or a client. */
  public TestCertificate issue(String name, String keyKind) {
    return make(
        Objects.requireNonNull(certificateFile.getParent()),
        name,
        keyKind + " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        List.of("-CA", certificateFile.toString(), "-CAkey", keyFile.toString()));
  }

  public String pem() {
    return read(certificateFile);
  }

  public String key() {
    return read(keyFile);
  }

  /** The key as PKCS #1 or SEC1. */
  public String traditionalKey() {
    return openssl("pkey -traditional", List.of("-in", keyFile.toString()));
  }

  public String fingerprint() {
    return openssl("x509 -noout -fingerprint -sha256", List.of("-in", certificateFile.toString()))
        .replaceFirst(".*=", "")
        .strip();
  }

  /** A certificate for another's key, whose time is over within a second. */
  public Path expiredCopyOf(TestCertificate issued) {
    Path copy = issued.certificateFile.resolveSibling("expired.crt");
    String request = copy + ".csr";
    openssl(
        "req -new -subj /CN=expired", List.of("-key", issued.keyFile.toString(), "-out", request));
    List<String> files = new ArrayList<>(List.of("-in", request));
    files.addAll(List.of("-CA", certificateFile.toString(), "-CAkey", keyFile.toString()));
    files.addAll(List.of("-out", copy.toString()));
    openssl("x509 -req -days 0", files);
    return copy;
  }

  private static TestCertificate make(
      Path directory, String name, String options, List<String> signer) {
    Path certificate = directory.resolve(name + ".crt");
    Path key = directory.resolve(name + ".key");
    List<String> more = new ArrayList<>(signer);
    more.addAll(List.of("-out", certificate.toString(), "-keyout", key.toString()));
    openssl("req -x509 -nodes -days 90 -subj /CN=" + name + " " + options, more);
    return new TestCertificate(certificate, key);
  }

  private static String openssl(String options, List<String> more) {
    List<String> words = new ArrayList<>();
    words.add(Services.program("openssl", "openssl").toString());
    words.addAll(List.of(options.split(" ")));
    words.addAll(more);
    try {
      Process openssl = new ProcessBuilder(words).redirectErrorStream(true).start();
      String output = new String(openssl.getInputStream().readAllBytes(), UTF_8);
      if (openssl.onExit().join().exitValue() != 0) {
        throw new IOException(words + " failed: " + output);
      }
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
