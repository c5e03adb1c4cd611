package io.fenceline.driver;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of a plan's {@code drill.checks}. It has either {@code sql} and {@code expect}, or {@code
 * command}.
 *
 * @param sql a query that returns one value
 * @param expect that value, as text: {@code true}, {@code false}, a number or anything else
 * @param command a program in the node's exec directory. Its first argument is always {@code
 *     drill-check}, so that a commit cannot have a fencing program fence. It passes by exiting 0
 * @param args its further arguments
 * @param database where it runs, for a driver with {@link Ability#DRILL_SQL}; null for the target's
 *     own
 */
public record DrillCheck(
    String name,
    @Nullable String sql,
    @Nullable String expect,
    @Nullable String command,
    List<String> args,
    Duration timeout,
    @Nullable String database) {
  public DrillCheck {
    args = List.copyOf(args);
  }
}
