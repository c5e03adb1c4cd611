package io.fenceline.drivers.http;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.ActionOutput;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.Misconfiguration;
import java.util.Set;

/** A status code, read as the exec driver reads an exit status. */
record HttpActionReply(int status, ActionOutput body) {
  private static final int OK = 200;
  private static final int ACCEPTED = 202;
  private static final int NO_CONTENT = 204;
  private static final int WOULD_DISCARD = 409;
  private static final int STALE_GENERATION = 412;

  /** Not 404, or a mistyped URL would make every standby ready. */
  private static final int NO_SUCH_ACTION = 501;

  private static final Set<Integer> NO_ANSWER = Set.of(502, 503, 504);

  boolean isPending() {
    return status == ACCEPTED;
  }

  boolean isNoAnswer() {
    return NO_ANSWER.contains(status);
  }

  boolean isUnsupported() {
    return status == NO_SUCH_ACTION;
  }

  boolean wouldDiscard() {
    return status == WOULD_DISCARD;
  }

  ActionOutput orThrow() {
    if (status == OK) {
      return body;
    }
    // A redirect, a success with no answer and a missing action all mean a wrong URL or service.
    throw (status < 400 && !isPending()) || isUnsupported()
        ? new ConfigurationException(summary())
        : Misconfiguration.forHttpStatus(status, summary());
  }

  Outcome outcome() {
    return switch (status) {
      case OK, NO_CONTENT -> Outcome.done(summary());
      case NO_SUCH_ACTION -> Outcome.unsupported(body.name() + ": no such action");
      default -> Outcome.failed(summary());
    };
  }

  String summary() {
    String said = DeviceText.quote(body.text(), body.secrets());
    return body.name() + " answered " + status + meaning() + (said.isEmpty() ? "" : ": " + said);
  }

  private String meaning() {
    return switch (status) {
      case ACCEPTED -> " (accepted, which is not done)";
      case STALE_GENERATION -> " (it has seen a higher generation)";
      case 401, 403 -> " (check with.token and with.client_certificate)";
      default -> status / 100 == 3 ? " (a redirect, which is not followed)" : "";
    };
  }
}
