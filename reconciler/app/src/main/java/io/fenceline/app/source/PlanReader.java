package io.fenceline.app.source;

import io.fenceline.app.source.RepositoryRules.Coverage;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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

  /** Loads the libraries that any reading needs. */
  public static void warmUp() {
    new Schemas();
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
    Problems problems = new Problems();
    tree.problems().forEach(problems::add);
    List<SourceFile> files = inReadingOrder(tree.files());
    Optional<Problem> tooMuch = census.refusal(files);
    if (tooMuch.isPresent()) {
      problems.add(tooMuch.get());
      return ReadResult.of(List.of(), problems.list());
    }
    Map<Definition.Id, Definition> defined = new HashMap<>();
    List<FileReading> readings = readAll(files, defined);
    boolean allListed = tree.problems().isEmpty() && readings.size() == files.size();
    readings.forEach(problems::add);
    Map<PlanName, Plan> adjusted =
        RepositoryRules.check(
            readings,
            allListed ? Coverage.WHOLE : Coverage.PART,
            defined.keySet(),
            stored,
            problems);
    NodeRules.check(readings, stored, nodes, problems);
    return result(readings, adjusted, problems.list());
  }

  /** Reads the one file in {@code alone}, taking from the rest only what it refers to. */
  ReadResult readAlone(SourceTree alone, SourceTree rest) throws IOException {
    if (!alone.problems().isEmpty() || rest.isFull()) {
      return ReadResult.of(List.of(), (alone.problems().isEmpty() ? rest : alone).problems());
    }
    SourceFile file = alone.files().get(0);
    Lenders lenders = Lenders.of(file, inReadingOrder(rest.files()));
    List<SourceFile> involved = Stream.concat(Stream.of(file), lenders.files().stream()).toList();
    Optional<Problem> tooMuch = census.refusal(involved);
    if (tooMuch.isPresent()) {
      return ReadResult.of(List.of(), List.of(tooMuch.get()));
    }
    Problems problems = new Problems();
    Map<Definition.Id, Definition> defined = new HashMap<>();
    for (SourceFile each : involved) {
      FileReading reading = documents.read(each, Map.of());
      define(reading, defined);
      if (!each.equals(file) && !problems.isFull()) {
        problems.add(reading);
      }
    }
    List<FileReading> readings = List.of(documents.read(file, defined));
    problems.add(readings.get(0));
    Map<PlanName, Plan> adjusted =
        RepositoryRules.check(readings, Coverage.ONE_FILE, lenders.seen(), List.of(), problems);
    return result(readings, adjusted, problems.list());
  }

  private static void define(FileReading reading, Map<Definition.Id, Definition> defined) {
    reading.definitions().forEach(definition -> defined.putIfAbsent(definition.id(), definition));
  }

  /** Reads each file once, and again only if a definition that it uses turned out otherwise. */
  private List<FileReading> readAll(List<SourceFile> files, Map<Definition.Id, Definition> defined)
      throws IOException {
    forgetAllBut(files);
    List<FileReading> readings = new ArrayList<>();
    int problems = 0;
    for (SourceFile file : files) {
      FileReading last = cache.get(file.path());
      // Problems that an old definition caused must not count towards the limit.
      boolean usable = last != null && (last.problems().isEmpty() || last.isCurrent(defined));
      FileReading reading = last != null && usable ? last.of(file) : documents.read(file, defined);
      define(reading, defined);
      readings.add(remember(reading));
      problems += reading.problems().size();
      if (problems > Limits.PROBLEMS) {
        return readings;
      }
    }
    for (int i = 0; i < readings.size() && problems <= Limits.PROBLEMS; i++) {
      FileReading early = readings.get(i);
      if (!early.isCurrent(defined)) {
        readings.set(i, remember(documents.read(early.file(), defined)));
        problems += readings.get(i).problems().size() - early.problems().size();
      }
    }
    return problems > Limits.PROBLEMS
        ? readings.stream().filter(reading -> reading.isCurrent(defined)).toList()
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

  private static ReadResult result(
      List<FileReading> readings, Map<PlanName, Plan> adjusted, List<Problem> problems) {
    if (!problems.isEmpty()) {
      return ReadResult.of(List.of(), problems);
    }
    List<Plan> plans = new ArrayList<>();
    Map<String, Lineage> templates = new HashMap<>();
    Map<PlanName, Lineage> lineages = new HashMap<>();
    for (PlanDraft draft : readings.stream().flatMap(it -> it.plans().stream()).toList()) {
      // A plan dropped in silence would be orphaned, so its absence here is a failure.
      Plan plan = Objects.requireNonNull(draft.plan(), draft.name().value());
      plans.add(adjusted.getOrDefault(plan.name(), plan));
      Template template = draft.template();
      if (template != null) {
        lineages.put(
            draft.name(),
            templates.computeIfAbsent(
                template.name(), name -> new Lineage(name, template.fields().plain())));
      }
    }
    return new ReadResult(ReadResult.of(plans, List.of()).plans(), List.of(), lineages);
  }
}
