package io.fenceline.drivers.nftables;

import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.IpAddresses;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** What a table holds, in nft's JSON, with nothing that differs between two loads of it. */
record NftTable(Map<String, Chain> chains) {
  private static final List<String> HOOK_KEYS = List.of("type", "hook", "prio", "policy");

  /**
   * One chain.
   *
   * @param hook empty for a chain that is only jumped to
   * @param rules each an array of statements
   */
  record Chain(ObjectNode hook, List<JsonNode> rules) {}

  static NftTable fromListing(List<JsonNode> listing) {
    Map<String, Chain> chains = new TreeMap<>();
    for (JsonNode item : listing) {
      if (item.get("chain") instanceof ObjectNode chain) {
        List<JsonNode> rules =
            listing.stream()
                .map(other -> other.path("rule"))
                .filter(rule -> rule.path("chain").equals(chain.path("name")))
                .map(rule -> normalizeIpv6(rule.path("expr")))
                .toList();
        chains.put(
            DeviceJson.text(chain.path("name")),
            new Chain(chain.deepCopy().retain(HOOK_KEYS), rules));
      }
    }
    return new NftTable(chains);
  }

  boolean hasNoRules() {
    return chains.values().stream().allMatch(chain -> chain.rules().isEmpty());
  }

  /** The commands that fill an empty table. Chains come first, since rules jump to them. */
  List<Object> additions(String table) {
    List<Object> commands = new ArrayList<>();
    chains.forEach(
        (name, chain) ->
            commands.add(add("chain", in(table).put("name", name).setAll(chain.hook()))));
    chains.forEach(
        (name, chain) -> {
          for (JsonNode rule : chain.rules()) {
            commands.add(add("rule", in(table).put("chain", name).set("expr", rule)));
          }
        });
    return commands;
  }

  private static ObjectNode in(String table) {
    return JsonNodeFactory.instance.objectNode().put("family", "inet").put("table", table);
  }

  private static Object add(String kind, JsonNode object) {
    return Map.of("add", Map.of(kind, object));
  }

  /** Spells a listed rule's IPv6 addresses as {@link NftShieldRules} does. */
  private static JsonNode normalizeIpv6(JsonNode rule) {
    for (JsonNode statement : rule) {
      if (statement.get("match") instanceof ObjectNode match
          && DeviceJson.text(match.at("/left/payload/protocol")).equals("ip6")) {
        normalizeIpv6(match, "right");
        if (match.at("/right/prefix") instanceof ObjectNode prefix) {
          normalizeIpv6(prefix, "addr");
        }
      }
    }
    return rule;
  }

  private static void normalizeIpv6(ObjectNode parent, String key) {
    String text = DeviceJson.text(parent.path(key));
    if (text.contains(":")) {
      parent.put(key, IpAddresses.canonical(text));
    }
  }
}
