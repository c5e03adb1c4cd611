package io.fenceline.plans.document;

import io.fenceline.driver.Driver;
import io.fenceline.model.plan.Shield;
import io.fenceline.plans.schema.DocumentProblems;
import io.fenceline.plans.schema.DriverSettings;
import io.fenceline.plans.schema.YamlField;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.Yaml;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A ShieldPolicy document.
 *
 * @param valid false when it has problems of its own, which its users then do not repeat
 */
public record PolicyDefinition(
    String name,
    SourcePosition at,
    boolean valid,
    @Nullable String driver,
    Yaml.Mapping with,
    Shield shield)
    implements Definition {
  public static final String BUILTIN_PREFIX = "builtin/";

  /** What a shield with no policy starts from. */
  static final Shield DEFAULTS = new Shield(Shield.Mode.UNPROVEN, null, List.of(), List.of());

  /** Reads a document that has been through its schema; nothing if it has no usable name. */
  static Optional<PolicyDefinition> read(
      YamlField document, DriverSettings drivers, DocumentProblems errors) {
    Optional<Driver> driver = drivers.named(document.get("driver"));
    YamlField with = document.get("with");
    if (driver.isPresent() && with.isValid()) {
      drivers.checkPartial(driver.get(), with.mapping(), "with", errors);
    }
    Shield shield =
        new Shield(
            document.get("mode").choice(Shield.Mode.class).orElse(DEFAULTS.mode()),
            null,
            ShieldFields.ports(document.get("ports")),
            ShieldFields.allow(document.get("allow")).orElse(List.of()));
    return document
        .get("name")
        .text()
        .map(
            name ->
                new PolicyDefinition(
                    name,
                    document.get("name").at(),
                    errors.list().isEmpty(),
                    driver.map(Driver::name).orElse(null),
                    with.mapping(),
                    shield));
  }

  @Override
  public Id id() {
    return new Id(Kind.POLICY, name);
  }
}
