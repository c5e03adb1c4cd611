package io.fenceline.plans.document;

import io.fenceline.driver.Perimeter;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Optional;

/** Reads the fields that a policy and a shield target have in common. */
final class ShieldFields {
  private ShieldFields() {}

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
