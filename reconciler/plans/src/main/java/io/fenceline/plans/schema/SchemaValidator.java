package io.fenceline.plans.schema;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.fenceline.driver.Driver;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.yaml.Yaml;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Checks documents against the bundled JSON Schemas, and a target's settings against its driver's.
 * No schema is ever fetched over the network.
 */
public final class SchemaValidator {
  static final String SECRET = "urn:fenceline:secret";
  private static final String PLAN_SCHEMA_REF = EditorSchemas.PLAN + ".schema.json#";
  static final String DIALECT = SpecificationVersion.DRAFT_2020_12.getDialectId();

  private final SchemaRegistry registry =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          builder ->
              builder
                  .schemaLoader(loader -> loader.fetchRemoteResources(false))
                  .schemas(Map.of(SECRET, bundled("secret"))));
  private final Map<String, Schema> compiled = new HashMap<>();

  /**
   * Checks a driver's settings.
   *
   * @param label the key that holds them, for error messages
   * @param complete false in a policy or template, where the plan may supply the missing settings
   */
  void checkSettings(
      Driver driver, Yaml settings, String label, boolean complete, DocumentProblems errors) {
    Schema schema = schema("driver:" + driver.name(), driver::schema);
    List<SchemaViolation> violations =
        violations(schema, settings, label).stream()
            .filter(violation -> complete || !violation.isAboutAbsence())
            .toList();
    new ViolationReporter(errors).report(violations);
  }

  /**
   * The first way in which a driver's schema breaks JSON Schema. One that cannot compile throws.
   */
  Optional<String> firstSchemaError(JsonNode schema) {
    Optional<String> flaw =
        registry.getSchema(SchemaLocation.of(DIALECT)).validate(schema).stream()
            .findFirst()
            .map(String::valueOf);
    if (flaw.isEmpty()) {
      Schema usable = schema("candidate", schema::toString);
      usable.initializeValidators();
      // A cycle of $refs is detected only when something is validated.
      var unused = usable.validate(JsonMapper.shared().createObjectNode());
    }
    return flaw;
  }

  /** Checks a document against the bundled schema of this name. */
  public void check(String name, Yaml document, DocumentProblems errors) {
    new ViolationReporter(errors)
        .report(violations(schema(name, () -> bundled(name)), document, "the document"));
  }

  private Schema schema(String name, Supplier<String> text) {
    return compiled.computeIfAbsent(
        name,
        unused ->
            registry.getSchema(
                SchemaLocation.of("urn:fenceline:" + name),
                JsonMapper.shared().readTree(text.get())));
  }

  private static List<SchemaViolation> violations(Schema schema, Yaml value, String label) {
    return schema.validate(json(value)).stream()
        .limit(RepositoryLimits.MAX_PROBLEMS + 1L)
        .map(error -> SchemaViolation.of(error, schema.getSchemaNode(), value, label))
        .toList();
  }

  private static JsonNode json(Yaml value) {
    return JsonMapper.shared().valueToTree(value.plain());
  }

  /** A bundled schema, with its references to the plan's schema replaced by what they refer to. */
  static String bundled(String name) {
    ObjectNode schema = parse(name);
    for (JsonNode link : schema.findParents("$ref")) {
      String target = link.path("$ref").asString();
      if (target.startsWith(PLAN_SCHEMA_REF)) {
        ObjectNode plan = parse(EditorSchemas.PLAN);
        ObjectNode borrower = (ObjectNode) link;
        borrower.remove("$ref");
        plan.at(target.substring(PLAN_SCHEMA_REF.length())).forEachEntry(borrower::putIfAbsent);
        schema.set("$defs", plan.get("$defs"));
      }
    }
    return schema.toString();
  }

  private static ObjectNode parse(String name) {
    return (ObjectNode)
        JsonMapper.shared()
            .readTree(BundledFiles.read("schema/" + name + ".schema.json").orElseThrow());
  }
}
