package io.fenceline.server.notify;

import io.fenceline.support.UserException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where notifications go. The URL is a secret, as Slack's is all that it takes to post.
 *
 * @param keys null to sign nothing
 */
public record NotifyReceiver(ReceiverType style, NotifySecret url, @Nullable NotifySecret keys) {
  private static final int HIGHEST_PORT = 65_535;

  /** Throws {@link UserException} now, so that a mistake does not wait for the first failover. */
  public NotifyReceiver {
    var unused = parse(url);
    if (keys != null) {
      NotificationSignature.check(keys);
    }
  }

  URI address() {
    return parse(url);
  }

  private static URI parse(NotifySecret url) {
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
