package io.fenceline.app.source;

import io.fenceline.app.source.yaml.DocumentCount;
import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Volume;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Measures a repository before any of it is validated, the cheapest measure first. So too much is
 * refused early, and what passes fits in memory.
 */
final class Census {
  /** The files of the last repository that was parsed to its end, by version. */
  private Map<String, FileTally> cache = Map.of();

  /** The first limit that the files pass, if any. */
  Optional<Problem> refusal(List<SourceFile> files) throws IOException {
    int documents = 0;
    for (SourceFile file : files) {
      Optional<FileTally> known = cached(file);
      documents +=
          known.isPresent() ? known.get().documents() : DocumentCount.of(file.content().load());
      if (documents > Limits.DOCUMENTS) {
        return Optional.of(tooMany(file));
      }
    }
    return parsedRefusal(files);
  }

  private Optional<Problem> parsedRefusal(List<SourceFile> files) throws IOException {
    Map<String, FileTally> byVersion = new HashMap<>();
    Map<SourceFile, FileTally> tallies = new LinkedHashMap<>();
    Volume volume = Volume.NONE;
    int documents = 0;
    for (SourceFile file : files) {
      Optional<FileTally> known = cached(file);
      FileTally tally = known.isPresent() ? known.get() : FileTally.of(file, volume);
      volume = volume.plus(tally.volume());
      documents += tally.documents();
      if (tally.pastLimit().isPresent()) {
        return tally.pastLimit();
      } else if (documents > Limits.DOCUMENTS) {
        // The quick count sees only UTF-8 lines that end in a line feed.
        return Optional.of(tooMany(file));
      } else if (volume.exceeds(Limits.VOLUME)) {
        return Optional.of(tooLarge(file));
      }
      tallies.put(file, tally);
      if (file.version() != null) {
        byVersion.put(file.version(), tally);
      }
    }
    cache = byVersion;
    return refusalOnceExpanded(tallies, volume);
  }

  private static Optional<Problem> refusalOnceExpanded(
      Map<SourceFile, FileTally> tallies, Volume written) {
    Map<Definition.Id, Volume> sizes = new HashMap<>();
    for (FileTally tally : tallies.values()) {
      tally.definitions().forEach((id, size) -> sizes.merge(id, size, Volume::plus));
    }
    tallies.values().forEach(tally -> tally.expandTemplates(sizes));
    Volume volume = written;
    for (Map.Entry<SourceFile, FileTally> file : tallies.entrySet()) {
      volume = volume.plus(file.getValue().borrowed(sizes));
      if (volume.exceeds(Limits.VOLUME)) {
        return Optional.of(tooLarge(file.getKey()));
      }
    }
    return Optional.empty();
  }

  private Optional<FileTally> cached(SourceFile file) {
    return Optional.ofNullable(file.version()).map(cache::get);
  }

  private static Problem tooMany(SourceFile file) {
    return new Problem(
        Position.startOf(file.path()),
        "the repository has more than %d plans and other documents; split it between clusters"
            .formatted(Limits.DOCUMENTS));
  }

  private static Problem tooLarge(SourceFile file) {
    return new Problem(
        Position.startOf(file.path()),
        "with aliases, templates, Devices and policies expanded, the repository has more than %d values or %d characters; split it between clusters"
            .formatted(Limits.VOLUME.values(), Limits.VOLUME.characters()));
  }
}
