package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.fenceline.engine.port.Cancellable;
import io.grpc.Deadline;
import io.grpc.Status;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * One linearizable read. It goes to the preferred member first, and also to the next whenever the
 * earlier ones fail or are slow. The first answer wins.
 */
final class HedgedRead {
  private static final Duration HEDGE_AFTER = Duration.ofMillis(250);
  private static final Duration RETRY_AFTER = Duration.ofMillis(75);

  /** How long a member may stay silent after one that was asked later has answered. */
  private static final Duration GRACE = Duration.ofMillis(500);

  private final EtcdMembers members;
  private final RangeRequest request;
  private final Consumer<RangeResponse> onReply;
  private final Consumer<List<EtcdFailure>> onFailure;

  /** By member, in the order of asking. */
  private final Map<Integer, EtcdConnection> waiting = new LinkedHashMap<>();

  private final Map<Integer, EtcdFailure> failures = new TreeMap<>();
  private Cancellable nextAttempt = () -> {};
  private Cancellable timeout = () -> {};
  private int nextMember;
  private boolean over;

  /**
   * {@code onFailure} gets either one refusal, or the last failure of each member that was asked.
   */
  HedgedRead(
      EtcdMembers members,
      RangeRequest request,
      Consumer<RangeResponse> onReply,
      Consumer<List<EtcdFailure>> onFailure) {
    this.members = members;
    this.request = request;
    this.onReply = onReply;
    this.onFailure = onFailure;
  }

  void start(int firstMember, Deadline deadline) {
    nextMember = firstMember;
    Duration left = Duration.ofNanos(deadline.timeRemaining(TimeUnit.NANOSECONDS));
    timeout = members.after(left, this::giveUp);
    attempt();
  }

  private void attempt() {
    attemptAfter(HEDGE_AFTER);
    for (int i = 0; i < members.size(); i++) {
      int member = nextMember++ % members.size();
      if (!waiting.containsKey(member)) {
        ask(members.connection(member));
        return;
      }
    }
  }

  private void attemptAfter(Duration delay) {
    nextAttempt.cancel();
    nextAttempt = members.after(delay, this::attempt);
  }

  private void ask(EtcdConnection connection) {
    waiting.put(connection.member(), connection);
    connection.call(
        KVGrpc.getRangeMethod(),
        request,
        reply -> answered(connection, reply),
        failure -> failed(connection, failure));
  }

  private void answered(EtcdConnection winner, RangeResponse reply) {
    List<EtcdConnection> overtaken =
        waiting.values().stream().takeWhile(c -> !c.equals(winner)).toList();
    waiting.remove(winner.member());
    if (!finish()) {
      return;
    }
    for (EtcdConnection slow : overtaken) {
      if (slow.member() == members.preferred()) {
        members.prefer(winner.member());
      }
      long progress = slow.progress();
      members.after(GRACE, () -> failIfSilentOrBehind(slow, progress));
    }
    winner.answeredFirst();
    members.worked(winner.member());
    onReply.accept(reply);
  }

  /**
   * Fails a member that is still silent or keeps lagging, to move the watch off it. The node's
   * heartbeats would otherwise come back too late, and it would fence itself.
   */
  private void failIfSilentOrBehind(EtcdConnection slow, long progress) {
    if (waiting.containsKey(slow.member()) && (slow.progress() == progress || slow.staysLate())) {
      members.failed(slow, slow.failure(Status.DEADLINE_EXCEEDED));
    }
  }

  private void failed(EtcdConnection connection, EtcdFailure failure) {
    waiting.remove(connection.member());
    members.failed(connection, failure);
    if (!failure.isRefusal() && !over) {
      failures.put(connection.member(), failure);
      attemptAfter(failures.size() + waiting.size() < members.size() ? Duration.ZERO : RETRY_AFTER);
    } else if (finish()) {
      onFailure.accept(List.of(failure));
    }
  }

  private void giveUp() {
    waiting.forEach(
        (m, silent) -> failures.putIfAbsent(m, silent.failure(Status.DEADLINE_EXCEEDED)));
    if (finish()) {
      onFailure.accept(List.copyOf(failures.values()));
    }
  }

  /** Whether this call is the one that ends the read. */
  private boolean finish() {
    boolean first = !over;
    over = true;
    nextAttempt.cancel();
    timeout.cancel();
    return first;
  }
}
