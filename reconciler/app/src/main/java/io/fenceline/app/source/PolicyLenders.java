package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Volume;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The other files that hold the policies which one file uses.
 *
 * @param namesSeen the policies met on the way, from which to suggest one
 */
record PolicyLenders(List<SourceFile> files, Set<String> namesSeen) {
  static PolicyLenders of(SourceFile borrower, List<SourceFile> others) throws IOException {
    FileTally own = FileTally.of(borrower, Volume.NONE);
    Set<String> seen = new TreeSet<>(own.policies().keySet());
    Set<String> wanted = new HashSet<>(own.policiesUsed());
    wanted.removeIf(name -> name.startsWith(Policy.BUILTIN) || seen.contains(name));
    List<SourceFile> lenders = new ArrayList<>();
    for (SourceFile other : others) {
      if (wanted.isEmpty()) {
        break;
      }
      Set<String> offered = FileTally.of(other, Volume.NONE).policies().keySet();
      seen.addAll(offered);
      if (wanted.removeAll(offered)) {
        lenders.add(other);
      }
    }
    return new PolicyLenders(lenders, seen);
  }
}
