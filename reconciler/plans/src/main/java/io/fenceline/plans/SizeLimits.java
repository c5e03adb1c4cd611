package io.fenceline.plans;

import io.fenceline.plans.document.Definition;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.YamlParser;
import io.fenceline.plans.yaml.YamlSize;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Refuses a repository that is too large, before {@link PlanReader} validates any of it. It counts
 * documents, then parses them, then adds up what templates, Devices and policies expand to. The
 * cheapest measure comes first, and whatever passes all three fits in the heap.
 */
final class SizeLimits {
  /** The files of the last repository that was parsed to its end, by version. */
  private Map<String, FileSize> cache = Map.of();

  /** The first limit that the files exceed, if any. */
  Optional<SourceProblem> refusal(List<SourceFile> files, HeapLimits.Allowance heap)
      throws IOException {
    int documents = 0;
    for (SourceFile file : files) {
      Optional<FileSize> known = cached(file);
      if (known.isEmpty() && file.size() > heap.fileBytes()) {
        return Optional.of(
            heap.refusal(file, "the file is larger than %d KiB".formatted(heap.fileBytes() >> 10)));
      }
      documents +=
          known.isPresent()
              ? known.get().documents()
              : YamlParser.countDocuments(file.content().load());
      if (documents > RepositoryLimits.MAX_DOCUMENTS) {
        return Optional.of(tooMany(file));
      }
    }
    return parsedRefusal(files, heap);
  }

  private Optional<SourceProblem> parsedRefusal(List<SourceFile> files, HeapLimits.Allowance heap)
      throws IOException {
    Map<String, FileSize> byVersion = new HashMap<>();
    Map<SourceFile, FileSize> tallies = new LinkedHashMap<>();
    YamlSize yamlSize = YamlSize.NONE;
    int documents = 0;
    for (SourceFile file : files) {
      Optional<FileSize> known = cached(file);
      FileSize tally = known.isPresent() ? known.get() : FileSize.of(file, yamlSize);
      yamlSize = yamlSize.plus(tally.size());
      documents += tally.documents();
      if (tally.pastLimit().isPresent()) {
        return tally.pastLimit();
      } else if (documents > RepositoryLimits.MAX_DOCUMENTS) {
        // The quick count misses documents in UTF-16, or whose lines end in a bare carriage return.
        return Optional.of(tooMany(file));
      } else if (isTooLarge(yamlSize, heap)) {
        return Optional.of(tooLarge(file, yamlSize, heap));
      }
      tallies.put(file, tally);
      if (file.version() != null) {
        byVersion.put(file.version(), tally);
      }
    }
    cache = byVersion;
    return refusalOnceExpanded(tallies, yamlSize, heap);
  }

  private static Optional<SourceProblem> refusalOnceExpanded(
      Map<SourceFile, FileSize> tallies, YamlSize written, HeapLimits.Allowance heap) {
    Map<Definition.Id, YamlSize> sizes = new HashMap<>();
    for (FileSize tally : tallies.values()) {
      tally.definitions().forEach((id, size) -> sizes.merge(id, size, YamlSize::plus));
    }
    tallies.values().forEach(tally -> tally.expandTemplates(sizes));
    YamlSize yamlSize = written;
    for (Map.Entry<SourceFile, FileSize> file : tallies.entrySet()) {
      yamlSize = yamlSize.plus(file.getValue().referencedSize(sizes));
      if (isTooLarge(yamlSize, heap)) {
        return Optional.of(tooLarge(file.getKey(), yamlSize, heap));
      }
    }
    return Optional.empty();
  }

  private Optional<FileSize> cached(SourceFile file) {
    return Optional.ofNullable(file.version()).map(cache::get);
  }

  private static SourceProblem tooMany(SourceFile file) {
    return new SourceProblem(
        SourcePosition.startOf(file.path()),
        "the repository has more than %d plans and other documents; split it between clusters"
            .formatted(RepositoryLimits.MAX_DOCUMENTS));
  }

  private static boolean isTooLarge(YamlSize size, HeapLimits.Allowance heap) {
    return size.exceeds(RepositoryLimits.MAX_EXPANDED_SIZE) || size.exceeds(heap.expanded());
  }

  private static SourceProblem tooLarge(SourceFile file, YamlSize size, HeapLimits.Allowance heap) {
    return size.exceeds(RepositoryLimits.MAX_EXPANDED_SIZE)
        ? new SourceProblem(
            SourcePosition.startOf(file.path()),
            moreThan(RepositoryLimits.MAX_EXPANDED_SIZE) + "; split it between clusters")
        : heap.refusal(file, moreThan(heap.expanded()));
  }

  private static String moreThan(YamlSize limit) {
    return "with aliases, templates, Devices and policies expanded, the repository has more than %d values or %d characters"
        .formatted(limit.values(), limit.characters());
  }
}
