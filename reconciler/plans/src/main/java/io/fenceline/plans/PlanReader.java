package io.fenceline.plans;

import com.google.common.primitives.Ints;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.Definition;
import io.fenceline.plans.document.DocumentReader;
import io.fenceline.plans.document.ParsedFile;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.document.TemplateDefinition;
import io.fenceline.plans.document.TemplateSource;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.SchemaValidator;
import io.fenceline.plans.validation.NodeDriverRules;
import io.fenceline.plans.validation.RepositoryProblems;
import io.fenceline.plans.validation.RepositoryRules;
import io.fenceline.plans.validation.RepositoryRules.Coverage;
import io.fenceline.plans.yaml.SourceProblem;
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
  private final DriverCatalog drivers;
  private final DocumentReader documents;
  private final SizeLimits sizeLimits = new SizeLimits();
  private final Map<String, ParsedFile> cache = new HashMap<>();
  private final HeapLimits heapLimits;

  /** A reader with only the fixed limits, whose verdict is the same on every machine. */
  public PlanReader(DriverCatalog drivers) {
    this(drivers, Integer.MAX_VALUE);
  }

  /** A reader that also refuses what would exhaust the heap of the node that it runs in. */
  public static PlanReader inNode(DriverCatalog drivers) {
    return new PlanReader(drivers, ownHeapMib());
  }

  public static int ownHeapMib() {
    return Ints.saturatedCast(Runtime.getRuntime().maxMemory() >> 20);
  }

  PlanReader(DriverCatalog drivers, int heapMib) {
    this.heapLimits = new HeapLimits(heapMib);
    this.drivers = drivers;
    this.documents = new DocumentReader(drivers);
  }

  /** Loads the libraries that any reading needs. */
  public static void warmUp() {
    new SchemaValidator();
  }

  /**
   * Reads a whole repository.
   *
   * @param stored the plans in force. One whose file is gone is an orphan, and still owns its
   *     devices
   */
  public ReadResult read(SourceTree tree, List<Plan> stored) throws IOException {
    return read(tree, stored, Map.of());
  }

  /** The same, for a cluster whose nodes have these drivers. */
  public ReadResult read(SourceTree tree, List<Plan> stored, Map<NodeName, NodeDrivers> nodes)
      throws IOException {
    if (tree.isOverLimit()) {
      return ReadResult.of(List.of(), tree.problems());
    }
    RepositoryProblems problems = new RepositoryProblems();
    tree.problems().forEach(problems::add);
    List<SourceFile> files = inReadingOrder(tree.files());
    Optional<SourceProblem> tooMuch = sizeLimits.refusal(files, heapLimits.allowance(stored));
    if (tooMuch.isPresent()) {
      problems.add(tooMuch.get());
      return ReadResult.of(List.of(), problems.list());
    }
    Map<Definition.Id, Definition> defined = new HashMap<>();
    List<ParsedFile> readings = readAll(files, defined);
    boolean allListed = tree.problems().isEmpty() && readings.size() == files.size();
    readings.forEach(problems::add);
    Map<PlanName, Plan> adjusted =
        RepositoryRules.check(
            readings,
            allListed ? Coverage.WHOLE : Coverage.PART,
            defined.keySet(),
            stored,
            drivers,
            problems);
    NodeDriverRules.check(readings, stored, nodes, problems);
    ReadResult result = result(readings, adjusted, problems.list());
    if (nodes.isEmpty() || result.plans().isEmpty()) {
      return result;
    }
    List<SourceProblem> tooSmall =
        heapLimits.refusals(files.get(files.size() - 1), result.plans(), stored, nodes);
    return tooSmall.isEmpty() ? result : ReadResult.of(List.of(), tooSmall);
  }

  /** Reads the one file in {@code alone}, taking from the rest only what it refers to. */
  ReadResult readOneFile(SourceTree alone, SourceTree rest) throws IOException {
    if (!alone.problems().isEmpty() || rest.isOverLimit()) {
      return ReadResult.of(List.of(), (alone.problems().isEmpty() ? rest : alone).problems());
    }
    SourceFile file = alone.files().get(0);
    ReferencedFiles referenced = ReferencedFiles.of(file, inReadingOrder(rest.files()));
    List<SourceFile> involved =
        Stream.concat(Stream.of(file), referenced.files().stream()).toList();
    Optional<SourceProblem> tooMuch = sizeLimits.refusal(involved, heapLimits.allowance(List.of()));
    if (tooMuch.isPresent()) {
      return ReadResult.of(List.of(), List.of(tooMuch.get()));
    }
    RepositoryProblems problems = new RepositoryProblems();
    Map<Definition.Id, Definition> defined = new HashMap<>();
    for (SourceFile each : involved) {
      ParsedFile reading = documents.read(each, Map.of());
      define(reading, defined);
      if (!each.equals(file) && !problems.isFull()) {
        problems.add(reading);
      }
    }
    List<ParsedFile> readings = List.of(documents.read(file, defined));
    problems.add(readings.get(0));
    Map<PlanName, Plan> adjusted =
        RepositoryRules.check(
            readings, Coverage.ONE_FILE, referenced.seen(), List.of(), drivers, problems);
    return result(readings, adjusted, problems.list());
  }

  private static void define(ParsedFile reading, Map<Definition.Id, Definition> defined) {
    reading.definitions().forEach(definition -> defined.putIfAbsent(definition.id(), definition));
  }

  /**
   * Reads each file. One that refers to a definition in a later file, or to a definition that has
   * changed since it was cached, is read a second time.
   */
  private List<ParsedFile> readAll(List<SourceFile> files, Map<Definition.Id, Definition> defined)
      throws IOException {
    forgetAllBut(files);
    List<ParsedFile> readings = new ArrayList<>();
    int problems = 0;
    for (SourceFile file : files) {
      ParsedFile last = cache.get(file.path());
      // A cached file's problems may come from a definition that has since been fixed. They must
      // not count towards the limit, so such a file is read again now.
      boolean usable = last != null && (last.problems().isEmpty() || last.isCurrent(defined));
      ParsedFile reading =
          last != null && usable ? last.withFile(file) : documents.read(file, defined);
      define(reading, defined);
      readings.add(remember(reading));
      problems += reading.problems().size();
      if (problems > RepositoryLimits.MAX_PROBLEMS) {
        return readings;
      }
    }
    for (int i = 0; i < readings.size() && problems <= RepositoryLimits.MAX_PROBLEMS; i++) {
      ParsedFile early = readings.get(i);
      if (!early.isCurrent(defined)) {
        readings.set(i, remember(documents.read(early.file(), defined)));
        problems += readings.get(i).problems().size() - early.problems().size();
      }
    }
    return problems > RepositoryLimits.MAX_PROBLEMS
        ? readings.stream().filter(reading -> reading.isCurrent(defined)).toList()
        : readings;
  }

  /**
   * Drops changed files from the cache first, so that two whole repositories are never in memory.
   */
  private void forgetAllBut(List<SourceFile> files) {
    Map<String, SourceFile> listed = new HashMap<>();
    files.forEach(file -> listed.put(file.path(), file));
    cache.values().removeIf(last -> !last.file().isSameVersionAs(listed.get(last.file().path())));
  }

  private ParsedFile remember(ParsedFile reading) {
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
      List<ParsedFile> readings, Map<PlanName, Plan> adjusted, List<SourceProblem> problems) {
    if (!problems.isEmpty()) {
      return ReadResult.of(List.of(), problems);
    }
    List<Plan> plans = new ArrayList<>();
    Map<String, TemplateSource> templates = new HashMap<>();
    Map<PlanName, TemplateSource> lineages = new HashMap<>();
    for (ParsedPlan draft : readings.stream().flatMap(it -> it.plans().stream()).toList()) {
      // A plan with no problem must have been built. Skipping it would turn it into an orphan.
      Plan plan = Objects.requireNonNull(draft.plan(), draft.name().value());
      plans.add(adjusted.getOrDefault(plan.name(), plan));
      TemplateDefinition template = draft.template();
      if (template != null) {
        lineages.put(
            draft.name(),
            templates.computeIfAbsent(
                template.name(), name -> new TemplateSource(name, template.fields().plain())));
      }
    }
    return new ReadResult(ReadResult.of(plans, List.of()).plans(), List.of(), lineages);
  }
}
