package io.fenceline.model.plan;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Immutable, sorted copies for the model's records. Most hold one item or none, and with thousands
 * of plans a tree for each would waste memory.
 */
public final class SortedCopies {
  private SortedCopies() {}

  public static <K, V> Map<K, V> copyOf(Map<K, V> map) {
    return map.size() <= 1 ? Map.copyOf(map) : Collections.unmodifiableMap(new TreeMap<>(map));
  }

  public static <T> Set<T> copyOf(Set<T> set) {
    return set.size() <= 1 ? Set.copyOf(set) : Collections.unmodifiableSet(new TreeSet<>(set));
  }
}
