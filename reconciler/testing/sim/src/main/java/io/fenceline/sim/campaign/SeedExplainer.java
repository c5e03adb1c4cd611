package io.fenceline.sim.campaign;

import io.fenceline.sim.promises.BrokenPromiseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Explains why a seed fails. It replays the seed without each disturbance that the failure does not
 * need, and prints a short trace.
 */
public final class SeedExplainer {
  private static final int MAX_CAUSE_LINES = 45;
  private static final int UNFILTERED_TAIL_LINES = 15;
  private static final Pattern DETAIL =
      Pattern.compile(" makes |: (PROGRESS|ACCEPTED|CREATED|FENCED|SHIELD_|DATA_LOSS)");

  private SeedExplainer() {}

  public static String explain(long seed) {
    RuntimeException whole = failure(new SeedRun(seed), Set.of()).orElse(null);
    if (whole == null) {
      return "seed " + seed + " passes";
    }
    Set<Integer> needless = new HashSet<>();
    for (int number = SeedRun.MAX_DISTURBANCES - 1; number >= 0; number--) {
      needless.add(number);
      if (failure(new SeedRun(seed), needless)
          .filter(other -> kind(other).equals(kind(whole)))
          .isEmpty()) {
        needless.remove(number);
      }
    }
    List<String> trace = new ArrayList<>();
    RuntimeException least =
        failure(new SeedRun(seed).tracingTo(trace::add), needless).orElseThrow();
    return "seed %d fails with %d of its disturbances:\n%s\n%s"
        .formatted(
            seed,
            SeedRun.MAX_DISTURBANCES - needless.size(),
            String.join("\n", shortened(trace)),
            least instanceof BrokenPromiseException
                ? least.getMessage()
                : least + " at " + least.getStackTrace()[0]);
  }

  /** The promise that was broken, or else the class of what was thrown. */
  static String kind(RuntimeException failure) {
    return failure instanceof BrokenPromiseException broken
        ? broken.promise().toString()
        : failure.getClass().getName();
  }

  private static Optional<RuntimeException> failure(SeedRun seedRun, Set<Integer> skipped) {
    try {
      seedRun.runWithout(skipped);
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(e);
    }
  }

  /**
   * Keeps the disturbances and the changes of state, and all of the last lines before the failure.
   */
  private static List<String> shortened(List<String> trace) {
    int end = Math.max(0, trace.size() - UNFILTERED_TAIL_LINES);
    Set<String> said = new HashSet<>();
    List<String> causes =
        trace.subList(0, end).stream()
            .filter(line -> !DETAIL.matcher(line).find() && said.add(line.strip().split(" ", 2)[1]))
            .toList();
    List<String> shown =
        new ArrayList<>(causes.subList(0, Math.min(causes.size(), MAX_CAUSE_LINES)));
    if (shown.size() < end) {
      shown.add("         (" + (end - shown.size()) + " lines left out; --trace prints them)");
    }
    shown.addAll(trace.subList(end, trace.size()));
    return shown;
  }
}
