package io.fenceline.plans.document;

import io.fenceline.driver.Driver;
import io.fenceline.driver.Perimeter;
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
 * @param valid false if it has problems. They are reported once, and not for each plan that uses it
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
            ports(document.get("ports")),
            allow(document.get("allow")).orElse(List.of()));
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

  /** Reads the {@code ports} of a policy, a shield or an allowance. */
  static List<Integer> ports(YamlField ports) {
    return ports.items().stream()
        .flatMap(port -> port.integer().stream())
        .map(Long::intValue)
        .distinct()
        .sorted()
        .toList();
  }

  /** The allowances, or nothing if any of them has a problem. */
  static Optional<List<Perimeter.Allowance>> allow(YamlField allow) {
    List<Perimeter.Allowance> read =
        allow.items().stream().flatMap(item -> allowance(item).stream()).toList();
    return allow.isValid() && read.size() == allow.items().size()
        ? Optional.of(read)
        : Optional.empty();
  }

  private static Optional<Perimeter.Allowance> allowance(YamlField item) {
    List<YamlField> sources = item.get("from").items();
    List<String> from =
        sources.stream()
            .flatMap(source -> IpNetwork.read(source).stream())
            .map(IpNetwork::cidr)
            .toList();
    if (!item.isValid() || from.size() < sources.size()) {
      return Optional.empty();
    }
    List<Integer> ports = ports(item.get("ports"));
    if (from.isEmpty() && ports.isEmpty()) {
      item.report("this allowance lets everything through the shield; give it from, ports or both");
      return Optional.empty();
    }
    return Optional.of(new Perimeter.Allowance(from, ports));
  }
}
