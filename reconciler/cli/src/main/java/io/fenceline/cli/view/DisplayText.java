package io.fenceline.cli.view;

import io.fenceline.model.command.Finding;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats small values, such as commits, counts and times, for the command line. */
public final class DisplayText {
  private static final int SHORT_COMMIT_LENGTH = 10;

  private DisplayText() {}

  public static String shortCommit(@Nullable String id) {
    return id == null || id.isEmpty()
        ? "none"
        : id.substring(0, Math.min(id.length(), SHORT_COMMIT_LENGTH));
  }

  public static String orNone(@Nullable Object value) {
    return value == null ? "none" : value.toString();
  }

  public static String count(long number, String thing) {
    return number + " " + thing + (number == 1 ? "" : "s");
  }

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  public static String timestamp(Instant at) {
    return Instant.ofEpochSecond(at.getEpochSecond()).toString();
  }

  /** A short form of a finding, for a screen that gives its cause in another place. */
  public static String withoutCause(Finding finding) {
    return switch (finding.code()) {
      case SITE_DOWN ->
          finding.site() + " does not answer, so there is no proof that it has stopped";
      case FENCE_FAILED -> finding.site() + " could not be fenced";
      case PROMOTION_STUCK -> finding.site() + " could not be promoted";
      case SHIELD_DOWN -> finding.site() + "'s shield is not up";
      case SHARED_DEVICE -> finding.site() + " cannot be fenced without stopping other plans";
      case CATCH_UP_FAILED -> "the new primary has not caught up";
      case UNKNOWN_LOSS -> "more data could be lost than the plan allows";
      case QUORUM_UNREAD -> "a standby that may hold synchronous commits cannot be read";
      case NOT_IN_SYNC -> finding.site() + " is not in sync, and may lack acknowledged writes";
      default -> finding.message();
    };
  }
}
