package io.fenceline.server.auth;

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
 * One line of a tokens file. An error never quotes the line, where someone may have pasted the
 * token itself.
 */
final class TokenLine {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}");
  private static final Pattern HASH = Pattern.compile("[0-9a-fA-F]{64}");
  private static final String PLANS = "plans";
  private static final String EXPIRES = "expires";
  private static final int REQUIRED_WORDS = 3;

  private TokenLine() {}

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
    String name = checkedName(words.get(0));
    TokenRole role =
        TokenRole.named(words.get(1))
            .orElseThrow(() -> new UserException("the role must be viewer, operator or admin"));
    if (!HASH.matcher(words.get(2)).matches()) {
      throw new UserException(
          "the third word must be the token's SHA-256, in 64 hexadecimal digits");
    }
    String expires = limits.get(EXPIRES);
    return new Token(
        name,
        role,
        words.get(2).toLowerCase(Locale.ROOT),
        PlanScope.parse(limits.getOrDefault(PLANS, "*")),
        expires == null ? null : parseExpiry(expires));
  }

  static String checkedName(String name) {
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

  private static Instant parseExpiry(String text) {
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
