package io.fenceline.server.notify;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where notifications go. The URL is treated as a secret, because anyone who has a Slack URL can
 * post to it.
 *
 * @param keys null to sign nothing
 */
public record NotifyReceiver(ReceiverType style, NotifySecret url, @Nullable NotifySecret keys) {
  private static final int HIGHEST_PORT = 65_535;

  /**
   * Checks the URL and the keys, so that a mistake shows at start-up and not in the first failover.
   */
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
