package io.fenceline.plans.document;

import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

/**
 * Writes effective plans as documents that need no policy or template and read back to the same
 * plans.
 */
public final class PlanRenderer {
  private PlanRenderer() {}

  public static String yaml(List<Plan> plans) {
    return yaml(plans, Map.of());
  }

  /** One YAML document for each Device and plan. All text is quoted, so no tool can misread it. */
  public static String yaml(List<Plan> plans, Map<PlanName, TemplateSource> lineages) {
    YAMLMapper mapper =
        YAMLMapper.builder()
            .disable(YAMLWriteFeature.SPLIT_LINES)
            .enable(YAMLWriteFeature.INDENT_ARRAYS_WITH_INDICATOR)
            .build();
    StringBuilder text = new StringBuilder();
    devices(plans).forEach(device -> text.append(mapper.writeValueAsString(device)));
    for (Plan plan : plans) {
      TemplateSource source = lineages.get(plan.name());
      int afterMarker = text.length() + "---\n".length();
      text.append(mapper.writeValueAsString(document(plan)));
      if (source != null) {
        text.insert(afterMarker, "# from the template " + source.template() + "\n");
      }
    }
    return text.toString();
  }

  /** The Devices that the plans use, in name order. */
  public static List<ObjectNode> devices(List<Plan> plans) {
    Map<String, ObjectNode> devices = new TreeMap<>();
    plans.stream()
        .flatMap(plan -> plan.sites().values().stream())
        .flatMap(site -> site.targets().stream())
        .filter(Target::isShared)
        .forEach(target -> devices.computeIfAbsent(target.shared(), name -> device(name, target)));
    return List.copyOf(devices.values());
  }

  private static ObjectNode device(String name, Target use) {
    ObjectNode fields = JsonNodeFactory.instance.objectNode();
    target(use, fields);
    return fields
        .objectNode()
        .put("apiVersion", "fenceline/v1")
        .put("kind", Definition.Kind.DEVICE.yamlName())
        .put("name", name)
        .setAll(fields.remove(DeviceDefinition.REFERENCE_KEYS));
  }

  /** The plan as a document, which leaves each Device's fields to {@link #devices}. */
  public static ObjectNode document(Plan plan) {
    ObjectNode document = expanded(plan);
    for (JsonNode site : document.path("sites")) {
      for (JsonNode target : site.path("targets")) {
        if (target.has("device")) {
          ((ObjectNode) target).retain(DeviceDefinition.REFERENCE_KEYS);
        }
      }
    }
    return document;
  }

  /** The same with each Device's fields written into the targets that name it. */
  public static ObjectNode expanded(Plan plan) {
    ObjectNode document =
        JsonNodeFactory.instance
            .objectNode()
            .put("apiVersion", "fenceline/v1")
            .put("kind", "AvailabilityPlan")
            .put("name", plan.name().value())
            .put("description", plan.description());
    document.set("labels", tree(plan.labels()));
    document
        .put("initial_owner", plan.initialOwner().value())
        .put("enforcement", word(plan.enforcement()))
        .put("shared_storage", plan.sharedStorage())
        .put("retired", plan.retired());
    if (!plan.dependsOn().isEmpty()) {
      document.set("depends_on", tree(plan.dependsOn().stream().map(PlanName::value).toList()));
    }
    ObjectNode sites = document.putObject("sites");
    plan.sites().forEach((name, site) -> site(site, sites.putObject(name.value())));
    document
        .putObject("fencing")
        .put("recheck_seconds", seconds(plan.fencing().recheck()))
        .put("retry_seconds", seconds(plan.fencing().retry()))
        .put("backoff_seconds", seconds(plan.fencing().backoff()))
        .put("on_drift", word(plan.fencing().onDrift()))
        .putObject("self_fence")
        .put("enabled", plan.fencing().selfFence().enabled())
        .put("after_seconds", seconds(plan.fencing().selfFence().after()))
        .put("backs_failover", plan.fencing().selfFence().backsFailover());
    document
        .putObject("failover")
        .put("automatic", plan.failover().automatic())
        .put("detect_seconds", seconds(plan.failover().detect()))
        .put("cooldown_seconds", seconds(plan.failover().cooldown()))
        .put("max_lag_bytes", plan.failover().maxLagBytes())
        .put("max_loss_seconds", seconds(plan.failover().maxLoss()));
    replication(plan.replication(), document.putObject("replication"));
    plan.routes().forEach(route -> route(route, document.withArrayProperty("routes").addObject()));
    DrillRules.render(plan, document);
    Move move = plan.move();
    if (move != null) {
      document
          .putObject("move")
          .put("to", move.to().value())
          .put("from_generation", move.fromGeneration().value())
          .put("attempt", move.attempt());
    }
    return document;
  }

  /** The plan's size in bytes as compact JSON. */
  static int sizeInBytes(Plan plan) {
    return JsonMapper.shared().writeValueAsBytes(expanded(plan)).length;
  }

  private static void replication(ReplicationPolicy policy, ObjectNode into) {
    String mode = word(policy.mode());
    into.put("mode", mode)
        .put("standbys", policy.standbys())
        .put("degrade_after_seconds", seconds(policy.degradeAfter()))
        .remove(ReplicationRules.settingsUnusedBy(mode));
  }

  private static void route(ClientRoute route, ObjectNode into) {
    into.put("name", route.name().value()).put("driver", route.driver());
    Optional.ofNullable(route.node()).ifPresent(node -> into.put("node", node.value()));
    into.set("with", tree(route.target().settings().values()));
    into.put("timeout_seconds", seconds(route.target().timeout()))
        .put("hold_seconds", seconds(route.holdLimit()));
  }

  private static void site(Site site, ObjectNode into) {
    into.put("node", site.node().value()).put("lease_gated", site.leaseGated());
    into.put("zone", site.zone()).put("priority", site.priority());
    Optional.ofNullable(site.endpoint()).ifPresent(at -> into.put("endpoint", at.toString()));
    into.set("networks", tree(site.networks()));
    into.set("replicas", tree(site.replicas()));
    Target probe = site.probe();
    if (probe != null) {
      into.set("probe", tree(probe.settings().values()));
    }
    ArrayNode targets = into.putArray("targets");
    site.targets().forEach(target -> target(target, targets.addObject()));
  }

  private static void target(Target target, ObjectNode into) {
    into.put("name", target.name().value());
    if (target.isShared()) {
      into.put("device", target.shared());
    }
    into.put("role", word(target.role())).put("driver", target.driver());
    into.set("with", tree(target.settings().values()));
    if (target.isDeadman()) {
      into.put("run_on", word(target.runOn())).put("timeout_seconds", seconds(target.timeout()));
      return;
    }
    into.put("layer", word(target.layer()));
    Shield shield = target.shield();
    if (shield == null) {
      into.put("level", target.level());
    } else {
      into.put("mode", word(shield.mode()));
      into.set("ports", tree(shield.ports()));
      into.set("allow", tree(shield.allow()));
    }
    into.put("required", target.required())
        .put("run_on", word(target.runOn()))
        .put("unfence_on", word(target.unfenceOn()))
        .put("timeout_seconds", seconds(target.timeout()));
  }

  private static JsonNode tree(Object value) {
    return JsonMapper.shared().valueToTree(value);
  }

  private static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  public static BigDecimal seconds(Duration duration) {
    BigDecimal seconds = BigDecimal.valueOf(duration.toMillis(), 3).stripTrailingZeros();
    return seconds.setScale(Math.max(0, seconds.scale()));
  }
}
