package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import java.security.cert.CertificateException;
import java.util.Set;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/**
 * Tells a failure that a wrong setting or login causes from an outage. Only an outage may start a
 * failover.
 */
public final class Misconfiguration {
  /**
   * The statuses that blame the request's address, form or login. The last three are nginx's, for a
   * bad or missing client certificate and for plain HTTP on a TLS port.
   */
  private static final Set<Integer> HTTP_STATUSES =
      Set.of(
          400, 401, 403, 404, 405, 406, 407, 411, 413, 414, 415, 421, 422, 426, 431, 495, 496, 497);

  /**
   * The SQLSTATEs for a refused login, a missing database or schema, a wrong name or missing right,
   * a bad parameter, an unsupported feature, and a database that accepts no connections.
   */
  private static final Pattern SQL_STATES = Pattern.compile("(28|3D|3F|42|22|0A)...|08004|55000");

  /** The JDK reports a hang-up during the handshake as a TLS failure, at times with no cause. */
  private static final Pattern HANG_UP = Pattern.compile("Remote host (terminated|closed)");

  private Misconfiguration() {}

  public static boolean isHttpStatus(int status) {
    return HTTP_STATUSES.contains(status);
  }

  public static boolean isSqlState(String state) {
    return SQL_STATES.matcher(state).matches();
  }

  /**
   * Whether the peer answered, and the two sides could not agree on TLS. A proxy whose server is
   * down hangs up instead, which is an outage.
   */
  public static boolean isTls(Throwable failure) {
    Throwable cause = failure.getCause();
    if (failure instanceof CertificateException) {
      return true;
    }
    return cause != null
        ? isTls(cause)
        : failure instanceof SSLException && !HANG_UP.matcher(DeviceText.messageOf(failure)).find();
  }

  /** What to throw for an HTTP status that is not the one wanted. */
  public static DeviceException forHttpStatus(int status, String message) {
    return isHttpStatus(status)
        ? new ConfigurationException(message)
        : new DeviceException(message);
  }
}
