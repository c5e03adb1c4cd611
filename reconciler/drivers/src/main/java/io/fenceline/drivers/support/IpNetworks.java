package io.fenceline.drivers.support;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressSeqRange;
import inet.ipaddr.IPAddressString;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Perimeter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** A perimeter as plain lists of networks, for devices that know no exceptions. */
public final class IpNetworks {
  private IpNetworks() {}

  /** An address or a CIDR block. */
  public static IPAddress parse(String text) {
    IPAddress address = text.isBlank() ? null : new IPAddressString(text).getAddress();
    if (address == null) {
      throw new DeviceException("'" + DeviceText.quote(text) + "' is not a network");
    }
    return address.isPrefixed()
        ? address.toPrefixBlock()
        : address.setPrefixLength(address.getBitCount());
  }

  /** The blocks that a shield turns away from one port: without replicas and allowances. */
  public static List<IPAddress> rejected(Perimeter perimeter, int port) {
    List<String> spared = new ArrayList<>(perimeter.replicas());
    for (Perimeter.Allowance allowance : perimeter.allow()) {
      if (allowance.ports().isEmpty() || allowance.ports().contains(port)) {
        spared.addAll(allowance.from().isEmpty() ? perimeter.reject() : allowance.from());
      }
    }
    return without(
        perimeter.reject().stream().map(IpNetworks::parse).toList(),
        spared.stream().map(IpNetworks::parse).toList());
  }

  /** What is left of some blocks without others, in order. */
  public static List<IPAddress> without(List<IPAddress> blocks, List<IPAddress> holes) {
    List<IPAddress> left = blocks;
    for (IPAddress hole : holes) {
      left = left.stream().flatMap(block -> without(block, hole)).toList();
    }
    return left.stream().distinct().sorted().toList();
  }

  /** Two blocks overlap only if one holds the other. */
  public static boolean overlap(IPAddress one, IPAddress other) {
    return one.contains(other) || other.contains(one);
  }

  private static Stream<IPAddress> without(IPAddress block, IPAddress hole) {
    if (!overlap(block, hole)) {
      return Stream.of(block);
    }
    return Arrays.stream(range(block).subtract(range(hole)))
        .flatMap(range -> Arrays.stream(range.spanWithPrefixBlocks()));
  }

  private static IPAddressSeqRange range(IPAddress block) {
    return block.getLower().spanWithRange(block.getUpper());
  }
}
