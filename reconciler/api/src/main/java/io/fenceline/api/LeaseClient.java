package io.fenceline.api;

import io.fenceline.core.status.Lease;
import io.fenceline.driver.Deadline;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Asks the nodes whether one site may write, for {@code fenceline lease} and {@code fenceline run}.
 */
public final class LeaseClient {
  /** A running node answers within 2 s, with or without the store. */
  private static final Duration NODE_TIMEOUT = Duration.ofSeconds(3);

  private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

  private final ApiClient api;
  private final ApiPath path;

  /**
   * A node's answer, which may be that it does not know.
   *
   * @param sentNanos when the request was sent. The lease was true at some moment after that, so
   *     its age must be counted from then, and not from when the response arrived
   */
  public record TimedResponse(ApiResponse answer, long sentNanos) {
    public Lease lease() {
      return answer.as(Lease.class);
    }
  }

  public LeaseClient(ApiClient api, PlanName plan, SiteName site) {
    this.api = api;
    this.path = ApiPath.of(plan).slash("lease").with("site", site);
  }

  /**
   * Asks once.
   *
   * @throws UserException if no node answers with a lease
   */
  public TimedResponse ask() {
    return requireLease(send());
  }

  /** Asks until a node knows or the time is up. A refused token ends the wait at once. */
  public TimedResponse askUntilKnown(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    while (!deadline.expired()) {
      TimedResponse timed = sendIfReachable();
      if (timed != null
          && (timed.answer().body().path("known").asBoolean(false)
              || timed.answer().refusesToken())) {
        return requireLease(timed);
      }
      LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
    }
    return ask();
  }

  private @Nullable TimedResponse sendIfReachable() {
    try {
      return send();
    } catch (UserException noResponse) {
      return null;
    }
  }

  private TimedResponse send() {
    long sentNanos = System.nanoTime();
    return new TimedResponse(api.get(path, NODE_TIMEOUT), sentNanos);
  }

  private static TimedResponse requireLease(TimedResponse timed) {
    if (!timed.answer().body().has("known")) {
      throw new UserException(timed.answer().detail());
    }
    return timed;
  }
}
