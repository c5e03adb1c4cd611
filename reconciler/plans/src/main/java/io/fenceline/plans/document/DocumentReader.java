package io.fenceline.plans.document;

import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.schema.BundledFiles;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.DriverSettings;
import io.fenceline.plans.schema.EditorSchemas;
import io.fenceline.plans.schema.SchemaValidator;
import io.fenceline.plans.schema.Spelling;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import io.fenceline.plans.yaml.YamlParser;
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

/**
 * Turns the YAML documents of one file into plans and definitions, and reports what is wrong within
 * each document. The plan reader calls it for each file, and then checks across files.
 */
public final class DocumentReader {
  private static final String PLAN = "AvailabilityPlan";
  private static final List<String> KINDS =
      Stream.concat(
              Stream.of(PLAN), Stream.of(Definition.Kind.values()).map(Definition.Kind::yamlName))
          .toList();

  private final SchemaValidator schemas = new SchemaValidator();
  private final DriverSettings drivers;
  private final TemplateMerger templates;
  private final Map<String, Definition> builtins = new HashMap<>();

  public DocumentReader(DriverCatalog catalog) {
    this.drivers = new DriverSettings(catalog, schemas);
    this.templates = new TemplateMerger(drivers.probeForms());
  }

  public ParsedFile read(SourceFile file, Map<Definition.Id, Definition> known) throws IOException {
    return new FileParser(known).read(file, file.content().load());
  }

  private Optional<Definition> builtin(String name, SourcePosition at, DocumentProblems errors) {
    if (builtins.containsKey(name)) {
      return Optional.of(builtins.get(name));
    }
    byte[] bytes =
        BundledFiles.read(
                "policies/" + name.substring(PolicyDefinition.BUILTIN_PREFIX.length()) + ".yaml")
            .orElse(null);
    if (bytes == null) {
      errors.report(
          at,
          "there is no policy \"%s\"; use one from Fenceline's policies/ folder, or write your own"
              .formatted(name));
      return Optional.empty();
    }
    ParsedFile reading =
        new FileParser(Map.of()).read(new SourceFile(name, bytes.length, null, () -> bytes), bytes);
    if (!reading.problems().isEmpty()) {
      errors.report(at, name + " cannot be used here: " + reading.problems().get(0).message());
      return Optional.empty();
    }
    builtins.put(name, reading.definitions().get(0));
    return Optional.of(reading.definitions().get(0));
  }

  /** Collects the results for one file. */
  private final class FileParser {
    private final Map<Definition.Id, Definition> known;
    private final List<ParsedPlan> plans = new ArrayList<>();
    private final List<Definition> definitions = new ArrayList<>();
    private final List<ParsedFile.Reference> uses = new ArrayList<>();
    private final Set<SourceProblem> problems = new LinkedHashSet<>();
    private final Set<SourcePosition> malformed = new HashSet<>();
    private boolean allIdentified = true;

    FileParser(Map<Definition.Id, Definition> known) {
      this.known = known;
    }

    ParsedFile read(SourceFile file, byte[] bytes) {
      boolean parsed = YamlParser.parse(file.path(), bytes, this::document, this::malformed);
      return new ParsedFile(
          file, parsed && allIdentified, plans, definitions, uses, List.copyOf(problems));
    }

    private void malformed(SourceProblem problem) {
      problems.add(problem);
      malformed.add(problem.at());
    }

    private boolean document(Yaml document) {
      DocumentProblems errors = new DocumentProblems();
      YamlField root = YamlField.root(document, errors);
      int before = plans.size() + definitions.size();
      String kind = root.get("kind").text().orElse("");
      if (kind.equals(PLAN)) {
        plan(root, errors).ifPresent(plans::add);
      } else {
        Definition.Kind.of(kind)
            .ifPresentOrElse(
                found -> definition(found, root, errors).ifPresent(definitions::add),
                () -> unknownKind(document, root));
      }
      allIdentified &= plans.size() + definitions.size() > before;
      // Where the YAML parser has reported a problem, the schema's would repeat it.
      errors.list().stream()
          .filter(problem -> !malformed.contains(problem.at()))
          .forEach(problems::add);
      return problems.size() <= RepositoryLimits.MAX_PROBLEMS;
    }

    private Optional<? extends Definition> definition(
        Definition.Kind kind, YamlField root, DocumentProblems errors) {
      return switch (kind) {
        case POLICY -> {
          schemas.check(EditorSchemas.POLICY, root.mapping(), errors);
          yield PolicyDefinition.read(root, drivers, errors);
        }
        case DEVICE -> {
          schemas.check(EditorSchemas.DEVICE, root.mapping(), errors);
          yield DeviceDefinition.read(root, targets(errors), errors);
        }
        case TEMPLATE -> TemplateDefinition.read(root, schemas, targets(errors), errors);
      };
    }

    private Optional<ParsedPlan> plan(YamlField written, DocumentProblems errors) {
      if (!written.get("extends").isPresent()) {
        return expandedPlan(written.mapping(), null, errors);
      }
      TemplateDefinition template = lookup(errors).template(written.get("extends")).orElse(null);
      if (template == null) {
        // The template is unavailable and may supply any field, so only the fields written here are
        // checked.
        schemas.check(EditorSchemas.PLAN, written.mapping(), errors);
        if (!written.get("extends").isValid()) {
          uses.removeIf(reference -> reference.at().equals(written.get("extends").at()));
        }
        return ParsedPlan.nameOnly(written);
      }
      Optional<ParsedPlan> draft =
          expandedPlan(templates.of(template, written.mapping()), template, errors);
      // Problems inside the template are kept in the ParsedPlan, so that they are listed once for
      // all the plans that extend it.
      errors.list().removeIf(problem -> template.contains(problem.at()));
      return draft;
    }

    private Optional<ParsedPlan> expandedPlan(
        Yaml plan, @Nullable TemplateDefinition template, DocumentProblems errors) {
      schemas.check(EditorSchemas.PLAN, plan, errors);
      YamlField root = YamlField.root(plan, errors);
      if (template == null && !root.get("extends").isValid()) {
        // If "extends" is misspelt, the missing fields are probably in the template. Do not report
        // them.
        errors.keepOnlyUnknownKeys();
        return ParsedPlan.nameOnly(root);
      }
      return ParsedPlan.read(root, template, targets(errors), errors);
    }

    private TargetReader targets(DocumentProblems errors) {
      return new TargetReader(drivers, lookup(errors), errors);
    }

    private DefinitionLookup lookup(DocumentProblems errors) {
      return (id, at) -> {
        if (id.kind() == Definition.Kind.POLICY
            && id.name().startsWith(PolicyDefinition.BUILTIN_PREFIX)) {
          return builtin(id.name(), at, errors);
        }
        uses.add(new ParsedFile.Reference(id, at, known.get(id)));
        return Optional.ofNullable(known.get(id));
      };
    }
  }

  private static void unknownKind(Yaml document, YamlField root) {
    YamlField field = root.get("kind");
    String kind = field.text().orElse("");
    if (!(document instanceof Yaml.Mapping)) {
      root.report(
          "a document must be a map; start it with \"apiVersion: fenceline/v1\", and separate documents with ---");
    } else if (field.isPresent()) {
      field.report(
          "unknown kind " + SourceProblem.quote(kind) + "; " + Spelling.suggest(kind, KINDS));
    } else {
      Spelling.nearest("kind", root.entries().keySet())
          .ifPresentOrElse(
              key ->
                  root.get(key)
                      .reportAtKey(
                          "unknown key " + SourceProblem.quote(key) + "; did you mean \"kind\"?"),
              () ->
                  root.report(
                      "the document lacks \"kind\"; add \"kind: %s\", or another of: %s"
                          .formatted(PLAN, String.join(", ", KINDS.subList(1, KINDS.size())))));
    }
  }
}
