package io.fenceline.plans.document;

import io.fenceline.driver.Description;
import io.fenceline.driver.Layer;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A Device document: one power fence or dead-man switch under several plans.
 *
 * @param valid false if it has problems. They are reported once, and not for each plan that uses it
 * @param identity null if it is invalid, or when it depends on the node of the site that uses it
 */
public record DeviceDefinition(
    String name,
    SourcePosition at,
    boolean valid,
    Yaml.Mapping fields,
    boolean deadman,
    @Nullable String identity)
    implements Definition {
  /** The only keys of a target that refers to a Device. */
  static final List<String> REFERENCE_KEYS = List.of("name", "device", "level", "required");

  private static final List<String> OWN_KEYS =
      List.of(
          "role",
          "driver",
          "with",
          "layer",
          "run_on",
          "unfence_on",
          "timeout_seconds",
          "policy",
          "mode",
          "ports",
          "allow");

  /** No node can have this name. */
  private static final NodeName ANY_NODE = new NodeName("*");

  /** Reads a document that has been through its schema; nothing if it has no usable name. */
  static Optional<DeviceDefinition> read(
      YamlField document, TargetReader targets, DocumentProblems errors) {
    String name = document.get("name").text().orElse("");
    Optional<Target> target = Optional.empty();
    if (document.get("role").text().filter("shield"::equals).isPresent()) {
      document
          .get("role")
          .report(
              "a shield cannot be a Device, since lowering it for one plan would open the others; give each plan its own, from a ShieldPolicy");
    } else {
      Optional<TargetReader.DescribedTarget> found =
          targets.read(document, TargetReader.Scope.ofDevice(name, ANY_NODE));
      found.ifPresent(described -> check(described.target(), described.description(), document));
      target = found.map(TargetReader.DescribedTarget::target);
    }
    boolean sound = target.isPresent() && errors.list().isEmpty();
    return name.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new DeviceDefinition(
                name,
                document.get("name").at(),
                sound,
                document.mapping(),
                target.filter(Target::isDeadman).isPresent(),
                target
                    .map(found -> DeadmanTargets.hostDevice(found.device()))
                    .filter(identity -> sound && !identity.endsWith("@" + ANY_NODE))
                    .orElse(null)));
  }

  private static void check(Target target, Description description, YamlField document) {
    if (target.layer() == Layer.POWER) {
      DriverRules.checkAlone(target, description, document);
      return;
    }
    document
        .get(document.get("layer").isPresent() ? "layer" : "driver")
        .report(
            "only a fence of layer power or a dead-man switch can be a Device, since releasing any other fence for one plan would open the others; give each plan a target of its own or, if this does cut the host's power, say \"layer: power\"");
  }

  /** Reports each key of a referring target that only the Device may set. True if there is none. */
  static boolean checkReference(YamlField use) {
    List<String> foreign = OWN_KEYS.stream().filter(key -> use.get(key).isPresent()).toList();
    foreign.forEach(
        key ->
            use.get(key)
                .reportAtKey(
                    "a Device is the same in every plan, so a target that names one sets only name, level and required; remove \"%s\", or set it in the Device"
                        .formatted(key)));
    return foreign.isEmpty();
  }

  /** The referring target with this Device's fields filled in. */
  Yaml.Mapping mergedWith(Yaml.Mapping use) {
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>(fields.entries());
    entries.putAll(use.entries());
    return new Yaml.Mapping(use.at(), entries);
  }

  @Override
  public Id id() {
    return new Id(Kind.DEVICE, name);
  }
}
