package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;

/**
 * Arguments and environment variables are UTF-8. Java converts them by its locale, so the launcher
 * starts it in C.UTF-8. A jar that was started some other way may be able to pass only ASCII.
 */
public final class ProcessText {
  /** Where the launcher keeps the LC_ALL that it replaced. It is empty if there was none. */
  private static final String CALLER_LC_ALL = "FENCELINE_CALLER_LC_ALL";

  /** What Java puts in place of bytes that it cannot decode. */
  private static final int UNDECODED = 0xFFFD;

  // Java 17 decodes arguments with the first of these, and encodes a child's with the second.
  private static final boolean JAVA_USES_UTF_8 =
      UTF_8.name().equals(System.getProperty("sun.jnu.encoding"))
          && UTF_8.equals(Charset.defaultCharset());

  private ProcessText() {}

  /** Why a text would not reach a child process whole. It completes "the argument …". */
  public static Optional<String> whyNotSent(String text) {
    return JAVA_USES_UTF_8 || text.chars().allMatch(c -> c < 0x80)
        ? Optional.empty()
        : Optional.of(
            "is not ASCII, and Java is not running in a UTF-8 locale: start it with the fenceline"
                + " launcher, or with LC_ALL=C.UTF-8 (locale -a must list that locale)");
  }

  /** Why an argument or a variable of this process did not arrive whole. */
  public static Optional<String> whyNotReceived(String text) {
    return whyNotSent(text)
        .or(() -> Optional.of("is not UTF-8 text").filter(why -> text.indexOf(UNDECODED) >= 0));
  }

  /** Gives a child's environment the locale that the launcher was called in. */
  public static void restoreCallersLocale(Map<String, String> environment) {
    String callers = environment.remove(CALLER_LC_ALL);
    if (callers != null) {
      environment.compute("LC_ALL", (name, launchers) -> callers.isEmpty() ? null : callers);
    }
  }
}
