package io.fenceline.app.client;

import io.fenceline.app.support.Failure;
import io.fenceline.core.view.Lease;
import io.fenceline.driver.Deadline;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Asks whether one site may write. */
public final class LeaseQuestion {
  /** A node that lives answers within 2 s, with or without the store. */
  private static final Duration NODE_WAIT = Duration.ofSeconds(3);

  private static final Duration BETWEEN_TRIES = Duration.ofMillis(250);

  private final ApiClient api;
  private final String path;

  /**
   * A node's answer, which may be that it does not know.
   *
   * @param sentNanos when it was asked for: the answer is no older than that, and may be no newer
   */
  public record Reply(Answer answer, long sentNanos) {
    public Lease lease() {
      return answer.as(Lease.class);
    }
  }

  public LeaseQuestion(ApiClient api, String plan, String site) {
    this.api = api;
    this.path = ApiClient.plan(plan) + "/lease?site=" + site;
  }

  /**
   * Asks once.
   *
   * @throws Failure if no node answers with a lease
   */
  public Reply ask() {
    return checked(send());
  }

  /** Asks until a node knows or the time is up. A bad token is not waited out. */
  public Reply askFor(Duration patience) {
    Deadline deadline = Deadline.after(patience);
    while (!deadline.expired()) {
      Optional<Reply> settled = tryOnce().filter(LeaseQuestion::isSettled);
      if (settled.isPresent()) {
        return checked(settled.get());
      }
      LockSupport.parkNanos(BETWEEN_TRIES.toNanos());
    }
    return ask();
  }

  private Optional<Reply> tryOnce() {
    try {
      return Optional.of(send());
    } catch (Failure silence) {
      return Optional.empty();
    }
  }

  private Reply send() {
    long sentNanos = System.nanoTime();
    return new Reply(api.get(path, NODE_WAIT), sentNanos);
  }

  private static boolean isSettled(Reply reply) {
    Answer answer = reply.answer();
    return answer.body().path("known").asBoolean(false)
        || answer.isUnauthorized()
        || answer.isForbidden();
  }

  private static Reply checked(Reply reply) {
    if (!reply.answer().body().has("known")) {
      throw new Failure(reply.answer().detail());
    }
    return reply;
  }
}
