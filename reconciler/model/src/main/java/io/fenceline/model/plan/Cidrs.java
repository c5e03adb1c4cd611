package io.fenceline.model.plan;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Arithmetic on networks in the canonical CIDR form that a validated plan has. */
public final class Cidrs {
  private Cidrs() {}

  /** The addresses of {@code networks} that are in none of {@code holes}. */
  public static List<String> subtract(List<String> networks, List<String> holes) {
    List<Block> removed = holes.stream().map(Block::parse).toList();
    return networks.stream().flatMap(network -> subtract(network, removed)).toList();
  }

  private static Stream<String> subtract(String network, List<Block> holes) {
    Block block = Block.parse(network);
    if (holes.stream().anyMatch(hole -> hole.contains(block))) {
      return Stream.empty();
    }
    return holes.stream().noneMatch(block::contains)
        ? Stream.of(network)
        : Stream.of("0", "1")
            .map(bit -> new Block(block.v6(), block.prefix() + bit).cidr())
            .flatMap(half -> subtract(half, holes));
  }

  /** A network as the binary digits that its addresses start with. */
  private record Block(boolean v6, String prefix) {
    static Block parse(String cidr) {
      boolean v6 = cidr.contains(":");
      String[] parts = cidr.split("/", 2);
      String[] halves = parts[0].split("::", 2);
      String head = bits(halves[0], v6);
      String tail = halves.length == 2 ? bits(halves[1], v6) : "";
      String all = head + "0".repeat((v6 ? 128 : 32) - head.length() - tail.length()) + tail;
      return new Block(v6, parts.length == 2 ? all.substring(0, Integer.parseInt(parts[1])) : all);
    }

    private static String bits(String groups, boolean v6) {
      int leadingOne = 1 << (v6 ? 16 : 8);
      return Stream.of(groups.split("[.:]", -1))
          .filter(group -> !group.isEmpty())
          .map(
              group ->
                  Integer.toBinaryString(leadingOne | Integer.parseInt(group, v6 ? 16 : 10))
                      .substring(1))
          .collect(Collectors.joining());
    }

    boolean contains(Block other) {
      return v6 == other.v6 && other.prefix.startsWith(prefix);
    }

    String cidr() {
      int width = v6 ? 16 : 8;
      int groups = v6 ? 8 : 4;
      String all = prefix + "0".repeat(width * groups - prefix.length());
      return IntStream.range(0, groups)
          .map(group -> Integer.parseInt(all.substring(group * width, (group + 1) * width), 2))
          .mapToObj(value -> Integer.toString(value, v6 ? 16 : 10))
          .collect(Collectors.joining(v6 ? ":" : ".", "", "/" + prefix.length()));
    }
  }
}
