package io.fenceline.plans.document;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** An IPv4 or IPv6 network; a lone address is a network of one. Parsing never asks DNS. */
public record IpNetwork(IPAddress block) {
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
    IPAddress address =
        SHAPE.matcher(text).matches() ? new IPAddressString(text, STRICT).getAddress() : null;
    if (address == null) {
      throw new IllegalArgumentException(
          "this is not an IP address or network; write it like 192.0.2.11, 192.0.2.0/25 or 2001:db8::/48, with no host name and no leading zeros");
    }
    IpNetwork network = of(address);
    if (!network
        .block
        .getLower()
        .withoutPrefixLength()
        .equals(address.getLower().withoutPrefixLength())) {
      throw new IllegalArgumentException(
          "%s has host bits set; write %s for the network, or drop the prefix for one host"
              .formatted(text, network.cidr()));
    }
    return network;
  }

  /** Parses what {@link #cidr} or {@link #shortest} wrote. */
  static IpNetwork of(String valid) {
    return of(new IPAddressString(valid, STRICT).getAddress());
  }

  /** Nothing for a host name. */
  static Optional<IpNetwork> literal(String host) {
    return Optional.ofNullable(new IPAddressString(host, STRICT).getAddress()).map(IpNetwork::of);
  }

  private static IpNetwork of(IPAddress address) {
    return new IpNetwork(
        address.isPrefixed()
            ? address.toPrefixBlock()
            : address.toPrefixBlock(address.getBitCount()));
  }

  /** Whether each of some valid networks lies within one of the others. */
  public static boolean cover(List<String> outer, List<String> inner) {
    return inner.stream()
        .allMatch(part -> outer.stream().anyMatch(whole -> of(whole).contains(of(part))));
  }

  boolean contains(IpNetwork other) {
    return block.contains(other.block);
  }

  boolean overlaps(IpNetwork other) {
    return contains(other) || other.contains(this);
  }

  public String cidr() {
    return block.toCanonicalString();
  }

  /** As {@link #cidr}, but a lone address has no prefix. */
  String shortest() {
    return block.isMultiple() ? cidr() : block.withoutPrefixLength().toCanonicalString();
  }
}
