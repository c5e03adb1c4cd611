package io.fenceline.app.source;

import io.fenceline.driver.Perimeter;
import java.util.List;
import java.util.Optional;

/** Reads the fields that a policy and a shield target have in common. */
final class ShieldFields {
  private ShieldFields() {}

  static List<Integer> ports(Field ports) {
    return ports.items().stream()
        .flatMap(port -> port.whole().stream())
        .map(Long::intValue)
        .distinct()
        .sorted()
        .toList();
  }

  /** The allowances, or nothing if any of them has a problem. */
  static Optional<List<Perimeter.Allowance>> allow(Field allow) {
    List<Perimeter.Allowance> read =
        allow.items().stream().flatMap(item -> allowance(item).stream()).toList();
    return allow.isSound() && read.size() == allow.items().size()
        ? Optional.of(read)
        : Optional.empty();
  }

  private static Optional<Perimeter.Allowance> allowance(Field item) {
    List<Field> sources = item.get("from").items();
    List<String> from =
        sources.stream()
            .flatMap(source -> Network.read(source).stream())
            .map(Network::cidr)
            .toList();
    if (!item.isSound() || from.size() < sources.size()) {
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
