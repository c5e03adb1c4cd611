package io.fenceline.model.plan;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares and subtracts IP networks as ranges of addresses, for validation, reviews and the
 * reconciler alike. It does not check its input: each string must be a valid address or CIDR block,
 * as in a validated plan.
 */
public final class Cidrs {
  private Cidrs() {}

  /** The addresses of {@code networks} that are in none of {@code holes}. */
  public static List<String> subtract(List<String> networks, List<String> holes) {
    List<Block> removed = parse(holes);
    return networks.stream()
        .flatMap(
            network -> {
              Block whole = Block.parse(network);
              return whole.without(removed).map(part -> part.equals(whole) ? network : part.cidr());
            })
        .toList();
  }

  /** Whether every address of {@code inner} is in some network of {@code outer}. */
  public static boolean cover(List<String> outer, List<String> inner) {
    List<Block> blocks = parse(outer);
    return parse(inner).stream().allMatch(block -> block.without(blocks).findAny().isEmpty());
  }

  /** Whether some address is in both lists. */
  public static boolean overlap(List<String> some, List<String> others) {
    List<Block> blocks = parse(others);
    return parse(some).stream().anyMatch(block -> blocks.stream().anyMatch(block::overlaps));
  }

  public static boolean isSingleAddress(String network) {
    Block block = Block.parse(network);
    return block.prefix().length() == (block.v6() ? 128 : 32);
  }

  /** A lone address as a network of one. */
  static String withPrefix(String network) {
    return network.contains("/") ? network : network + (network.contains(":") ? "/128" : "/32");
  }

  private static List<Block> parse(List<String> networks) {
    return networks.stream().map(Block::parse).toList();
  }

  /** A network as the binary digits that its addresses start with. */
  private record Block(boolean v6, String prefix) {
    static Block parse(String cidr) {
      boolean v6 = cidr.contains(":");
      String[] parts = cidr.split("/", 2);
      int gap = parts[0].indexOf("::");
      String head = bits(gap < 0 ? parts[0] : parts[0].substring(0, gap), v6);
      String tail = gap < 0 ? "" : bits(parts[0].substring(gap), v6);
      String all = head + "0".repeat((v6 ? 128 : 32) - head.length() - tail.length()) + tail;
      return new Block(v6, parts.length == 2 ? all.substring(0, Integer.parseInt(parts[1])) : all);
    }

    private static String bits(String groups, boolean v6) {
      int leadingOne = 1 << (v6 ? 16 : 8);
      StringBuilder bits = new StringBuilder();
      for (String group : groups.split(v6 ? ":" : "\\.", -1)) {
        if (!group.isEmpty()) {
          int value = Integer.parseInt(group, v6 ? 16 : 10);
          bits.append(Integer.toBinaryString(leadingOne | value).substring(1));
        }
      }
      return bits.toString();
    }

    boolean contains(Block other) {
      return v6 == other.v6 && other.prefix.startsWith(prefix);
    }

    boolean overlaps(Block other) {
      return contains(other) || other.contains(this);
    }

    /** Halves this block until each part is wholly inside a hole or outside all of them. */
    Stream<Block> without(List<Block> holes) {
      if (holes.stream().anyMatch(hole -> hole.contains(this))) {
        return Stream.empty();
      }
      List<Block> inside = holes.stream().filter(this::contains).toList();
      return inside.isEmpty()
          ? Stream.of(this)
          : Stream.of("0", "1").flatMap(bit -> new Block(v6, prefix + bit).without(inside));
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
