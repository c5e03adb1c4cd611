package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Yaml;
import io.fenceline.core.plan.Shield;
import io.fenceline.driver.Driver;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A ShieldPolicy document.
 *
 * @param sound false when it has problems of its own, which its users then do not repeat
 */
record Policy(
    String name,
    Position at,
    boolean sound,
    @Nullable String driver,
    Yaml.Mapping with,
    Shield shield)
    implements Definition {
  static final String BUILTIN = "builtin/";

  /** What a shield with no policy starts from. */
  static final Shield DEFAULTS = new Shield(Shield.Mode.UNPROVEN, null, List.of(), List.of());

  /** Reads a document that has been through its schema; nothing if it has no usable name. */
  static Optional<Policy> read(Field document, DriverSettings drivers, Findings findings) {
    Optional<Driver> driver = drivers.named(document.get("driver"));
    Field with = document.get("with");
    if (driver.isPresent() && with.isSound()) {
      drivers.checkPartial(driver.get(), with.mapping(), "with", findings);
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
                new Policy(
                    name,
                    document.get("name").at(),
                    findings.problems().isEmpty(),
                    driver.map(Driver::name).orElse(null),
                    with.mapping(),
                    shield));
  }

  @Override
  public Id id() {
    return new Id(Kind.POLICY, name);
  }
}
