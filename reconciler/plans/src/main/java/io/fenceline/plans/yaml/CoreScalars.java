package io.fenceline.plans.yaml;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The meaning of an unquoted scalar under YAML 1.2's core schema.
 *
 * <p>A number that JSON cannot hold ({@code .inf}, {@code 1e999}) stays text. It is then right
 * where text is wanted, and an error where a number is.
 */
final class CoreScalars {
  private static final Pattern DECIMAL =
      Pattern.compile(
          "[-+]?((0|[1-9][0-9]{0,29})(\\.[0-9]{0,30})?|\\.[0-9]{1,30})([eE][-+]?[0-9]{1,2})?");
  private static final Pattern HEX_OR_OCTAL = Pattern.compile("0x[0-9a-fA-F]{1,15}|0o[0-7]{1,20}");

  private static final Pattern LEADING_ZERO = Pattern.compile("[-+]?0[0-9]++(\\.[0-9]*+)?");

  private CoreScalars() {}

  /** Whether tools disagree on it: {@code 010} is eight, ten or text. */
  static boolean hasLeadingZero(String text) {
    return mayBeNumber(text) && LEADING_ZERO.matcher(text).matches();
  }

  /** A quick test that saves running the patterns on most words. */
  private static boolean mayBeNumber(String text) {
    return !text.isEmpty() && text.charAt(0) <= '9';
  }

  static @Nullable Object resolve(String text) {
    return switch (text) {
      case "", "~", "null", "Null", "NULL" -> null;
      case "true", "True", "TRUE" -> true;
      case "false", "False", "FALSE" -> false;
      default -> mayBeNumber(text) ? numberOrText(text) : text;
    };
  }

  private static Object numberOrText(String text) {
    if (DECIMAL.matcher(text).matches()) {
      return narrowest(new BigDecimal(text));
    }
    if (HEX_OR_OCTAL.matcher(text).matches()) {
      int radix = text.charAt(1) == 'x' ? 16 : 8;
      return narrowest(BigDecimal.valueOf(Long.parseLong(text.substring(2), radix)));
    }
    return text;
  }

  /** The type that a JSON reader would pick, so that settings stay equal through the store. */
  private static Number narrowest(BigDecimal number) {
    if (number.stripTrailingZeros().scale() > 0) {
      return number.doubleValue();
    }
    BigInteger whole = number.toBigInteger();
    if (whole.bitLength() < Integer.SIZE) {
      return whole.intValue();
    }
    if (whole.bitLength() < Long.SIZE) {
      return whole.longValue();
    }
    return whole;
  }
}
