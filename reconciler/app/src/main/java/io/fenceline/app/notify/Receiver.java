package io.fenceline.app.notify;

import io.fenceline.app.support.Failure;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where notifications go. The URL is a secret, as Slack's is all that it takes to post.
 *
 * @param keys null to sign nothing
 */
public record Receiver(Style style, Secret url, @Nullable Secret keys) {
  private static final int HIGHEST_PORT = 65_535;

  /** Throws {@link Failure} now, so that a mistake does not wait for the first failover. */
  public Receiver {
    var unused = parse(url);
    if (keys != null) {
      Signature.check(keys);
    }
  }

  URI address() {
    return parse(url);
  }

  private static URI parse(Secret url) {
    String wanted = "one http or https URL, with no user name or password";
    try {
      URI address = new URI(url.read());
      if (address.getHost() == null
          || address.getPort() > HIGHEST_PORT
          || address.getRawUserInfo() != null
          || !Set.of("http", "https").contains(String.valueOf(address.getScheme()))) {
        throw url.mustHold(wanted);
      }
      return address;
    } catch (URISyntaxException quotesTheUrl) {
      throw url.mustHold(wanted);
    }
  }
}
