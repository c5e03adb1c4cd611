package io.fenceline.plans.document;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.DriverSettings;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.Yaml;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads one site's targets and probe, with policies resolved and defaults filled in. */
final class TargetReader {
  static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);
  private static final List<String> SHIELD_KEYS = List.of("policy", "mode", "ports", "allow");

  private final DriverSettings drivers;
  private final DefinitionLookup lookup;
  private final DocumentProblems errors;

  TargetReader(DriverSettings drivers, DefinitionLookup lookup, DocumentProblems errors) {
    this.drivers = drivers;
    this.lookup = lookup;
    this.errors = errors;
  }

  /**
   * The site or Device in which a target is written.
   *
   * @param identityPrefix makes the device's identity unique if the driver gives none
   * @param shared the Device that it comes from
   */
  record Scope(String identityPrefix, NodeName node, @Nullable String shared) {
    static Scope ofSite(String plan, SiteName site, NodeName node) {
      return new Scope(plan + "/" + site, node, null);
    }

    static Scope ofDevice(String device, NodeName node) {
      return new Scope("Device", node, device);
    }
  }

  /** A target, and what its driver says of it beyond what is stored. */
  record DescribedTarget(Target target, Description description) {}

  RouteReader routes() {
    return new RouteReader(drivers, errors);
  }

  /** The target, or nothing if it has a problem. */
  Optional<DescribedTarget> read(YamlField field, Scope scope) {
    YamlField device = field.get("device");
    if (device.isOmitted() || scope.shared() != null) {
      return readExpanded(field, scope);
    }
    boolean plain = DeviceDefinition.checkReference(field);
    return lookup
        .device(device)
        .filter(found -> plain && field.isValid())
        .flatMap(
            found ->
                readExpanded(
                    YamlField.root(found.mergedWith(field.mapping()), errors),
                    Scope.ofDevice(found.name(), scope.node())));
  }

  /** Checks a template's target, to which each plan may add. */
  void checkPartial(YamlField field) {
    if (field.get("device").isPresent()) {
      var unused = DeviceDefinition.checkReference(field);
    }
    var unusedDevice = lookup.device(field.get("device"));
    var unusedPolicy = lookup.policy(field.get("policy"));
    var unusedAllowances = PolicyDefinition.allow(field.get("allow"));
    drivers.named(field.get("driver")).ifPresent(driver -> checkPartial(driver, field, "with"));
  }

  void checkPartialProbe(YamlField site) {
    drivers.find(DriverCatalog.PROBE).ifPresent(driver -> checkPartial(driver, site, "probe"));
  }

  private void checkPartial(Driver driver, YamlField parent, String key) {
    if (parent.get(key).isPresent() && parent.get(key).isValid()) {
      drivers.checkPartial(driver, parent.get(key).mapping(), key, errors);
    }
  }

  private Optional<DescribedTarget> readExpanded(YamlField field, Scope scope) {
    if (!field.get("role").isValid() || !field.get("policy").isValid()) {
      return Optional.empty();
    }
    Target.Role role = field.get("role").choice(Target.Role.class).orElse(Target.Role.FENCE);
    if (!keysFitRole(field, role)) {
      return Optional.empty();
    }
    Optional<List<Perimeter.Allowance>> allow = PolicyDefinition.allow(field.get("allow"));
    PolicyDefinition policy = lookup.policy(field.get("policy")).orElse(null);
    if (field.get("policy").isPresent() && policy == null) {
      return Optional.empty();
    }
    Driver driver = driver(field, policy).orElse(null);
    if (driver == null || !field.get("with").isValid()) {
      return Optional.empty();
    }
    return drivers
        .describe(driver, with(field.get("with"), driver, policy), "with", errors)
        .filter(described -> driverFitsRole(field, role, driver, described.description()))
        .filter(described -> field.isValid() && allow.isPresent())
        .map(
            described ->
                target(
                    field,
                    role,
                    driver,
                    described,
                    scope,
                    role == Target.Role.SHIELD
                        ? shield(field, policy, allow.orElseThrow())
                        : null));
  }

  Optional<Target> probe(YamlField field, String plan, SiteName site) {
    if (!field.isPresent() || !field.isValid()) {
      return Optional.empty();
    }
    Optional<Driver> driver = drivers.find(DriverCatalog.PROBE);
    if (driver.isEmpty()) {
      field.reportAtKey("the probe driver is not installed; remove the probe");
      return Optional.empty();
    }
    return drivers
        .describe(driver.get(), field.mapping(), "probe", errors)
        .map(
            described ->
                new Target(
                    Target.PROBE,
                    Target.Role.PROBE,
                    DriverCatalog.PROBE,
                    described.settings(),
                    Layer.WORKLOAD,
                    defaultLevel(Layer.WORKLOAD),
                    false,
                    Place.LEADER,
                    Place.LEADER,
                    PROBE_TIMEOUT,
                    DriverCatalog.PROBE + ":" + plan + "/" + site,
                    described.description().abilities(),
                    described.description().credentialKeys(),
                    driver.get().settingKinds(),
                    null,
                    null,
                    null));
  }

  private static boolean keysFitRole(YamlField field, Target.Role role) {
    if (role == Target.Role.SHIELD) {
      if (field.get("level").isPresent()) {
        field
            .get("level")
            .reportAtKey("a shield does not count as a fence, so it has no level; remove it");
      }
      return true;
    }
    if (role == Target.Role.DEADMAN) {
      return DeadmanTargets.hasOnlyItsOwnFields(field);
    }
    List<String> misplaced =
        SHIELD_KEYS.stream().filter(key -> field.get(key).isPresent()).toList();
    if (!misplaced.isEmpty()) {
      field
          .get(misplaced.get(0))
          .reportAtKey(
              "only a shield has %s, and this target is a fence; add \"role: shield\", or remove that"
                  .formatted(String.join(" and ", misplaced)));
    }
    return misplaced.isEmpty();
  }

  private Optional<Driver> driver(YamlField target, @Nullable PolicyDefinition policy) {
    if (!target.get("driver").isOmitted()) {
      return drivers.named(target.get("driver"));
    }
    if (policy != null && policy.driver() != null) {
      return drivers.find(policy.driver());
    }
    target.report(
        "this target has no driver; add \"driver\", \"device\" or, on a shield, a policy that names one");
    return Optional.empty();
  }

  /**
   * The target's settings on top of its policy's. The policy's are ignored if the target names
   * another driver.
   */
  private static Yaml.Mapping with(
      YamlField own, Driver driver, @Nullable PolicyDefinition policy) {
    Map<String, Yaml.Entry> merged = new LinkedHashMap<>();
    if (policy != null && (policy.driver() == null || driver.name().equals(policy.driver()))) {
      merged.putAll(policy.with().entries());
    }
    merged.putAll(own.mapping().entries());
    return new Yaml.Mapping(own.keyAt(), merged);
  }

  private static boolean driverFitsRole(
      YamlField target, Target.Role role, Driver driver, Description description) {
    if (role == Target.Role.DEADMAN) {
      return DeadmanTargets.isUsable(target, driver, description);
    }
    if (description.expiry() != null) {
      target
          .get("with")
          .reportAtKey(
              "these settings describe a dead-man switch; add \"role: deadman\", or remove expires_seconds");
      return false;
    }
    boolean can = description.abilities().contains(Ability.FENCE);
    if (!can) {
      target.report(
          "with these settings the %s driver cannot fence; change them, or use another driver"
              .formatted(driver.name()));
    }
    return can;
  }

  private static Shield shield(
      YamlField field, @Nullable PolicyDefinition policy, List<Perimeter.Allowance> allow) {
    Shield base = policy == null ? PolicyDefinition.DEFAULTS : policy.shield();
    return new Shield(
        field.get("mode").choice(Shield.Mode.class).orElse(base.mode()),
        field.get("policy").text().orElse(null),
        field.get("ports").isPresent() ? PolicyDefinition.ports(field.get("ports")) : base.ports(),
        field.get("allow").isPresent() ? allow : base.allow());
  }

  private static DescribedTarget target(
      YamlField field,
      Target.Role role,
      Driver driver,
      DriverSettings.Described described,
      Scope scope,
      @Nullable Shield shield) {
    Description description = described.description();
    Expiry expiry = description.expiry();
    Layer layer = field.get("layer").choice(Layer.class).orElse(defaultLayer(role, description));
    Place runOn =
        field
            .get("run_on")
            .choice(Place.class)
            .orElse(expiry == null ? description.place() : Place.SITE);
    String name = field.get("name").text().orElseThrow();
    String identity =
        description.identity().isEmpty()
            ? scope.identityPrefix() + "/" + Objects.requireNonNullElse(scope.shared(), name)
            : description.identity();
    String device = driver.name() + ":" + identity;
    if (description.local()) {
      device += "@" + (runOn == Place.SITE ? scope.node().value() : "leader");
    }
    Target target =
        new Target(
            new TargetName(name),
            role,
            driver.name(),
            described.settings(),
            layer,
            field.get("level").integer().map(Long::intValue).orElse(defaultLevel(layer)),
            field.get("required").flag().orElse(true),
            runOn,
            unfenceOn(field.get("unfence_on"), description, runOn),
            field.get("timeout_seconds").seconds().orElse(defaultTimeout(expiry)),
            expiry == null ? device : DeadmanTargets.deadmanIn(device),
            description.abilities(),
            description.credentialKeys(),
            driver.settingKinds(),
            shield,
            expiry,
            scope.shared());
    return new DescribedTarget(target, description);
  }

  private static Place unfenceOn(YamlField field, Description description, Place runOn) {
    Optional<Place> given = field.choice(Place.class);
    if (!description.unfencesAtSite()) {
      return given.orElse(runOn);
    }
    if (given.equals(Optional.of(Place.LEADER))) {
      field.report("only the fenced host can release this fence; remove unfence_on");
    }
    return Place.SITE;
  }

  private static Layer defaultLayer(Target.Role role, Description description) {
    return switch (role) {
      case SHIELD, ROUTE -> Layer.NETWORK;
      case DEADMAN -> Layer.POWER;
      case FENCE, PROBE -> description.layer();
    };
  }

  private static Duration defaultTimeout(@Nullable Expiry expiry) {
    return expiry == null
        ? DEFAULT_TIMEOUT
        : Collections.min(
            List.of(DEFAULT_TIMEOUT, Duration.ofMillis(expiry.after().toMillis() / 2)));
  }

  private static int defaultLevel(Layer layer) {
    return switch (layer) {
      case WORKLOAD -> 1;
      case NETWORK, STORAGE -> 2;
      case POWER -> 3;
    };
  }
}
