package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Volume;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The other files that hold the templates, Devices and policies which one file uses.
 *
 * @param seen the definitions met on the way, from which to suggest one
 */
record Lenders(List<SourceFile> files, Set<Definition.Id> seen) {
  static Lenders of(SourceFile borrower, List<SourceFile> others) throws IOException {
    FileTally own = FileTally.of(borrower, Volume.NONE);
    Set<Definition.Id> seen = new HashSet<>(own.definitions().keySet());
    Map<Definition.Id, SourceFile> homes = new HashMap<>();
    Map<Definition.Id, Set<Definition.Id>> needs = new HashMap<>();
    Set<SourceFile> lenders = new LinkedHashSet<>();
    Deque<Definition.Id> wanted = new ArrayDeque<>(own.used());
    Iterator<SourceFile> unread = others.iterator();
    while (!wanted.isEmpty()) {
      Definition.Id id = wanted.pop();
      while (!seen.contains(id) && !id.name().startsWith(Policy.BUILTIN) && unread.hasNext()) {
        SourceFile other = unread.next();
        FileTally tally = FileTally.of(other, Volume.NONE);
        for (Definition.Id offered : tally.definitions().keySet()) {
          if (seen.add(offered)) {
            homes.put(offered, other);
            needs.put(offered, tally.usedBy(offered));
          }
        }
      }
      SourceFile home = homes.remove(id);
      if (home != null) {
        lenders.add(home);
        wanted.addAll(needs.getOrDefault(id, Set.of()));
      }
    }
    return new Lenders(others.stream().filter(lenders::contains).toList(), seen);
  }
}
