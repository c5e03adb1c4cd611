package io.fenceline.plans;

import io.fenceline.plans.document.Definition;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.plans.yaml.YamlSize;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one file adds to its repository's size, found by parsing alone. */
final class FileSize {
  private final Map<Definition.Id, YamlSize> definitions = new HashMap<>();
  private final Map<Definition.Id, Integer> uses = new HashMap<>();
  private final Map<Definition.Id, Map<Definition.Id, Integer>> templateUses = new HashMap<>();
  private YamlSize size = YamlSize.NONE;
  private int documents;
  private @Nullable SourceProblem pastLimit;

  private FileSize() {}

  /** Stops parsing once this file and those {@code before} it exceed the repository's limit. */
  static FileSize of(SourceFile file, YamlSize before) throws IOException {
    FileSize tally = new FileSize();
    tally.pastLimit =
        YamlParser.measure(
                file.path(),
                file.content().load(),
                (document, size) -> {
                  tally.add(YamlField.root(document, new DocumentProblems()), size);
                  tally.documents += YamlParser.isEmpty(document) ? 0 : 1;
                  return !before.plus(tally.size).exceeds(RepositoryLimits.MAX_EXPANDED_SIZE);
                })
            .orElse(null);
    return tally;
  }

  private void add(YamlField document, YamlSize written) {
    int targets =
        document.get("sites").entries().values().stream()
            .mapToInt(site -> site.get("targets").items().size())
            .sum();
    YamlSize size = written.plus(RepositoryLimits.TARGET_OVERHEAD.times(targets));
    Definition.Kind kind = document.get("kind").text().flatMap(Definition.Kind::of).orElse(null);
    if (kind == null) {
      this.size = this.size.plus(size);
      count(Definition.Kind.TEMPLATE, document.get("extends"), uses);
      countInTargets(document, uses);
      return;
    }
    // A definition stays in memory as YAML, which takes up to three times what a plan does.
    this.size = this.size.plus(size.times(3));
    Definition.Id id = new Definition.Id(kind, document.get("name").text().orElse(""));
    definitions.merge(id, size, YamlSize::plus);
    if (kind == Definition.Kind.TEMPLATE) {
      countInTargets(document, templateUses.computeIfAbsent(id, unused -> new HashMap<>()));
    }
  }

  private static void countInTargets(YamlField document, Map<Definition.Id, Integer> counts) {
    for (YamlField site : document.get("sites").entries().values()) {
      for (YamlField target : site.get("targets").items()) {
        count(Definition.Kind.POLICY, target.get("policy"), counts);
        count(Definition.Kind.DEVICE, target.get("device"), counts);
      }
    }
  }

  private static void count(
      Definition.Kind kind, YamlField name, Map<Definition.Id, Integer> counts) {
    name.text().ifPresent(text -> counts.merge(new Definition.Id(kind, text), 1, Integer::sum));
  }

  int documents() {
    return documents;
  }

  YamlSize size() {
    return size;
  }

  /** The size of each policy, Device and template that it defines, as written. */
  Map<Definition.Id, YamlSize> definitions() {
    return definitions;
  }

  /** What its plans and templates refer to. */
  Set<Definition.Id> used() {
    Set<Definition.Id> used = new HashSet<>(uses.keySet());
    templateUses.values().forEach(counts -> used.addAll(counts.keySet()));
    return used;
  }

  Set<Definition.Id> usedBy(Definition.Id definition) {
    return templateUses.getOrDefault(definition, Map.of()).keySet();
  }

  /** Adds to each template's size the policies and Devices that the template refers to. */
  void expandTemplates(Map<Definition.Id, YamlSize> sizes) {
    templateUses.forEach((id, counts) -> sizes.merge(id, total(counts, sizes), YamlSize::plus));
  }

  /** How much its plans grow when their references to definitions of these sizes are expanded. */
  YamlSize referencedSize(Map<Definition.Id, YamlSize> sizes) {
    return total(uses, sizes);
  }

  private static YamlSize total(
      Map<Definition.Id, Integer> counts, Map<Definition.Id, YamlSize> sizes) {
    return counts.entrySet().stream()
        .map(use -> sizes.getOrDefault(use.getKey(), YamlSize.NONE).times(use.getValue()))
        .reduce(YamlSize.NONE, YamlSize::plus);
  }

  /** The refusal of a document that is too deep or too large by itself. */
  Optional<SourceProblem> pastLimit() {
    return Optional.ofNullable(pastLimit);
  }
}
