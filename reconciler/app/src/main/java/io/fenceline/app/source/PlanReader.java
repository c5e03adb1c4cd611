package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Validates a repository's files. It opens no device, reads no secret and contacts nothing.
 *
 * <p>It remembers its last reading of each versioned file, so that a commit costs only what it
 * changed. Use it from one thread at a time.
 */
public final class PlanReader {
  private final DocumentReader documents;
  private final Census census = new Census();
  private final Map<String, FileReading> cache = new HashMap<>();

  public PlanReader(DriverCatalog drivers) {
    this.documents = new DocumentReader(drivers);
  }

  /**
   * Reads a whole repository.
   *
   * @param stored the plans in force; those that the tree lacks keep their devices
   */
  public ReadResult read(SourceTree tree, List<Plan> stored) throws IOException {
    return read(tree, stored, Map.of());
  }

  /** The same, for a cluster whose nodes have these drivers. */
  public ReadResult read(SourceTree tree, List<Plan> stored, Map<NodeName, Toolkit> nodes)
      throws IOException {
    if (tree.isFull()) {
      return ReadResult.of(List.of(), tree.problems());
    }
    List<Problem> problems = new ArrayList<>(tree.problems());
    List<SourceFile> files = inReadingOrder(tree.files());
    Optional<Problem> tooMuch = census.refusal(files);
    if (tooMuch.isPresent()) {
      problems.add(tooMuch.get());
      return ReadResult.of(List.of(), problems);
    }
    Map<String, Policy> policies = new TreeMap<>();
    List<FileReading> readings = readAll(files, policies);
    boolean allListed = problems.isEmpty() && readings.size() == files.size();
    readings.forEach(reading -> problems.addAll(reading.problems()));
    problems.addAll(RepositoryRules.check(readings, allListed, policies.keySet(), stored));
    problems.addAll(NodeRules.check(readings, stored, nodes));
    return result(readings, problems);
  }

  /** Reads the one file in {@code alone}, taking only its policies from its repository. */
  ReadResult readAlone(SourceTree alone, SourceTree rest) throws IOException {
    List<Problem> problems = new ArrayList<>(alone.problems());
    if (!problems.isEmpty() || rest.isFull()) {
      return ReadResult.of(List.of(), problems.isEmpty() ? rest.problems() : problems);
    }
    SourceFile file = alone.files().get(0);
    PolicyLenders lenders = PolicyLenders.of(file, inReadingOrder(rest.files()));
    List<SourceFile> involved = Stream.concat(Stream.of(file), lenders.files().stream()).toList();
    Optional<Problem> tooMuch = census.refusal(involved);
    if (tooMuch.isPresent()) {
      return ReadResult.of(List.of(), List.of(tooMuch.get()));
    }
    Map<String, Policy> policies = new TreeMap<>();
    for (SourceFile each : involved) {
      FileReading reading = documents.read(each, Map.of());
      reading.policies().forEach(policy -> policies.putIfAbsent(policy.name(), policy));
      if (!each.equals(file) && problems.size() <= Limits.PROBLEMS) {
        problems.addAll(reading.problems());
      }
    }
    List<FileReading> readings = List.of(documents.read(file, policies));
    problems.addAll(readings.get(0).problems());
    problems.addAll(RepositoryRules.check(readings, true, lenders.namesSeen(), List.of()));
    return result(readings, problems);
  }

  /** Reads each file once, and again only if a policy that it uses turned out otherwise. */
  private List<FileReading> readAll(List<SourceFile> files, Map<String, Policy> policies)
      throws IOException {
    forgetAllBut(files);
    List<FileReading> readings = new ArrayList<>();
    int problems = 0;
    for (SourceFile file : files) {
      FileReading last = cache.get(file.path());
      // Problems that an old policy caused must not count towards the limit.
      boolean usable = last != null && (last.problems().isEmpty() || last.isCurrent(policies));
      FileReading reading = last != null && usable ? last.of(file) : documents.read(file, policies);
      reading.policies().forEach(policy -> policies.putIfAbsent(policy.name(), policy));
      readings.add(remember(reading));
      problems += reading.problems().size();
      if (problems > Limits.PROBLEMS) {
        return readings;
      }
    }
    for (int i = 0; i < readings.size() && problems <= Limits.PROBLEMS; i++) {
      FileReading early = readings.get(i);
      if (!early.isCurrent(policies)) {
        readings.set(i, remember(documents.read(early.file(), policies)));
        problems += readings.get(i).problems().size() - early.problems().size();
      }
    }
    return problems > Limits.PROBLEMS
        ? readings.stream().filter(reading -> reading.isCurrent(policies)).toList()
        : readings;
  }

  /** Before reading, so that two whole repositories are never in memory together. */
  private void forgetAllBut(List<SourceFile> files) {
    Map<String, SourceFile> listed = new HashMap<>();
    files.forEach(file -> listed.put(file.path(), file));
    cache.values().removeIf(last -> !last.file().isSameVersionAs(listed.get(last.file().path())));
  }

  private FileReading remember(FileReading reading) {
    cache.put(reading.file().path(), reading);
    return reading;
  }

  /** Policy files first, so that most plans are read only once. */
  private static List<SourceFile> inReadingOrder(List<SourceFile> files) {
    return Stream.concat(
            files.stream().filter(SourceFile::isUnderPolicies),
            files.stream().filter(file -> !file.isUnderPolicies()))
        .toList();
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
