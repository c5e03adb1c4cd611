package io.fenceline.sim;

import java.util.HashMap;
import java.util.Map;

/** How often each state, rule and fault was reached. */
public final class Coverage {
  private final Map<Object, long[]> counts = new HashMap<>();

  /** Counts an enum constant, or a name. */
  public void reached(Object thing) {
    counts.computeIfAbsent(thing, key -> new long[1])[0]++;
  }

  public long count(Object thing) {
    return counts.containsKey(thing) ? counts.get(thing)[0] : 0;
  }

  public void add(Coverage other) {
    other.counts.forEach(
        (thing, count) -> counts.computeIfAbsent(thing, key -> new long[1])[0] += count[0]);
  }
}
