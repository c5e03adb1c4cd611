package io.fenceline.engine.cluster;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.mirror.Roster;
import java.util.List;
import java.util.Map;

/** Which format of records the nodes have in common. A silent node counts: it may come back. */
public final class Formats {
  /** The one that every build reads. */
  static final int OLDEST = 1;

  private Formats() {}

  /** The newest that may be written. */
  public static int common(Roster roster) {
    return roster.reports().values().stream()
        .mapToInt(report -> report.value().reads())
        .min()
        .orElse(OLDEST);
  }

  /** The nodes that read less than some other does. */
  public static List<NodeName> holdingBack(Roster roster) {
    return below(
        roster.reports().values().stream()
            .mapToInt(report -> report.value().reads())
            .max()
            .orElse(OLDEST),
        roster);
  }

  static List<NodeName> below(int format, Roster roster) {
    return roster.reports().entrySet().stream()
        .filter(report -> report.getValue().value().reads() < format)
        .map(Map.Entry::getKey)
        .toList();
  }
}
