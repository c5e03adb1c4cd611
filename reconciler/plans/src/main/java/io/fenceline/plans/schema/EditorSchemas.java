package io.fenceline.plans.schema;

import io.fenceline.driver.Driver;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The schemas that {@code fenceline schema} prints for editors, with the installed drivers' schemas
 * built in. Each is self-contained, so an editor can check a target's {@code with} from one file.
 */
public final class EditorSchemas {
  public static final String PLAN = "availability-plan";
  public static final String POLICY = "shield-policy";
  public static final String TEMPLATE = "plan-template";
  public static final String DEVICE = "device";

  /** The schemas of a repository's documents. */
  public static final List<String> DOCUMENTS = List.of(PLAN, TEMPLATE, DEVICE, POLICY);

  private static final String DEFS = "#/$defs/";
  private static final String SITE = "/properties/sites/additionalProperties";
  private static final String TARGET = "/properties/targets/items";
  private static final String SECRET = "fenceline.secret";

  /** The keywords that check each key by itself, and so also apply to incomplete settings. */
  private static final List<String> KEY_BY_KEY =
      List.of(
          "description",
          "type",
          "properties",
          "patternProperties",
          "additionalProperties",
          "propertyNames");

  private final DriverCatalog drivers;

  public EditorSchemas(DriverCatalog drivers) {
    this.drivers = drivers;
  }

  /** The text of every schema, by the name of its document or driver. */
  public Map<String, String> byName() {
    Map<String, String> schemas = new TreeMap<>();
    drivers.all().forEach(driver -> schemas.put(driver.name(), driver(driver).toPrettyString()));
    schemas.put(PLAN, plan().toPrettyString());
    schemas.put(TEMPLATE, template().toPrettyString());
    schemas.put(DEVICE, device().toPrettyString());
    schemas.put(POLICY, policy().toPrettyString());
    schemas.put("secret", bundled("secret").toPrettyString());
    return schemas;
  }

  private ObjectNode plan() {
    ObjectNode plan = bundled(PLAN);
    // The root's "then" is for a plan with a template, and its "else" for one without.
    checkInPart(plan, plan.withObject("/then" + SITE));
    ObjectNode site = plan.withObject("/else" + SITE);
    for (Driver driver : drivers.forTargets()) {
      ObjectNode rule = whenDriverIs(driver.name(), site.withObject(TARGET));
      // A policy may supply any of the settings.
      rule.putObject("if").putArray("required").add("policy");
      rule.withObject("/then/properties/with").put("$ref", DEFS + partialName(driver));
      requireWhole(plan, driver, rule.putObject("else"));
    }
    drivers
        .find(DriverCatalog.PROBE)
        .ifPresent(probe -> site.withObject("/properties/probe").put("$ref", DEFS + name(probe)));
    return plan;
  }

  private ObjectNode template() {
    ObjectNode template = bundled(TEMPLATE);
    checkInPart(template, template.withObject("/$defs/site"));
    return template;
  }

  /** Defines every driver in {@code root}, and makes {@code site} accept incomplete settings. */
  private void checkInPart(ObjectNode root, ObjectNode site) {
    drivers.all().forEach(driver -> definePartial(root, driver));
    listDrivers(root.withObject("/$defs/target"));
    ObjectNode route = root.withObject("/$defs/route");
    route.withObject("/properties/driver").remove("examples");
    drivers
        .forRoutes()
        .forEach(
            (name, driver) -> {
              route.withObject("/properties/driver").withArrayProperty("enum").add(name);
              whenDriverIs(name, route)
                  .withObject("/properties/with")
                  .put("$ref", DEFS + partialName(driver));
            });
    for (Driver driver : drivers.forTargets()) {
      whenDriverIs(driver.name(), site.withObject(TARGET))
          .withObject("/properties/with")
          .put("$ref", DEFS + partialName(driver));
    }
    drivers
        .find(DriverCatalog.PROBE)
        .ifPresent(
            probe -> site.withObject("/properties/probe").put("$ref", DEFS + partialName(probe)));
  }

  private ObjectNode device() {
    ObjectNode device = bundled(DEVICE);
    listDrivers(device);
    for (Driver driver : drivers.forTargets()) {
      define(device, driver);
      requireWhole(device, driver, whenDriverIs(driver.name(), device));
    }
    return device;
  }

  private static void requireWhole(ObjectNode root, Driver driver, ObjectNode rule) {
    rule.withObject("/properties/with").put("$ref", DEFS + name(driver));
    if (!root.path("$defs").path(name(driver)).path("required").isEmpty()) {
      rule.putArray("required").add("with");
    }
  }

  private void listDrivers(ObjectNode owner) {
    ObjectNode field = owner.withObject("/properties/driver");
    field.remove("examples");
    drivers.forTargets().forEach(driver -> field.withArrayProperty("enum").add(driver.name()));
  }

  private ObjectNode policy() {
    ObjectNode policy = bundled(POLICY);
    listDrivers(policy);
    for (Driver driver : drivers.forTargets()) {
      definePartial(policy, driver);
      whenDriverIs(driver.name(), policy)
          .withObject("/properties/with")
          .put("$ref", DEFS + partialName(driver));
    }
    return policy;
  }

  private static ObjectNode driver(Driver driver) {
    ObjectNode schema = parse(driver.schema());
    relink(schema, "#", schema);
    return schema;
  }

  /** The empty rule that applies when {@code owner} names the driver. */
  private static ObjectNode whenDriverIs(String driver, ObjectNode owner) {
    ArrayNode rules = owner.withArrayProperty("allOf");
    ObjectNode rule = rules.addObject();
    rule.withObject("/if/properties/driver").put("const", driver);
    rule.withObject("/if").putArray("required").add("driver");
    return rule.putObject("then");
  }

  /** Defines the driver's settings both whole and in part. */
  private static void definePartial(ObjectNode root, Driver driver) {
    ObjectNode partial = define(root, driver).deepCopy().retain(KEY_BY_KEY);
    // A plan's maps are merged with its template's at every depth.
    partial.path("properties").forEach(EditorSchemas::requireNothing);
    root.withObjectProperty("$defs").set(partialName(driver), partial);
  }

  private static void requireNothing(JsonNode schema) {
    if (schema instanceof ObjectNode object) {
      object.remove("required");
      object.path("properties").forEach(EditorSchemas::requireNothing);
    }
  }

  private static ObjectNode define(ObjectNode root, Driver driver) {
    ObjectNode schema = embeddable(parse(driver.schema()));
    relink(schema, DEFS + name(driver), root);
    root.withObjectProperty("$defs").set(name(driver), schema);
    return schema;
  }

  /** Rewrites the references of a schema that is to stand at {@code home} in {@code root}. */
  private static void relink(ObjectNode schema, String home, ObjectNode root) {
    for (ObjectNode link : links(schema)) {
      String target = link.path("$ref").asString();
      if (target.equals(SchemaValidator.SECRET)) {
        link.put("$ref", DEFS + SECRET);
        root.withObjectProperty("$defs").set(SECRET, embeddable(bundled("secret")));
      } else if (target.equals("#") || target.startsWith("#/")) {
        link.put("$ref", home + target.substring(1));
      }
    }
  }

  private static List<ObjectNode> links(JsonNode schema) {
    return schema.findParents("$ref").stream()
        .filter(parent -> parent.path("$ref").isString())
        .map(ObjectNode.class::cast)
        .toList();
  }

  /**
   * Removes {@code $id}: with it, references would resolve from this schema and not the file's
   * root.
   */
  private static ObjectNode embeddable(ObjectNode schema) {
    return schema.remove(List.of("$id", "$schema"));
  }

  private static String name(Driver driver) {
    return "driver." + driver.name();
  }

  private static String partialName(Driver driver) {
    return "partial." + driver.name();
  }

  private static ObjectNode bundled(String name) {
    return parse(SchemaValidator.bundled(name));
  }

  private static ObjectNode parse(String schema) {
    return (ObjectNode) JsonMapper.shared().readTree(schema);
  }
}
