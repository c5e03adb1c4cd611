package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Yaml;
import io.fenceline.app.source.yaml.YamlParser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the documents of one file at a time. */
final class DocumentReader {
  private static final String PLAN = "AvailabilityPlan";
  private static final List<String> KINDS =
      Stream.concat(
              Stream.of(PLAN), Stream.of(Definition.Kind.values()).map(Definition.Kind::written))
          .toList();

  private final Schemas schemas = new Schemas();
  private final DriverSettings drivers;
  private final Map<String, Definition> builtins = new HashMap<>();

  DocumentReader(DriverCatalog catalog) {
    this.drivers = new DriverSettings(catalog, schemas);
  }

  FileReading read(SourceFile file, Map<Definition.Id, Definition> known) throws IOException {
    return new Pass(known).over(file, file.content().load());
  }

  private Optional<Definition> builtin(String name, Position at, Findings findings) {
    if (builtins.containsKey(name)) {
      return Optional.of(builtins.get(name));
    }
    byte[] bytes =
        Bundled.read("policies/" + name.substring(Policy.BUILTIN.length()) + ".yaml").orElse(null);
    if (bytes == null) {
      findings.report(
          at,
          "there is no policy \"%s\"; use one from Fenceline's policies/ folder, or write your own"
              .formatted(name));
      return Optional.empty();
    }
    FileReading reading =
        new Pass(Map.of()).over(new SourceFile(name, bytes.length, null, () -> bytes), bytes);
    if (!reading.problems().isEmpty()) {
      findings.report(at, name + " cannot be used here: " + reading.problems().get(0).message());
      return Optional.empty();
    }
    builtins.put(name, reading.definitions().get(0));
    return Optional.of(reading.definitions().get(0));
  }

  /** The reading of one file, as it grows. */
  private final class Pass {
    private final Map<Definition.Id, Definition> known;
    private final List<PlanDraft> plans = new ArrayList<>();
    private final List<Definition> definitions = new ArrayList<>();
    private final List<FileReading.Use> uses = new ArrayList<>();
    private final Set<Problem> problems = new LinkedHashSet<>();
    private final Set<Position> malformed = new HashSet<>();
    private boolean allIdentified = true;

    Pass(Map<Definition.Id, Definition> known) {
      this.known = known;
    }

    FileReading over(SourceFile file, byte[] bytes) {
      boolean parsed = YamlParser.parse(file.path(), bytes, this::document, this::malformed);
      return new FileReading(
          file, parsed && allIdentified, plans, definitions, uses, List.copyOf(problems));
    }

    private void malformed(Problem problem) {
      problems.add(problem);
      malformed.add(problem.at());
    }

    private boolean document(Yaml document) {
      Findings findings = new Findings();
      Field root = Field.root(document, findings);
      int before = plans.size() + definitions.size();
      String kind = root.get("kind").text().orElse("");
      if (kind.equals(PLAN)) {
        plan(root, findings).ifPresent(plans::add);
      } else {
        Definition.Kind.of(kind)
            .ifPresentOrElse(
                found -> definition(found, root, findings).ifPresent(definitions::add),
                () -> unknownKind(document, root));
      }
      allIdentified &= plans.size() + definitions.size() > before;
      // Where the parser has complained, the schema would only say it again.
      findings.problems().stream()
          .filter(problem -> !malformed.contains(problem.at()))
          .forEach(problems::add);
      return problems.size() <= Limits.PROBLEMS;
    }

    private Optional<? extends Definition> definition(
        Definition.Kind kind, Field root, Findings findings) {
      return switch (kind) {
        case POLICY -> {
          schemas.check(EditorSchemas.POLICY, root.mapping(), findings);
          yield Policy.read(root, drivers, findings);
        }
        case DEVICE -> {
          schemas.check(EditorSchemas.DEVICE, root.mapping(), findings);
          yield Device.read(root, targets(findings), findings);
        }
        case TEMPLATE -> Template.read(root, schemas, targets(findings), findings);
      };
    }

    private Optional<PlanDraft> plan(Field written, Findings findings) {
      if (!written.get("extends").isPresent()) {
        return whole(written.mapping(), null, findings);
      }
      Template template = library(findings).template(written.get("extends")).orElse(null);
      if (template == null) {
        // What it lacks may be in its template, so only what it has can be judged.
        schemas.check(EditorSchemas.PLAN, written.mapping(), findings);
        if (!written.get("extends").isSound()) {
          uses.removeIf(use -> use.at().equals(written.get("extends").at()));
        }
        return PlanDraft.nameOnly(written);
      }
      Optional<PlanDraft> draft =
          whole(Inheritance.of(template, written.mapping()), template, findings);
      // The draft has them, to be listed once for all the plans that share them.
      findings.problems().removeIf(problem -> template.holds(problem.at()));
      return draft;
    }

    private Optional<PlanDraft> whole(Yaml plan, @Nullable Template template, Findings findings) {
      schemas.check(EditorSchemas.PLAN, plan, findings);
      Field root = Field.root(plan, findings);
      if (template == null && !root.get("extends").isSound()) {
        // With "extends" misspelt, all that it seems to lack would be a guess.
        findings.problems().removeIf(problem -> !problem.message().startsWith("unknown key"));
        return PlanDraft.nameOnly(root);
      }
      return PlanDraft.read(root, template, targets(findings), findings);
    }

    private TargetReader targets(Findings findings) {
      return new TargetReader(drivers, library(findings), findings);
    }

    private Library library(Findings findings) {
      return (id, at) -> {
        if (id.kind() == Definition.Kind.POLICY && id.name().startsWith(Policy.BUILTIN)) {
          return builtin(id.name(), at, findings);
        }
        uses.add(new FileReading.Use(id, at, known.get(id)));
        return Optional.ofNullable(known.get(id));
      };
    }
  }

  private static void unknownKind(Yaml document, Field root) {
    Field field = root.get("kind");
    String kind = field.text().orElse("");
    if (!(document instanceof Yaml.Mapping)) {
      root.report(
          "a document must be a map; start it with \"apiVersion: fenceline/v1\", and part documents with ---");
    } else if (field.isPresent()) {
      field.report("unknown kind " + Problem.quote(kind) + "; " + Spelling.mend(kind, KINDS));
    } else {
      Spelling.nearest("kind", root.entries().keySet())
          .ifPresentOrElse(
              key ->
                  root.get(key)
                      .reportAtKey(
                          "unknown key " + Problem.quote(key) + "; did you mean \"kind\"?"),
              () ->
                  root.report(
                      "the document lacks \"kind\"; add \"kind: %s\", or another of: %s"
                          .formatted(PLAN, String.join(", ", KINDS.subList(1, KINDS.size())))));
    }
  }
}
