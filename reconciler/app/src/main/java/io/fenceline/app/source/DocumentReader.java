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

/** Reads the documents of one file at a time. */
final class DocumentReader {
  private static final String PLAN = "AvailabilityPlan";
  static final String POLICY = "ShieldPolicy";

  private final Schemas schemas = new Schemas();
  private final DriverSettings drivers;
  private final Map<String, Policy> builtins = new HashMap<>();

  DocumentReader(DriverCatalog catalog) {
    this.drivers = new DriverSettings(catalog, schemas);
  }

  FileReading read(SourceFile file, Map<String, Policy> known) throws IOException {
    return new Pass(known).over(file, file.content().load());
  }

  private Optional<Policy> builtin(String name, Position at, Findings findings) {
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
    builtins.put(name, reading.policies().get(0));
    return Optional.of(reading.policies().get(0));
  }

  /** The reading of one file, as it grows. */
  private final class Pass {
    private final Map<String, Policy> known;
    private final List<PlanDraft> plans = new ArrayList<>();
    private final List<Policy> policies = new ArrayList<>();
    private final List<FileReading.Use> uses = new ArrayList<>();
    private final Set<Problem> problems = new LinkedHashSet<>();
    private final Set<Position> malformed = new HashSet<>();
    private boolean allIdentified = true;

    Pass(Map<String, Policy> known) {
      this.known = known;
    }

    FileReading over(SourceFile file, byte[] bytes) {
      boolean parsed = YamlParser.parse(file.path(), bytes, this::document, this::malformed);
      return new FileReading(
          file, parsed && allIdentified, plans, policies, uses, List.copyOf(problems));
    }

    private void malformed(Problem problem) {
      problems.add(problem);
      malformed.add(problem.at());
    }

    private boolean document(Yaml document) {
      Findings findings = new Findings();
      Field root = Field.root(document, findings);
      int before = plans.size() + policies.size();
      switch (root.get("kind").text().orElse("")) {
        case PLAN -> plan(document, findings).ifPresent(plans::add);
        case POLICY -> {
          schemas.checkPolicy(document, findings);
          Policy.read(root, drivers, findings).ifPresent(policies::add);
        }
        default -> unknownKind(document, root);
      }
      int after = plans.size() + policies.size();
      allIdentified &= after > before;
      // Where the parser has complained, the schema would only say it again.
      findings.problems().stream()
          .filter(problem -> !malformed.contains(problem.at()))
          .forEach(problems::add);
      return problems.size() <= Limits.PROBLEMS;
    }

    private Optional<PlanDraft> plan(Yaml document, Findings findings) {
      Field root = Field.root(document, findings);
      Unsupported.check(root);
      if (root.get("extends").isPresent()) {
        // What it lacks may be in its template, so any further complaint would be a guess.
        return Optional.empty();
      }
      schemas.checkPlan(document, findings);
      TargetReader.Policies lookup =
          (name, at) -> {
            if (name.startsWith(Policy.BUILTIN)) {
              return builtin(name, at, findings);
            }
            uses.add(new FileReading.Use(name, at, known.get(name)));
            return Optional.ofNullable(known.get(name));
          };
      return PlanDraft.read(root, new TargetReader(drivers, lookup, findings), findings);
    }
  }

  private static void unknownKind(Yaml document, Field root) {
    Field field = root.get("kind");
    String kind = field.text().orElse("");
    if (!(document instanceof Yaml.Mapping)) {
      root.report(
          "a document must be a map; start it with \"apiVersion: fenceline/v1\", and part documents with ---");
    } else if (Unsupported.KINDS.contains(kind)) {
      field.report(Unsupported.message("kind " + kind, "write its fields out in each plan"));
    } else if (field.isPresent()) {
      field.report(
          "unknown kind "
              + Problem.quote(kind)
              + "; "
              + Spelling.mend(kind, List.of(PLAN, POLICY)));
    } else {
      Spelling.nearest("kind", root.entries().keySet())
          .ifPresentOrElse(
              key ->
                  root.get(key)
                      .reportAtKey(
                          "unknown key " + Problem.quote(key) + "; did you mean \"kind\"?"),
              () ->
                  root.report(
                      "the document lacks \"kind\"; add \"kind: %s\" or \"kind: %s\""
                          .formatted(PLAN, POLICY)));
    }
  }
}
