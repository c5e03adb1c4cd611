package io.fenceline.plans.signature;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.plans.signature.SignerKeyFiles.UnusableException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.OpenSshCertificate;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.PublicKeyEntryResolver;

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

  /**
   * One line of an allowed_signers file, as ssh-keygen(1) describes it.
   *
   * @param principals patterns, which only a certificate has to match
   * @param authority whether the key vouches for certificates, and does not sign by itself
   */
  record AllowedSigner(
      String principals,
      boolean authority,
      String namespaces,
      Instant validAfter,
      Instant validBefore,
      PublicKey key) {
    static final String FORM = "PRINCIPAL [OPTIONS] KEY-TYPE PUBLIC-KEY";
    private static final Pattern WORD = Pattern.compile("(?:[^\\s\"]++|\"[^\"]*+\")++");
    private static final Pattern OPTION = Pattern.compile("(?:[^,\"]++|\"[^\"]*+\")++");
    private static final Pattern KEY_TYPE = Pattern.compile("(ssh|ecdsa|sk)-[\\w@.-]+");
    private static final DateTimeFormatter TIME =
        DateTimeFormatter.ofPattern("uuuuMMddHHmmss").withResolverStyle(ResolverStyle.STRICT);

    static AllowedSigner parse(String line) throws UnusableException {
      if (line.startsWith("@")) {
        // Read as a principal, known_hosts' "@revoked" would trust the very key that it revokes.
        throw new UnusableException("this format has no markers; to revoke a key, delete its line");
      }
      List<String> words = WORD.matcher(line).results().map(MatchResult::group).toList();
      int type = words.size() > 1 && KEY_TYPE.matcher(words.get(1)).matches() ? 1 : 2;
      if (words.size() < type + 2 || !KEY_TYPE.matcher(words.get(type)).matches()) {
        throw new UnusableException("expected " + FORM);
      }
      Map<String, String> options = options(type == 1 ? "" : words.get(1));
      String after = options.get("valid-after");
      String before = options.get("valid-before");
      return new AllowedSigner(
          words.get(0).replace("\"", ""),
          options.containsKey("cert-authority"),
          options.getOrDefault("namespaces", "*"),
          after == null ? Instant.MIN : time(after),
          before == null ? Instant.MAX : time(before),
          key(words.get(type) + " " + words.get(type + 1)));
    }

    private static Map<String, String> options(String text) throws UnusableException {
      Map<String, String> options = new HashMap<>();
      for (String option : OPTION.matcher(text).results().map(MatchResult::group).toList()) {
        String[] parts = option.replace("\"", "").split("=", 2);
        if (!option.matches("(?i)cert-authority|(namespaces|valid-after|valid-before)=.+")
            || options.put(parts[0].toLowerCase(Locale.ROOT), parts[parts.length - 1]) != null) {
          throw new UnusableException(
              "the options are cert-authority, namespaces=, valid-after= and valid-before=, each at most once");
        }
      }
      return options;
    }

    private static Instant time(String text) throws UnusableException {
      String problem = "a time is YYYYMMDD[HHMM[SS]], with a Z after it for UTC";
      if (!text.matches("\\d{8}(\\d{4}(\\d{2})?)?[Zz]?")) {
        throw new UnusableException(problem);
      }
      String digits = text.replaceFirst("[Zz]", "");
      try {
        return LocalDateTime.parse((digits + "000000").substring(0, 14), TIME)
            .atZone(digits.equals(text) ? ZoneId.systemDefault() : ZoneOffset.UTC)
            .toInstant();
      } catch (DateTimeParseException e) {
        throw new UnusableException(problem);
      }
    }

    private static PublicKey key(String text) throws UnusableException {
      try {
        return PublicKeyEntry.parsePublicKeyEntry(text)
            .resolvePublicKey(null, Map.of(), PublicKeyEntryResolver.FAILING);
      } catch (IOException | GeneralSecurityException | RuntimeException e) {
        throw new UnusableException("the public key is damaged, or of an unknown type");
      }
    }

    boolean covers(PublicKey signer) {
      return signer instanceof OpenSshCertificate certificate
          ? authority && KeyUtils.compareKeys(key, certificate.getCaPubKey())
          : !authority && KeyUtils.compareKeys(key, signer);
    }

    /** Empty if this line lets a key that it covers sign commits now. */
    Optional<SignatureProblem> check(PublicKey signer, String name, Instant now) {
      if (!matches(namespaces, "git")) {
        return Optional.of(SignatureProblem.rejectedKey(name, "is not allowed the namespace git"));
      }
      if (now.isBefore(validAfter)) {
        return Optional.of(SignatureProblem.rejectedKey(name, "is not valid until " + validAfter));
      }
      if (now.isAfter(validBefore)) {
        return Optional.of(
            SignatureProblem.expiredKey(
                name, "expired at " + validBefore, SignerKeyFiles.SSH_FLAG));
      }
      if (signer instanceof OpenSshCertificate certificate) {
        if (!OpenSshCertificate.isValidNow(certificate)) {
          return Optional.of(
              SignatureProblem.rejectedKey(name, "has expired, or is not valid yet"));
        }
        if (certificate.getPrincipals().stream().noneMatch(each -> matches(principals, each))) {
          return Optional.of(SignatureProblem.rejectedKey(name, "names no allowed principal"));
        }
      }
      return Optional.empty();
    }

    /** OpenSSH's pattern lists: commas, * and ?, and ! for what must not match. */
    private static boolean matches(String patterns, String text) {
      boolean found = false;
      for (String pattern : patterns.split(",", -1)) {
        boolean negated = pattern.startsWith("!");
        String glob = Pattern.quote(pattern.substring(negated ? 1 : 0));
        if (text.matches("(?s)" + glob.replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"))) {
          if (negated) {
            return false;
          }
          found = true;
        }
      }
      return found;
    }
  }
}
