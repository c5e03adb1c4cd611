package io.fenceline.drivers.nftables;

import static java.util.Collections.singletonMap;

import io.fenceline.drivers.support.IpAddresses;
import java.util.List;
import java.util.Map;

/** The parts of a rule in nft's JSON, each in the very form that nft lists it in. */
final class NftStatements {
  static final Object RESET = Map.of("reject", Map.of("type", "tcp reset"));
  static final Object RETURN = singletonMap("return", null);
  static final Object IS_REPLY = match("==", conntrack("direction"), "reply");
  static final Object IS_NEW = match("in", conntrack("state"), "new");
  static final Object HAS_ACK = match("in", payload("tcp", "flags"), "ack");

  private NftStatements() {}

  static Object jump(String chain) {
    return Map.of("jump", Map.of("target", chain));
  }

  /** One address or network. In a set, nft would merge it with its neighbours. */
  static Object address(String field, String network) {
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
  static Object ports(String field, List<Integer> ports) {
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
