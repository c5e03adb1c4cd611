package io.fenceline.drivers.nftables;

import static io.fenceline.drivers.nftables.Statements.HAS_ACK;
import static io.fenceline.drivers.nftables.Statements.IS_NEW;
import static io.fenceline.drivers.nftables.Statements.IS_REPLY;
import static io.fenceline.drivers.nftables.Statements.RESET;
import static io.fenceline.drivers.nftables.Statements.RETURN;
import static io.fenceline.drivers.nftables.Statements.address;
import static io.fenceline.drivers.nftables.Statements.jump;
import static io.fenceline.drivers.nftables.Statements.ports;

import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * A perimeter as rules. Only TCP is matched, so IPMI and neighbour discovery pass. Packets get a
 * reset, because a dropped write would be sent again once the shield is down, and connections that
 * are already open get no favour.
 */
final class ShieldRules {
  /**
   * Ahead of the usual filter chains, so that one that drops cannot hold a write back for later.
   */
  private static final int PRIORITY = -10;

  /** Which fields of a packet name the other site, the guarded address and the guarded port. */
  private enum Way {
    INBOUND("inbound", "saddr", "daddr", "dport"),
    OUTBOUND("outbound", "daddr", "saddr", "sport");

    private final String chain;
    private final String remote;
    private final String local;
    private final String port;

    Way(String chain, String remote, String local, String port) {
      this.chain = chain;
      this.remote = remote;
      this.local = local;
      this.port = port;
    }
  }

  private final Perimeter perimeter;
  private final String hook;
  private final List<String> destinations;
  private final Map<String, Content.Chain> chains = new TreeMap<>();

  ShieldRules(Settings settings, Perimeter perimeter) {
    this.perimeter = perimeter;
    this.hook = settings.optionalText("hook").orElse("input");
    this.destinations = settings.texts("destinations");
    guardInbound();
    if (perimeter.ports().isEmpty()) {
      guardOutbound();
    }
  }

  Content content() {
    return new Content(chains);
  }

  /** Replies to this site's own connections go to no listed port, so only "all" must spare them. */
  private void guardInbound() {
    List<JsonNode> rules = open(Way.INBOUND, "input");
    if (perimeter.ports().isEmpty()) {
      rules.add(rule(IS_REPLY, RETURN));
    }
    for (String network : perimeter.reject()) {
      rules.add(rule(address("saddr", network), ports("dport", perimeter.ports()), RESET));
    }
  }

  /**
   * Connection tracking may first meet a connection in mid-stream. If the server spoke first, the
   * old site's writes would pass as replies. So such a packet is refused before it is tracked.
   */
  private void guardOutbound() {
    List<JsonNode> rules = open(Way.OUTBOUND, "output");
    for (String network : perimeter.reject()) {
      rules.add(rule(address("daddr", network), IS_NEW, HAS_ACK, RESET));
    }
  }

  /** Hooks one direction's chain in, and starts it with the traffic that passes. */
  private List<JsonNode> open(Way way, String localHook) {
    if (!hook.equals("forward")) {
      enter(localHook, way);
    }
    if (!hook.equals("input")) {
      enter("forward", way);
    }
    List<JsonNode> rules = new ArrayList<>();
    chains.put(way.chain, new Content.Chain(JsonNodeFactory.instance.objectNode(), rules));
    perimeter.replicas().forEach(replica -> rules.add(rule(address(way.remote, replica), RETURN)));
    for (Perimeter.Allowance allowance : perimeter.allow()) {
      Object ports = ports(way.port, allowance.ports());
      if (allowance.from().isEmpty()) {
        rules.add(rule(ports, RETURN));
      }
      allowance.from().forEach(from -> rules.add(rule(address(way.remote, from), ports, RETURN)));
    }
    return rules;
  }

  private void enter(String hookName, Way way) {
    List<JsonNode> rules = chains.computeIfAbsent(hookName, ShieldRules::baseChain).rules();
    if (destinations.isEmpty()) {
      rules.add(rule(jump(way.chain)));
    }
    destinations.forEach(guarded -> rules.add(rule(address(way.local, guarded), jump(way.chain))));
  }

  private static Content.Chain baseChain(String hookName) {
    ObjectNode hook = JsonNodeFactory.instance.objectNode();
    hook.put("type", "filter").put("hook", hookName).put("prio", PRIORITY).put("policy", "accept");
    return new Content.Chain(hook, new ArrayList<>());
  }

  private static JsonNode rule(Object... statements) {
    return JsonMapper.shared().valueToTree(List.of(statements));
  }
}
