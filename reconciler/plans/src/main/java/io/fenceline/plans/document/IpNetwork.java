package io.fenceline.plans.document;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An IPv4 or IPv6 network as a user wrote it, checked and put in canonical form. A lone address is
 * a network of one. Parsing never asks DNS. {@link Cidrs} does the arithmetic.
 */
public record IpNetwork(String cidr) {
  private static final Pattern SHAPE = Pattern.compile("[0-9A-Fa-f:.]+(/(0|[1-9][0-9]{0,2}))?");
  private static final IPAddressStringParameters STRICT =
      new IPAddressStringParameters.Builder()
          .allow_inet_aton(false)
          .allowSingleSegment(false)
          .getIPv4AddressParametersBuilder()
          .allowLeadingZeros(false)
          .allowBinary(false)
          .getParentBuilder()
          .toParams();

  /** The network in a field, or else nothing and a reported problem. */
  static Optional<IpNetwork> read(YamlField field) {
    try {
      return field.text().map(IpNetwork::parse);
    } catch (IllegalArgumentException e) {
      field.report(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  /**
   * Reads what a user wrote.
   *
   * @throws IllegalArgumentException saying what is wrong with it
   */
  public static IpNetwork parse(String text) {
    IPAddress address = address(text);
    if (address == null) {
      throw new IllegalArgumentException(
          "this is not an IP address or network; write it like 192.0.2.11, 192.0.2.0/25 or 2001:db8::/48, with no host name and no leading zeros");
    }
    IPAddress block = toBlock(address);
    IpNetwork network = new IpNetwork(block.toCanonicalString());
    if (!block.getLower().withoutPrefixLength().equals(address.getLower().withoutPrefixLength())) {
      throw new IllegalArgumentException(
          "%s has host bits set; write %s for the network, or drop the prefix for one host"
              .formatted(text, network.cidr()));
    }
    return network;
  }

  /** The address in a host field; empty for a host name. */
  static Optional<IpNetwork> literal(String host) {
    return Optional.ofNullable(address(host))
        .map(found -> new IpNetwork(toBlock(found).toCanonicalString()));
  }

  private static @Nullable IPAddress address(String text) {
    return SHAPE.matcher(text).matches() ? new IPAddressString(text, STRICT).getAddress() : null;
  }

  private static IPAddress toBlock(IPAddress address) {
    return address.isPrefixed()
        ? address.toPrefixBlock()
        : address.toPrefixBlock(address.getBitCount());
  }

  boolean isWithin(String network) {
    return Cidrs.cover(List.of(network), List.of(cidr));
  }

  /** As {@link #cidr}, but a lone address has no prefix. */
  String shortest() {
    return Cidrs.isSingleAddress(cidr) ? cidr.split("/", 2)[0] : cidr;
  }
}
