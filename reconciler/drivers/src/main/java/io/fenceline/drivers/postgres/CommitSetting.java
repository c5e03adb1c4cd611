package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Fenceline's {@code synchronous_standby_names}. It is a line at the end of {@code
 * postgresql.auto.conf}, where it overrides the operator's value and keeps it. A second setting,
 * {@link #MARKER}, says which sites it stands for. A comment could not do that, because ALTER
 * SYSTEM drops comments.
 *
 * @param sites every one of them must confirm each commit
 */
record CommitSetting(Set<String> sites) {
  static final String NAMES = "synchronous_standby_names";
  static final String MARKER = "fenceline.commits_wait_for";

  private static final Pattern MARKER_VALUE = Pattern.compile("\\[([\\w ,.-]*)]");

  CommitSetting {
    sites = new TreeSet<>(sites);
  }

  /** Empty if the marker is not set. */
  static Optional<CommitSetting> ofMarker(String value) {
    Matcher marker = MARKER_VALUE.matcher(value);
    return marker.matches()
        ? Optional.of(
            new CommitSetting(
                marker.group(1).isEmpty()
                    ? Set.of()
                    : Set.copyOf(List.of(marker.group(1).split(", ", -1)))))
        : Optional.empty();
  }

  /** The value of {@code synchronous_standby_names}. FIRST n of n names waits for all of them. */
  String names() {
    return sites.isEmpty()
        ? ""
        : sites.stream()
            .map(StandbyName::of)
            .collect(joining(", ", "FIRST " + sites.size() + " (", ")"));
  }

  /**
   * Replaces Fenceline's lines in the file, and returns whether that changed it.
   *
   * @param wanted null to leave only the operator's setting
   */
  static boolean write(DataDirectory directory, @Nullable CommitSetting wanted) {
    return AutoConf.edit(directory, lines -> withOwnLines(lines, wanted));
  }

  private static List<String> withOwnLines(List<String> before, @Nullable CommitSetting wanted) {
    List<String> lines = new ArrayList<>(before);
    for (String line : before) {
      if (line.startsWith(MARKER + " ")) {
        lines.remove(line);
        // An earlier line with the same text is the operator's.
        ofMarker(PostgresqlConf.value(line, MARKER))
            .map(old -> lines.lastIndexOf(old.namesLine()))
            .filter(index -> index >= 0)
            .ifPresent(index -> lines.remove((int) index));
      }
    }
    if (wanted != null) {
      List<String> own = List.of(wanted.namesLine(), wanted.markerLine());
      if (before.contains(own.get(1)) && lastNamesLine(before).equals(own.get(0))) {
        return before;
      }
      lines.addAll(own);
    }
    return lines;
  }

  private static String lastNamesLine(List<String> lines) {
    return lines.stream()
        .filter(line -> line.matches("(?i)\\s*" + NAMES + "\\b.*"))
        .reduce("", (earlier, later) -> later);
  }

  private String namesLine() {
    return NAMES + " = '" + names() + "'";
  }

  private String markerLine() {
    return MARKER + " = '[" + String.join(", ", sites) + "]'";
  }
}
