package io.fenceline.plans;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.plans.yaml.YamlParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Seeded damage to a YAML file: to its bytes, to its words, or to the tree that it describes. */
final class Mutations {
  private static final Pattern TOKEN = Pattern.compile("\\{[^{}]*}|\\[[^\\[\\]]*]|[\\w./]+");
  private static final List<String> SYNTAX =
      split(
          "¦~¦[]¦{}¦[[]]¦[~]¦{a: ~}¦true¦-1¦1.5¦1e99¦0x1F¦010¦\"\"¦x¦dc1¦&a x¦&a {}¦*a¦*edge¦<<¦{<<: *a}¦"
              + "!!int x¦!!str ¦!¦!%¦? ¦: ¦- ¦,¦\n¦\r¦\t¦#¦\n---\n¦\n...\n¦\n%¦\n%YAML 9999999999.1\n¦\"\\U¦"
              + "\"\\UFFFFFFFF\"¦\"\\ud800\"¦|¦>9¦'¦\0¦😀¦\u0085¦\u00a0¦\u2028¦\uFEFF¦::/0¦0.0.0.0/0");
  private static final List<String> KEYS =
      split(
          "with¦allow¦from¦ports¦targets¦probe¦node¦level¦secret¦secrets¦policy¦role¦driver¦layer¦mode¦"
              + "run_on¦unfence_on¦required¦timeout_seconds¦expires_seconds¦description¦labels¦retired¦"
              + "shared_storage¦lease_gated¦extends¦device¦depends_on¦args¦host¦system¦¦010¦1.10¦1e3¦0x1F¦null¦true¦no¦a/b¦~0¦<<¦$ref¦a b");
  private static final List<String> TEXTS =
      split(
          "¦ ¦shield¦deadman¦fence¦exec¦ipmi¦nftables¦watchdog¦leader¦site¦power¦always¦dc2¦010¦1e3¦null¦"
              + "shop1-bmc¦shop-postgres¦orders-db¦Device¦PlanTemplate¦"
              + "builtin/tcp¦builtin/mysql¦::/0¦0.0.0.0/0¦::ffff:192.0.2.1¦2001:db8::/48¦192.0.2.12¦a\n¦ a #b¦"
              + "\0¦\u007f¦\u0085¦\u00a0¦\u2028¦\uFEFF¦\uFFFF¦é😀¦\\¦\"¦$1¦%s¦---");
  private static final List<String> OTHER_VALUES =
      split(
          "null¦true¦false¦0¦-1¦1¦3¦0.01¦0.0149¦3.0005¦3600¦5432¦65536¦4294967297¦1e30¦[]¦{}¦[[]]¦[{}]");

  private final Random random;

  Mutations(Random random) {
    this.random = random;
  }

  byte[] ofBytes(String yaml) {
    // In Latin-1, each character is one byte.
    StringBuilder bytes = new StringBuilder(new String(yaml.getBytes(UTF_8), ISO_8859_1));
    for (int edits = edits(); edits > 0 && !bytes.isEmpty(); edits--) {
      int at = random.nextInt(bytes.length());
      int end = Math.min(bytes.length(), at + 1 + random.nextInt(12));
      switch (random.nextInt(6)) {
        case 0 -> bytes.setCharAt(at, (char) (bytes.charAt(at) ^ (1 << random.nextInt(8))));
        case 1 -> bytes.insert(at, (char) random.nextInt(256));
        case 2 -> bytes.deleteCharAt(at);
        case 3 -> bytes.delete(at, end);
        case 4 -> bytes.insert(random.nextInt(bytes.length()), bytes.substring(at, end));
        default -> bytes.setLength(at);
      }
    }
    return bytes.toString().getBytes(ISO_8859_1);
  }

  byte[] ofWords(String yaml) {
    String text = yaml;
    for (int edits = edits(); edits > 0; edits--) {
      Matcher token = TOKEN.matcher(text);
      int at = random.nextInt(text.length());
      boolean whole = random.nextInt(4) > 0 && token.find(text.lastIndexOf(' ', at) + 1);
      text =
          text.substring(0, whole ? token.start() : at)
              + pick(random.nextInt(4) > 0 ? SYNTAX : KEYS)
              + text.substring(whole ? token.end() : at);
    }
    return text.getBytes(UTF_8);
  }

  /** The result is JSON, and so always well-formed YAML. */
  byte[] ofTree(String yaml) {
    List<JsonNode> documents = documents(yaml);
    for (int edits = edits(); edits > 0; edits--) {
      List<JsonNode> nodes = new ArrayList<>();
      documents.forEach(document -> collect(document, nodes));
      JsonNode parent = pick(nodes.stream().filter(JsonNode::isContainer).toList());
      if (parent instanceof ObjectNode map) {
        change(map, value(nodes));
      } else {
        change((ArrayNode) parent, value(nodes));
      }
    }
    return documents.stream()
        .map(JsonNode::toPrettyString)
        .collect(Collectors.joining("\n---\n"))
        .getBytes(UTF_8);
  }

  static List<JsonNode> documents(String yaml) {
    List<JsonNode> documents = new ArrayList<>();
    YamlParser.parse(
        "sample",
        yaml.getBytes(UTF_8),
        document -> documents.add(JsonMapper.shared().valueToTree(document.plain())),
        problem -> {
          throw new AssertionError(problem);
        });
    return documents;
  }

  private void change(ObjectNode map, JsonNode value) {
    String key = pick(map.isEmpty() ? KEYS : List.copyOf(map.propertyNames()));
    switch (random.nextInt(5)) {
      case 0 -> map.remove(key);
      case 1 -> map.set(pick(KEYS), map.remove(key));
      case 2 -> map.set(pick(KEYS), value);
      default -> map.set(key, value);
    }
  }

  private void change(ArrayNode list, JsonNode value) {
    if (!list.isEmpty() && random.nextBoolean()) {
      list.remove(random.nextInt(list.size()));
    }
    if (random.nextInt(4) > 0) {
      list.add(value);
    }
  }

  private JsonNode value(List<JsonNode> nodes) {
    return switch (random.nextInt(3)) {
      case 0 -> pick(nodes).deepCopy();
      case 1 -> JsonMapper.shared().valueToTree(pick(TEXTS));
      default -> JsonMapper.shared().readTree(pick(OTHER_VALUES));
    };
  }

  static void collect(JsonNode node, List<JsonNode> into) {
    into.add(node);
    node.forEach(child -> collect(child, into));
  }

  private int edits() {
    return random.nextBoolean() ? 1 : 2 + random.nextInt(3);
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static List<String> split(String choices) {
    return List.of(choices.split("¦", -1));
  }
}
