package io.fenceline.plans;

import io.fenceline.plans.document.Definition;
import io.fenceline.plans.document.PolicyDefinition;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.yaml.YamlSize;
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
 * The other files that define the templates, Devices and policies which one file refers to. Used
 * when a single file is validated.
 *
 * @param seen the definitions found while searching, for "did you mean" suggestions
 */
record ReferencedFiles(List<SourceFile> files, Set<Definition.Id> seen) {
  static ReferencedFiles of(SourceFile file, List<SourceFile> others) throws IOException {
    FileSize own = FileSize.of(file, YamlSize.NONE);
    Set<Definition.Id> seen = new HashSet<>(own.definitions().keySet());
    Map<Definition.Id, SourceFile> definedIn = new HashMap<>();
    Map<Definition.Id, Set<Definition.Id>> needs = new HashMap<>();
    Set<SourceFile> lenders = new LinkedHashSet<>();
    Deque<Definition.Id> wanted = new ArrayDeque<>(own.used());
    Iterator<SourceFile> unread = others.iterator();
    while (!wanted.isEmpty()) {
      Definition.Id id = wanted.pop();
      while (!seen.contains(id)
          && !id.name().startsWith(PolicyDefinition.BUILTIN_PREFIX)
          && unread.hasNext()) {
        SourceFile other = unread.next();
        FileSize tally = FileSize.of(other, YamlSize.NONE);
        for (Definition.Id offered : tally.definitions().keySet()) {
          if (seen.add(offered)) {
            definedIn.put(offered, other);
            needs.put(offered, tally.usedBy(offered));
          }
        }
      }
      SourceFile home = definedIn.remove(id);
      if (home != null) {
        lenders.add(home);
        wanted.addAll(needs.getOrDefault(id, Set.of()));
      }
    }
    return new ReferencedFiles(others.stream().filter(lenders::contains).toList(), seen);
  }
}
