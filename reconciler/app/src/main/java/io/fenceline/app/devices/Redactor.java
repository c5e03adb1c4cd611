package io.fenceline.app.devices;

import io.fenceline.core.calls.CallResult;
import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lends the host to one device and remembers the secrets that it read, on whichever thread, so that
 * they can be taken out of what it says.
 */
final class Redactor implements Host {
  static final int MAX_DETAIL = 400;
  private static final int MAX_READ = 1 << 20;
  private static final int KEPT_END = 140;
  private static final String GAP = " ... ";
  private static final int MAX_REMEMBERED = 128;
  private static final Pattern BREAKS = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Z}]+");

  private final Host host;
  private final Set<String> secrets = new LinkedHashSet<>();

  Redactor(Host host) {
    this.host = host;
  }

  @Override
  public String secret(String name) {
    String value = host.secret(name);
    remember(value);
    return value;
  }

  @Override
  public Path program(String name) {
    return host.program(name);
  }

  /** The result with each detail as one short line that holds no secret. */
  CallResult clean(CallResult result) {
    Outcome outcome = result.outcome();
    Reading reading = result.reading();
    Readiness readiness = result.readiness();
    return new CallResult(
        result.began(),
        result.readBegan(),
        outcome == null ? null : new Outcome(outcome.kind(), clean(outcome.detail())),
        reading == null ? null : reading.withDetail(clean(reading.detail())),
        readiness == null ? null : readiness.withDetail(clean(readiness.detail())),
        result.value(),
        result.overtaken());
  }

  String clean(@Nullable String detail) {
    if (detail != null && detail.length() > MAX_READ) {
      return "the driver said " + detail.length() + " characters, too many to show";
    }
    // Secrets go before the cut, which could otherwise leave the first half of one.
    String line = oneLine(Objects.requireNonNullElse(detail, ""));
    for (String secret : fragments()) {
      line = line.replace(secret, "***");
    }
    if (line.length() <= MAX_DETAIL) {
      return line;
    }
    // The start says what was tried, and the end is where a program says why it failed.
    int from = MAX_DETAIL - KEPT_END - GAP.length();
    int to = line.length() - KEPT_END;
    return line.substring(0, Character.isLowSurrogate(line.charAt(from)) ? from - 1 : from)
        + GAP
        + line.substring(Character.isLowSurrogate(line.charAt(to)) ? to + 1 : to);
  }

  private synchronized void remember(String secret) {
    secrets.remove(secret);
    secrets.add(secret);
    if (secrets.size() > MAX_REMEMBERED) {
      secrets.remove(secrets.iterator().next());
    }
  }

  /** Line by line, since a driver may quote one line of a key; longest first, since they nest. */
  private synchronized List<String> fragments() {
    return secrets.stream()
        .flatMap(String::lines)
        .map(Redactor::oneLine)
        .filter(fragment -> !fragment.isEmpty())
        .sorted(Comparator.comparingInt(String::length).reversed())
        .toList();
  }

  private static String oneLine(String text) {
    return BREAKS.matcher(text).replaceAll(" ").strip();
  }
}
