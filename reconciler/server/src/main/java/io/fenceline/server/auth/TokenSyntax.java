package io.fenceline.server.auth;

import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.support.NameSyntax;
import io.fenceline.support.UserException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads the parts of a token from text, and reads and writes the lines of a tokens file. A fault is
 * a {@link UserException}. It never quotes the text, where someone may have pasted the token
 * itself.
 */
public final class TokenSyntax {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}");
  private static final Pattern HASH = Pattern.compile("[0-9a-fA-F]{64}");
  private static final String PLANS = "plans";
  private static final String EXPIRES = "expires";
  private static final String REVOKED = "revoked";
  private static final int REQUIRED_WORDS = 3;
  private static final int MAX_PATTERNS = 1000;

  private TokenSyntax() {}

  static String format(Token token) {
    return String.join(" ", token.name(), token.role().toString(), token.sha256())
        + (token.plans().isAll() ? "" : " " + PLANS + "=" + token.plans())
        + (token.expires() == null ? "" : " " + EXPIRES + "=" + token.expires());
  }

  static Token parse(List<String> words) {
    if (words.size() < REQUIRED_WORDS) {
      throw malformed();
    }
    Map<String, String> limits = limits(words.subList(REQUIRED_WORDS, words.size()));
    String name = name(words.get(0));
    String expires = limits.get(EXPIRES);
    return new Token(
        name,
        role(words.get(1)),
        hash(words.get(2)),
        plans(limits.getOrDefault(PLANS, "*")),
        expires == null ? null : expiry(expires));
  }

  /** The line that takes the place of a token's own when it is revoked. */
  static String formatRevoked(List<String> words) {
    return String.join(" ", words.get(0), REVOKED, words.get(2));
  }

  static boolean isRevoked(List<String> words) {
    return words.size() >= REQUIRED_WORDS && words.get(1).equals(REVOKED);
  }

  static boolean hasHash(List<String> words) {
    return words.size() >= REQUIRED_WORDS && HASH.matcher(words.get(2)).matches();
  }

  static String hash(String word) {
    if (!HASH.matcher(word).matches()) {
      throw new UserException(
          "the third word must be the token's SHA-256, in 64 hexadecimal digits");
    }
    return word.toLowerCase(Locale.ROOT);
  }

  private static TokenRole role(String word) {
    return TokenRole.named(word)
        .orElseThrow(() -> new UserException("the role must be viewer, operator or admin"));
  }

  /** Reads patterns that commas separate. */
  public static PlanScope plans(String text) {
    List<String> patterns = List.of(text.split(",", -1));
    if (patterns.size() > MAX_PATTERNS
        || !patterns.stream()
            .allMatch(
                pattern ->
                    pattern.equals("*") || NameSyntax.isName(pattern.replaceFirst("\\*$", "")))) {
      throw new UserException(
          "plans must be up to %d names with commas between; a name may end in *, as in erp-*"
              .formatted(MAX_PATTERNS));
    }
    return new PlanScope(patterns);
  }

  public static String name(String name) {
    if (!NAME.matcher(name).matches()) {
      throw new UserException("a name is 1 to 64 letters, digits and _ . @ + -");
    }
    return name;
  }

  /**
   * An unknown word is an error. Ignoring a misspelt {@code plans=} would give a token every plan.
   */
  private static Map<String, String> limits(List<String> words) {
    Map<String, String> limits = new HashMap<>();
    for (String word : words) {
      String[] sides = word.split("=", 2);
      if (sides.length != 2
          || !Set.of(PLANS, EXPIRES).contains(sides[0])
          || limits.put(sides[0], sides[1]) != null) {
        throw malformed();
      }
    }
    return limits;
  }

  public static Instant expiry(String text) {
    try {
      return OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeParseException e) {
      throw new UserException("expires must be a time with its zone, such as 2027-01-31T03:00:00Z");
    }
  }

  private static UserException malformed() {
    return new UserException(
        "expected NAME ROLE SHA256 [plans=A,B] [expires=TIME], as fenceline token create writes it");
  }
}
