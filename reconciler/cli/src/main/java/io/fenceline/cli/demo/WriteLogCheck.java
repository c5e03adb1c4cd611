package io.fenceline.cli.demo;

import io.fenceline.standins.site.LoggedWrite;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Checks from the stand-in databases' own logs that no two sites wrote at once. It uses nothing
 * that Fenceline reported.
 *
 * @param owners each generation that accepted a client's write, in order
 * @param shielded how many of another site's writes a shield rejected
 */
record WriteLogCheck(List<OwnerWrites> owners, long shielded, List<String> violations) {
  /** The client's writes that one site accepted at one generation. */
  record OwnerWrites(String site, long generation, List<Long> numbers) {
    long first() {
      return Collections.min(numbers);
    }

    long last() {
      return Collections.max(numbers);
    }
  }

  /** Too few owners is a violation too, because logs with no writes in them prove nothing. */
  static WriteLogCheck of(Map<String, List<LoggedWrite>> logs, int expectedTenures) {
    List<OwnerWrites> tenures = new ArrayList<>();
    List<String> violations = new ArrayList<>();
    long shielded = 0;
    for (var log : new TreeMap<>(logs).entrySet()) {
      Map<Long, List<Long>> byGeneration = new TreeMap<>();
      Map<String, Integer> intruders = new TreeMap<>();
      for (LoggedWrite write : log.getValue()) {
        if (!write.accepted()) {
          shielded++;
        } else if (write.origin().equals(LoggedWrite.CLIENT)) {
          byGeneration
              .computeIfAbsent(write.generation(), g -> new ArrayList<>())
              .add(write.number());
        } else {
          intruders.merge(write.origin(), 1, Integer::sum);
        }
      }
      String site = log.getKey();
      byGeneration.forEach(
          (generation, numbers) -> tenures.add(new OwnerWrites(site, generation, numbers)));
      intruders.forEach(
          (origin, count) ->
              violations.add(site + " accepted " + count + " stale writes from " + origin));
    }
    tenures.sort(Comparator.comparingLong(OwnerWrites::generation));
    violations.addAll(overlaps(tenures));
    if (tenures.size() < expectedTenures) {
      violations.add(
          "only " + tenures.size() + " of " + expectedTenures + " owners logged a write");
    }
    return new WriteLogCheck(tenures, shielded, violations);
  }

  boolean passed() {
    return violations.isEmpty();
  }

  private static List<String> overlaps(List<OwnerWrites> tenures) {
    List<String> overlaps = new ArrayList<>();
    for (int i = 0; i < tenures.size(); i++) {
      OwnerWrites old = tenures.get(i);
      for (OwnerWrites next : tenures.subList(i + 1, tenures.size())) {
        long first = next.first();
        long late = old.numbers().stream().filter(number -> number > first).count();
        if (late > 0) {
          overlaps.add(
              "%s accepted %d writes at generation %d after %s's first at generation %d"
                  .formatted(old.site(), late, old.generation(), next.site(), next.generation()));
        }
      }
    }
    return overlaps;
  }
}
