package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.Plan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Validates a repository's files. It opens no device, reads no secret and contacts nothing.
 *
 * <p>It remembers its last reading of each versioned file, so that a commit costs only what it
 * changed. Use it from one thread at a time.
 */
public final class PlanReader {
  private final DocumentReader documents;
  private Map<String, FileReading> cache = Map.of();

  public PlanReader(DriverCatalog drivers) {
    this.documents = new DocumentReader(drivers);
  }

  /**
   * Reads a whole repository.
   *
   * @param stored the plans in force; those that the tree lacks keep their devices
   */
  public ReadResult read(SourceTree tree, List<Plan> stored) throws IOException {
    if (tree.isFull()) {
      return ReadResult.of(List.of(), tree.problems());
    }
    List<Problem> problems = new ArrayList<>(tree.problems());
    Map<String, Policy> policies = new TreeMap<>();
    List<FileReading> readings = readAll(tree.files(), policies, problems);
    cache =
        readings.stream()
            .collect(Collectors.toMap(reading -> reading.file().path(), reading -> reading));
    boolean allListed = problems.isEmpty() && readings.size() == tree.files().size();
    readings.forEach(reading -> problems.addAll(reading.problems()));
    problems.addAll(RepositoryRules.check(readings, allListed, policies.keySet(), stored));
    return result(readings, problems);
  }

  /** Reads the one file in {@code alone}, taking only its policies from its repository. */
  ReadResult readAlone(SourceTree alone, SourceTree rest) throws IOException {
    List<Problem> problems = new ArrayList<>(alone.problems());
    if (!problems.isEmpty() || rest.isFull()) {
      return ReadResult.of(List.of(), problems.isEmpty() ? rest.problems() : problems);
    }
    SourceFile file = alone.files().get(0);
    Map<String, Policy> policies = new TreeMap<>();
    FileReading own = documents.read(file, policies);
    own.policies().forEach(policy -> policies.putIfAbsent(policy.name(), policy));
    Set<String> wanted = own.uses().stream().map(FileReading.Use::name).collect(Collectors.toSet());
    for (SourceFile other : inReadingOrder(rest.files())) {
      if (policies.keySet().containsAll(wanted)) {
        break;
      }
      FileReading lender = documents.read(other, Map.of());
      if (lender.policies().stream().anyMatch(policy -> wanted.contains(policy.name()))) {
        problems.addAll(lender.problems());
      }
      lender.policies().forEach(policy -> policies.putIfAbsent(policy.name(), policy));
    }
    List<FileReading> readings =
        List.of(own.isCurrent(policies) ? own : documents.read(file, policies));
    problems.addAll(readings.get(0).problems());
    problems.addAll(RepositoryRules.check(readings, true, policies.keySet(), List.of()));
    return result(readings, problems);
  }

  /** Reads each file once, and again only if a policy that it uses turned out otherwise. */
  private List<FileReading> readAll(
      List<SourceFile> files, Map<String, Policy> policies, List<Problem> refusals)
      throws IOException {
    List<FileReading> readings = new ArrayList<>();
    int count = 0;
    int problems = 0;
    for (SourceFile file : inReadingOrder(files)) {
      FileReading reading = cachedOrRead(file, policies);
      reading.policies().forEach(policy -> policies.putIfAbsent(policy.name(), policy));
      readings.add(reading);
      count += reading.documents();
      problems += reading.problems().size();
      if (count > Limits.DOCUMENTS) {
        refusals.add(
            new Problem(
                Position.startOf(file.path()),
                "the repository has more than %d plans and policies; split it between clusters"
                    .formatted(Limits.DOCUMENTS)));
      }
      if (count > Limits.DOCUMENTS || problems > Limits.PROBLEMS) {
        return readings;
      }
    }
    for (int i = 0; i < readings.size(); i++) {
      if (!readings.get(i).isCurrent(policies)) {
        readings.set(i, documents.read(readings.get(i).file(), policies));
      }
    }
    return readings;
  }

  private FileReading cachedOrRead(SourceFile file, Map<String, Policy> policies)
      throws IOException {
    FileReading last = cache.get(file.path());
    boolean unchanged =
        last != null && file.version() != null && file.version().equals(last.file().version());
    return last != null && unchanged ? last.of(file) : documents.read(file, policies);
  }

  /** Policy files first, so that most plans are read only once. */
  private static List<SourceFile> inReadingOrder(List<SourceFile> files) {
    return files.stream().sorted(Comparator.comparing(file -> !file.isUnderPolicies())).toList();
  }

  private static ReadResult result(List<FileReading> readings, List<Problem> problems) {
    if (!problems.isEmpty()) {
      return ReadResult.of(List.of(), problems);
    }
    // A plan dropped in silence would be orphaned, so its absence here is a failure.
    return ReadResult.of(
        readings.stream()
            .flatMap(reading -> reading.plans().stream())
            .map(draft -> Objects.requireNonNull(draft.plan(), draft.name().value()))
            .toList(),
        List.of());
  }
}
