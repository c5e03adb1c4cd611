package io.fenceline.drivers.kubernetes;

import inet.ipaddr.IPAddress;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Perimeter;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.IpNetworks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A perimeter in the terms of NetworkPolicy, which can only allow. */
final class IngressRules {
  private static final int LAST_PORT = 65_535;

  /** A run of TCP ports from which the same networks are turned away. */
  private record PortRange(int first, int last, List<IPAddress> rejected) {}

  private final Perimeter perimeter;
  private final List<PortRange> ranges = new ArrayList<>();

  IngressRules(Perimeter perimeter) {
    this.perimeter = perimeter;
    Set<Integer> named = new TreeSet<>(perimeter.ports());
    if (named.isEmpty()) {
      perimeter.allow().forEach(allowance -> named.addAll(allowance.ports()));
    }
    int next = 1;
    for (int port : named) {
      addRange(next, port - 1);
      addRange(port, port);
      next = port + 1;
    }
    addRange(next, LAST_PORT);
    if (ranges.stream().allMatch(range -> range.rejected().isEmpty())) {
      throw new DeviceException("no network is left to reject, so this shield would block nothing");
    }
  }

  /** Rules that allow everything else, in the form in which the API server gives them back. */
  ArrayNode allowingTheRest() {
    ArrayNode rules = JsonMapper.shared().createArrayNode();
    Map<List<IPAddress>, ObjectNode> byRejected = new HashMap<>();
    for (PortRange range : ranges) {
      ObjectNode port =
          byRejected
              .computeIfAbsent(range.rejected(), rejected -> from(rules.addObject(), rejected))
              .withArray("ports")
              .addObject();
      port.put("protocol", "TCP").put("port", range.first());
      if (range.last() > range.first()) {
        port.put("endPort", range.last());
      }
    }
    ArrayNode others = rules.addObject().withArray("ports");
    List.of("UDP", "SCTP").forEach(protocol -> others.addObject().put("protocol", protocol));
    return rules;
  }

  /** Whether another policy's rule lets in something that the shield is to reject. */
  boolean isDefeatedBy(JsonNode rule) {
    return ranges.stream()
        .anyMatch(
            range ->
                !range.rejected().isEmpty()
                    && coversPort(rule, range)
                    && admits(rule, range.rejected()));
  }

  private void addRange(int first, int last) {
    if (first <= last) {
      boolean guarded = perimeter.ports().isEmpty() || perimeter.ports().contains(first);
      ranges.add(
          new PortRange(first, last, guarded ? IpNetworks.rejected(perimeter, first) : List.of()));
    }
  }

  private static ObjectNode from(ObjectNode rule, List<IPAddress> rejected) {
    if (rejected.isEmpty()) {
      return rule;
    }
    ArrayNode from = rule.withArray("from");
    // Some network plugins match no pod by its address.
    from.addObject().putObject("namespaceSelector");
    for (String everything : List.of("0.0.0.0/0", "::/0")) {
      List<String> except =
          rejected.stream()
              .filter(IpNetworks.parse(everything)::contains)
              .map(IPAddress::toCanonicalString)
              .toList();
      if (!except.contains(everything)) {
        ObjectNode block = from.addObject().putObject("ipBlock").put("cidr", everything);
        except.forEach(network -> block.withArray("except").add(network));
      }
    }
    return rule;
  }

  /** A port that is named, not numbered, may be any. */
  private static boolean coversPort(JsonNode rule, PortRange range) {
    return rule.path("ports").isEmpty()
        || rule.path("ports")
            .valueStream()
            .filter(port -> port.path("protocol").asString("TCP").equals("TCP"))
            .anyMatch(
                port ->
                    !port.path("port").isInt()
                        || (port.path("port").intValue() <= range.last()
                            && port.path("endPort").asInt(port.path("port").intValue())
                                >= range.first()));
  }

  private static boolean admits(JsonNode rule, List<IPAddress> rejected) {
    return rule.path("from").isEmpty()
        || rule.path("from")
            .valueStream()
            .filter(peer -> peer.has("ipBlock"))
            .flatMap(peer -> admitted(peer.path("ipBlock")).stream())
            .anyMatch(
                block -> rejected.stream().anyMatch(network -> IpNetworks.overlap(block, network)));
  }

  private static List<IPAddress> admitted(JsonNode block) {
    return IpNetworks.without(
        List.of(IpNetworks.parse(DeviceJson.text(block.path("cidr")))),
        block.path("except").valueStream().map(DeviceJson::text).map(IpNetworks::parse).toList());
  }
}
