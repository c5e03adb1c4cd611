package io.fenceline.api;

import io.fenceline.core.status.Lease;
import io.fenceline.driver.Deadline;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Asks whether one site may write. */
public final class LeaseClient {
  /** A node that lives answers within 2 s, with or without the store. */
  private static final Duration NODE_TIMEOUT = Duration.ofSeconds(3);

  private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

  private final ApiClient api;
  private final String path;

  /**
   * A node's answer, which may be that it does not know.
   *
   * @param sentNanos when it was asked for: the answer is no older than that, and may be no newer
   */
  public record TimedResponse(ApiResponse answer, long sentNanos) {
    public Lease lease() {
      return answer.as(Lease.class);
    }
  }

  public LeaseClient(ApiClient api, String plan, String site) {
    this.api = api;
    this.path = ApiClient.planPath(plan) + "/lease?site=" + site;
  }

  /**
   * Asks once.
   *
   * @throws UserException if no node answers with a lease
   */
  public TimedResponse ask() {
    return requireLease(send());
  }

  /** Asks until a node knows or the time is up. A bad token is not waited out. */
  public TimedResponse askUntilKnown(Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    while (!deadline.expired()) {
      Optional<TimedResponse> settled = tryOnce().filter(LeaseClient::isFinal);
      if (settled.isPresent()) {
        return requireLease(settled.get());
      }
      LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
    }
    return ask();
  }

  private Optional<TimedResponse> tryOnce() {
    try {
      return Optional.of(send());
    } catch (UserException noResponse) {
      return Optional.empty();
    }
  }

  private TimedResponse send() {
    long sentNanos = System.nanoTime();
    return new TimedResponse(api.get(path, NODE_TIMEOUT), sentNanos);
  }

  private static boolean isFinal(TimedResponse timedResponse) {
    ApiResponse response = timedResponse.answer();
    return response.body().path("known").asBoolean(false)
        || response.isUnauthorized()
        || response.isForbidden();
  }

  private static TimedResponse requireLease(TimedResponse timedResponse) {
    if (!timedResponse.answer().body().has("known")) {
      throw new UserException(timedResponse.answer().detail());
    }
    return timedResponse;
  }
}
