package io.fenceline.drivers.nftables;

import static java.util.Collections.singletonMap;

import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.IpAddresses;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns a shield's perimeter into nftables rules. Only TCP is matched, so IPMI and neighbour
 * discovery pass. Blocked packets get a reset, because a dropped write would be resent once the
 * shield came down. Connections that are already open are blocked too.
 */
final class NftShieldRules {

  /**
   * This and the other parts of a rule are in exactly the form in which nft lists them, so that a
   * check can compare the two.
   */
  private static final Object RESET = Map.of("reject", Map.of("type", "tcp reset"));

  private static final Object RETURN = singletonMap("return", null);
  private static final Object IS_REPLY = match("==", conntrack("direction"), "reply");
  private static final Object IS_NEW = match("in", conntrack("state"), "new");
  private static final Object HAS_ACK = match("in", payload("tcp", "flags"), "ack");

  /**
   * Runs before the usual filter chains. One of those might drop the packet, and the client would
   * then resend its write later.
   */
  private static final int PRIORITY = -10;

  /** Which fields of a packet name the other site, the guarded address and the guarded port. */
  private enum Direction {
    INBOUND("inbound", "saddr", "daddr", "dport"),
    OUTBOUND("outbound", "daddr", "saddr", "sport");

    private final String chain;
    private final String remote;
    private final String local;
    private final String port;

    Direction(String chain, String remote, String local, String port) {
      this.chain = chain;
      this.remote = remote;
      this.local = local;
      this.port = port;
    }
  }

  private final Perimeter perimeter;
  private final String hook;
  private final List<String> destinations;
  private final Map<String, NftTable.Chain> chains = new TreeMap<>();

  NftShieldRules(Settings settings, Perimeter perimeter) {
    this.perimeter = perimeter;
    this.hook = settings.optionalText("hook").orElse("input");
    this.destinations = settings.texts("destinations");
    guardInbound();
    if (perimeter.ports().isEmpty()) {
      guardOutbound();
    }
  }

  NftTable content() {
    return new NftTable(chains);
  }

  /**
   * A shield on all ports must let in the replies to this site's own connections. A shield on
   * listed ports need not, since replies go to other ports.
   */
  private void guardInbound() {
    List<JsonNode> rules = startChain(Direction.INBOUND, "input");
    if (perimeter.ports().isEmpty()) {
      rules.add(rule(IS_REPLY, RETURN));
    }
    for (String network : perimeter.reject()) {
      rules.add(rule(address("saddr", network), ports("dport", perimeter.ports()), RESET));
    }
  }

  /**
   * Connection tracking may first see a connection that is already open. If the first packet that
   * it sees is the server's, it treats the old site's writes as replies, and they would pass. So
   * such a packet is rejected before it is tracked.
   */
  private void guardOutbound() {
    List<JsonNode> rules = startChain(Direction.OUTBOUND, "output");
    for (String network : perimeter.reject()) {
      rules.add(rule(address("daddr", network), IS_NEW, HAS_ACK, RESET));
    }
  }

  /** Hooks one direction's chain in, and starts it with the traffic that passes. */
  private List<JsonNode> startChain(Direction direction, String localHook) {
    if (!hook.equals("forward")) {
      jumpFromHook(localHook, direction);
    }
    if (!hook.equals("input")) {
      jumpFromHook("forward", direction);
    }
    List<JsonNode> rules = new ArrayList<>();
    chains.put(direction.chain, new NftTable.Chain(JsonNodeFactory.instance.objectNode(), rules));
    perimeter
        .replicas()
        .forEach(replica -> rules.add(rule(address(direction.remote, replica), RETURN)));
    for (Perimeter.Allowance allowance : perimeter.allow()) {
      Object ports = ports(direction.port, allowance.ports());
      if (allowance.from().isEmpty()) {
        rules.add(rule(ports, RETURN));
      }
      allowance
          .from()
          .forEach(from -> rules.add(rule(address(direction.remote, from), ports, RETURN)));
    }
    return rules;
  }

  private void jumpFromHook(String hookName, Direction direction) {
    List<JsonNode> rules = chains.computeIfAbsent(hookName, NftShieldRules::baseChain).rules();
    if (destinations.isEmpty()) {
      rules.add(rule(jump(direction.chain)));
    }
    destinations.forEach(
        guarded -> rules.add(rule(address(direction.local, guarded), jump(direction.chain))));
  }

  private static NftTable.Chain baseChain(String hookName) {
    ObjectNode hook = JsonNodeFactory.instance.objectNode();
    hook.put("type", "filter").put("hook", hookName).put("prio", PRIORITY).put("policy", "accept");
    return new NftTable.Chain(hook, new ArrayList<>());
  }

  private static JsonNode rule(Object... statements) {
    return JsonMapper.shared().valueToTree(List.of(statements));
  }

  private static Object jump(String chain) {
    return Map.of("jump", Map.of("target", chain));
  }

  /** One address or network. In a set, nft would merge it with its neighbours. */
  private static Object address(String field, String network) {
    String[] parts = network.split("/", 2);
    String address = IpAddresses.canonical(parts[0]);
    boolean v6 = address.contains(":");
    int hostLength = v6 ? 128 : 32;
    int length = parts.length == 1 ? hostLength : Integer.parseInt(parts[1]);
    return match(
        "==",
        payload(v6 ? "ip6" : "ip", field),
        length == hostLength ? address : Map.of("prefix", Map.of("addr", address, "len", length)));
  }

  /** No ports means every TCP port. */
  private static Object ports(String field, List<Integer> ports) {
    List<Integer> sorted = ports.stream().distinct().sorted().toList();
    if (sorted.isEmpty()) {
      return match("==", Map.of("meta", Map.of("key", "l4proto")), "tcp");
    }
    return match(
        "==", payload("tcp", field), sorted.size() == 1 ? sorted.get(0) : Map.of("set", sorted));
  }

  private static Object match(String operator, Object left, Object right) {
    return Map.of("match", Map.of("op", operator, "left", left, "right", right));
  }

  private static Object payload(String protocol, String field) {
    return Map.of("payload", Map.of("protocol", protocol, "field", field));
  }

  private static Object conntrack(String key) {
    return Map.of("ct", Map.of("key", key));
  }
}
