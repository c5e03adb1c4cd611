package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Volume;
import io.fenceline.app.source.yaml.YamlParser;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one file adds to its repository's size, found by parsing alone. */
final class FileTally {
  private final Map<Definition.Id, Volume> definitions = new HashMap<>();
  private final Map<Definition.Id, Integer> uses = new HashMap<>();
  private final Map<Definition.Id, Map<Definition.Id, Integer>> templateUses = new HashMap<>();
  private Volume volume = Volume.NONE;
  private int documents;
  private @Nullable Problem pastLimit;

  private FileTally() {}

  /** Stops early once the file and what came {@code before} it are too much. */
  static FileTally of(SourceFile file, Volume before) throws IOException {
    FileTally tally = new FileTally();
    tally.pastLimit =
        YamlParser.measure(
                file.path(),
                file.content().load(),
                (document, size) -> {
                  tally.add(Field.root(document, new Findings()), size);
                  tally.documents += YamlParser.isEmpty(document) ? 0 : 1;
                  return !before.plus(tally.volume).exceeds(Limits.VOLUME);
                })
            .orElse(null);
    return tally;
  }

  private void add(Field document, Volume written) {
    int targets =
        document.get("sites").entries().values().stream()
            .mapToInt(site -> site.get("targets").items().size())
            .sum();
    Volume size = written.plus(Limits.TARGET.times(targets));
    Definition.Kind kind = document.get("kind").text().flatMap(Definition.Kind::of).orElse(null);
    if (kind == null) {
      volume = volume.plus(size);
      count(Definition.Kind.TEMPLATE, document.get("extends"), uses);
      countInTargets(document, uses);
      return;
    }
    // A definition stays in memory as YAML, which takes up to three times what a plan does.
    volume = volume.plus(size.times(3));
    Definition.Id id = new Definition.Id(kind, document.get("name").text().orElse(""));
    definitions.merge(id, size, Volume::plus);
    if (kind == Definition.Kind.TEMPLATE) {
      countInTargets(document, templateUses.computeIfAbsent(id, unused -> new HashMap<>()));
    }
  }

  private static void countInTargets(Field document, Map<Definition.Id, Integer> counts) {
    for (Field site : document.get("sites").entries().values()) {
      for (Field target : site.get("targets").items()) {
        count(Definition.Kind.POLICY, target.get("policy"), counts);
        count(Definition.Kind.DEVICE, target.get("device"), counts);
      }
    }
  }

  private static void count(Definition.Kind kind, Field name, Map<Definition.Id, Integer> counts) {
    name.text().ifPresent(text -> counts.merge(new Definition.Id(kind, text), 1, Integer::sum));
  }

  int documents() {
    return documents;
  }

  Volume volume() {
    return volume;
  }

  /** The size of each policy, Device and template that it defines, as written. */
  Map<Definition.Id, Volume> definitions() {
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

  /** Adds to each of its templates' sizes what that takes over from policies and Devices. */
  void expandTemplates(Map<Definition.Id, Volume> sizes) {
    templateUses.forEach((id, counts) -> sizes.merge(id, total(counts, sizes), Volume::plus));
  }

  /** What its plans take over from definitions of these sizes. */
  Volume borrowed(Map<Definition.Id, Volume> sizes) {
    return total(uses, sizes);
  }

  private static Volume total(
      Map<Definition.Id, Integer> counts, Map<Definition.Id, Volume> sizes) {
    return counts.entrySet().stream()
        .map(use -> sizes.getOrDefault(use.getKey(), Volume.NONE).times(use.getValue()))
        .reduce(Volume.NONE, Volume::plus);
  }

  /** The refusal of a document that is too deep or too large by itself. */
  Optional<Problem> pastLimit() {
    return Optional.ofNullable(pastLimit);
  }
}
