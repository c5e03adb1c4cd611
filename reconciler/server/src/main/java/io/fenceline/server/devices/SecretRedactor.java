package io.fenceline.server.devices;

import io.fenceline.driver.Host;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Progress;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.model.call.CallResult;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Host} that one device is given. It remembers each secret that the device reads, and
 * removes them from the device's results before those are logged or stored.
 */
final class SecretRedactor implements Host {
  static final int MAX_DETAIL_CHARS = 400;
  private static final int MAX_INPUT_CHARS = 1 << 20;
  private static final int KEPT_END_CHARS = 140;
  private static final String GAP = " ... ";
  private static final int MAX_SECRETS_REMEMBERED = 128;
  private static final Pattern BREAKS = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Z}]+");

  private final Host host;
  private final Set<String> secrets = new LinkedHashSet<>();

  SecretRedactor(Host host) {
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

  @Override
  public Optional<Path> stateDirectory() {
    return host.stateDirectory();
  }

  /** The result with each detail as one short line that holds no secret. */
  CallResult clean(CallResult result) {
    Outcome outcome = result.outcome();
    Reading reading = result.reading();
    Readiness readiness = result.readiness();
    return new CallResult(
        result.began(),
        result.readBegan(),
        outcome == null
            ? null
            : new Outcome(outcome.kind(), clean(outcome.detail()), clean(outcome.progress())),
        reading == null ? null : reading.withDetail(clean(reading.detail())),
        readiness == null
            ? null
            : readiness
                .withDetail(clean(readiness.detail()))
                .withFix(readiness.fix() == null ? null : clean(readiness.fix())),
        result.value(),
        result.overtaken(),
        result.switchover() == null ? null : clean(result.switchover()),
        result.commitState(),
        null,
        clean(result.routeReading()),
        null,
        null);
  }

  private @Nullable RouteReading clean(@Nullable RouteReading route) {
    return route == null
        ? null
        : new RouteReading(route.pointing(), route.held(), clean(route.detail()));
  }

  private SwitchoverCheck clean(SwitchoverCheck check) {
    return new SwitchoverCheck(
        check.obstacles().stream()
            .map(
                found ->
                    new WorkloadProblem(found.kind(), clean(found.cause()), clean(found.fix())))
            .toList(),
        check.notCarried().stream().map(this::clean).toList());
  }

  private @Nullable Progress clean(@Nullable Progress progress) {
    return progress == null
        ? null
        : new Progress(clean(progress.activity()), progress.doneBytes(), progress.totalBytes());
  }

  String clean(@Nullable String detail) {
    if (detail != null && detail.length() > MAX_INPUT_CHARS) {
      return "the driver's message has " + detail.length() + " characters, too many to show";
    }
    // Secrets are removed before the text is shortened, which could otherwise leave half of one.
    String line = oneLine(Objects.requireNonNullElse(detail, ""));
    for (String secret : fragments()) {
      line = line.replace(secret, "***");
    }
    if (line.length() <= MAX_DETAIL_CHARS) {
      return line;
    }
    // The start says what was tried, and the end is where a program says why it failed.
    int from = MAX_DETAIL_CHARS - KEPT_END_CHARS - GAP.length();
    int to = line.length() - KEPT_END_CHARS;
    return line.substring(0, Character.isLowSurrogate(line.charAt(from)) ? from - 1 : from)
        + GAP
        + line.substring(Character.isLowSurrogate(line.charAt(to)) ? to + 1 : to);
  }

  private synchronized void remember(String secret) {
    secrets.remove(secret);
    secrets.add(secret);
    if (secrets.size() > MAX_SECRETS_REMEMBERED) {
      secrets.remove(secrets.iterator().next());
    }
  }

  /** Line by line, since a driver may quote one line of a key; longest first, since they nest. */
  private synchronized List<String> fragments() {
    return secrets.stream()
        .flatMap(String::lines)
        .map(SecretRedactor::oneLine)
        .filter(fragment -> !fragment.isEmpty())
        .sorted(Comparator.comparingInt(String::length).reversed())
        .toList();
  }

  private static String oneLine(String text) {
    return BREAKS.matcher(text).replaceAll(" ").strip();
  }
}
