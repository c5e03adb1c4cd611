package io.fenceline.lab.support;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.state.HistoryEntry;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/** Waits on a cluster of nodes that say what everything was doing when they fail. */
public abstract class ClusterWaits {
  static final Duration WAIT_TIMEOUT = Duration.ofMinutes(3);

  private static final int LOG_LINES = 80;

  private final Set<String> plans = new ConcurrentSkipListSet<>();

  /** The node to ask. */
  public abstract Api api();

  /** The logs for the {@link #report}, by title. */
  protected abstract Map<String, Supplier<String>> logs();

  public PlanStatus awaitStatus(String plan, String what, Predicate<PlanStatus> condition) {
    plans.add(plan);
    return await(plan + ": " + what, () -> api().status(plan), condition);
  }

  /** Returns the first entry that matches. */
  public HistoryEntry awaitEntry(String plan, String what, Predicate<HistoryEntry> condition) {
    plans.add(plan);
    return await(
            plan + ": " + what,
            () -> api().history(plan).stream().filter(condition).toList(),
            found -> !found.isEmpty())
        .get(0);
  }

  public void await(String what, Callable<Boolean> condition) {
    await(what, condition, holds -> holds);
  }

  /** An exception from the question counts as "not yet". */
  public <T> T await(String what, Callable<T> question, Predicate<T> condition) {
    try {
      return Awaitility.await(what)
          .atMost(WAIT_TIMEOUT)
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(100))
          .ignoreExceptions()
          .until(question, condition);
    } catch (ConditionTimeoutException e) {
      throw new Unmet("waited in vain for " + what + "\n" + report(), e);
    }
  }

  /** A wait that ran out. Its message has the {@link #report}. */
  public static final class Unmet extends AssertionError {
    Unmet(String message, Throwable cause) {
      super(message, cause);
    }
  }

  /** The status and history of each plan that was waited on, and the end of each log. */
  public String report() {
    StringBuilder report = new StringBuilder();
    report.append(section("nodes", () -> api().get("/api/v1/status").body()));
    for (String plan : plans) {
      report.append(section("status of " + plan, () -> api().get(Api.PLANS + plan).body()));
      report.append(
          section(
              "history of " + plan,
              () -> api().history(plan).stream().map(ClusterWaits::line).collect(joining("\n"))));
    }
    logs().forEach((title, log) -> report.append(section(title, () -> tail(log.get()))));
    return report.toString();
  }

  private static String line(HistoryEntry entry) {
    return "%s g%s %s %s".formatted(entry.at(), entry.generation(), entry.event(), entry.message());
  }

  private static String tail(String log) {
    return log.lines().skip(Math.max(0, log.lines().count() - LOG_LINES)).collect(joining("\n"));
  }

  private static String section(String title, Supplier<String> text) {
    try {
      return "--- " + title + "\n" + text.get() + "\n";
    } catch (RuntimeException e) {
      return "--- " + title + " cannot be read: " + e + "\n";
    }
  }
}
