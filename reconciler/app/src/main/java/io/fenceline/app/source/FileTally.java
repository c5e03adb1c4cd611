package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Volume;
import io.fenceline.app.source.yaml.YamlParser;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one file adds to its repository's size, found by parsing alone. */
final class FileTally {
  private final Map<String, Volume> policies = new HashMap<>();
  private final Map<String, Integer> uses = new HashMap<>();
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

  private void add(Field document, Volume size) {
    if (document.get("kind").text().filter(DocumentReader.POLICY::equals).isPresent()) {
      // A policy stays in memory as YAML, which takes twice what a plan does.
      volume = volume.plus(size.times(2));
      document.get("name").text().ifPresent(name -> policies.merge(name, size, Volume::plus));
      return;
    }
    volume = volume.plus(size);
    for (Field site : document.get("sites").entries().values()) {
      for (Field target : site.get("targets").items()) {
        target.get("policy").text().ifPresent(name -> uses.merge(name, 1, Integer::sum));
      }
    }
  }

  int documents() {
    return documents;
  }

  Volume volume() {
    return volume;
  }

  /** The size of each policy that it defines. */
  Map<String, Volume> policies() {
    return policies;
  }

  Set<String> policiesUsed() {
    return uses.keySet();
  }

  /** What its targets take over from these policies. */
  Volume borrowed(Map<String, Volume> known) {
    return uses.entrySet().stream()
        .map(use -> known.getOrDefault(use.getKey(), Volume.NONE).times(use.getValue()))
        .reduce(Volume.NONE, Volume::plus);
  }

  /** The refusal of a document that is too deep or too large by itself. */
  Optional<Problem> pastLimit() {
    return Optional.ofNullable(pastLimit);
  }
}
