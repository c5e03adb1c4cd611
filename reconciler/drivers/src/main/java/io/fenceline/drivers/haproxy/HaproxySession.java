package io.fenceline.drivers.haproxy;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A line of {@code show sess}.
 *
 * @param source the client's address and port, or something else for a client that has none
 */
record HaproxySession(String id, String source, String frontend, String backend, String server) {
  private static final Pattern LINE =
      Pattern.compile(
          "(0x\\p{XDigit}+): proto=\\S+(?: src=(\\S+))? fe=(\\S+) be=(\\S+) srv=(\\S+) .*");

  /** HAProxy's own tasks, such as a resolver's or a peer's, have no client. */
  private static final Pattern CLIENTLESS = Pattern.compile("(0x\\p{XDigit}+): proto=\\S+ ts=.*");

  private static final String NONE = "<none>";

  static Optional<HaproxySession> parse(String line) {
    Matcher parts = LINE.matcher(line);
    if (parts.matches()) {
      String source = Objects.requireNonNullElse(parts.group(2), NONE);
      return Optional.of(
          new HaproxySession(
              parts.group(1), source, parts.group(3), parts.group(4), parts.group(5)));
    }
    Matcher own = CLIENTLESS.matcher(line);
    return own.matches()
        ? Optional.of(new HaproxySession(own.group(1), NONE, NONE, NONE, NONE))
        : Optional.empty();
  }

  boolean hasServer() {
    return !server.equals(NONE);
  }

  /** Empty for a client on a Unix socket. A dual-stack listener's IPv4 client comes as IPv4. */
  Optional<IPAddress> client() {
    int colon = source.lastIndexOf(':');
    return Optional.ofNullable(
            colon <= 0 ? null : new IPAddressString(source.substring(0, colon)).getAddress())
        .map(
            ip ->
                ip.isIPv6() && ip.toIPv6().isIPv4Mapped()
                    ? ip.toIPv6().getEmbeddedIPv4Address()
                    : ip);
  }
}
