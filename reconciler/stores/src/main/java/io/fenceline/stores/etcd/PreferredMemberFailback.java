package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;

/**
 * Goes back to the nearest member once that has worked for a while. A node that relies on another
 * site's member goes deaf when that site fails, which is just when it is needed.
 */
final class PreferredMemberFailback {
  /** Enough that a member which comes and goes is left alone. */
  private static final int ANSWERS_UNTIL_FAILBACK = 8;

  private final EtcdMembers members;
  private final RangeRequest probeRequest;
  private boolean waiting;
  private int answers;

  PreferredMemberFailback(EtcdMembers members, RangeRequest probeRequest) {
    this.members = members;
    this.probeRequest = probeRequest;
  }

  /** To be called at intervals. An answer is prompt if it comes before the next call. */
  void probe() {
    if (waiting || !members.usesRemoteMember()) {
      answers = 0;
    } else if (answers >= ANSWERS_UNTIL_FAILBACK) {
      answers = 0;
      members.returnToNearest();
    } else {
      waiting = true;
      EtcdConnection nearest = members.connection(EtcdMembers.NEAREST);
      nearest.call(
          KVGrpc.getRangeMethod(),
          probeRequest,
          reply -> {
            waiting = false;
            answers++;
          },
          failure -> {
            waiting = false;
            answers = 0;
            members.failed(nearest, failure);
          });
    }
  }
}
