package io.fenceline.app.etcd;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.RangeRequest;

/**
 * Goes back to the nearest member once that has worked for a while. A node that relies on another
 * site's member goes deaf when that site fails, which is just when it is needed.
 */
final class Homecoming {
  /** Enough that a member which comes and goes is left alone. */
  private static final int PROMPT_ANSWERS = 8;

  private final Members members;
  private final RangeRequest question;
  private boolean waiting;
  private int answers;

  Homecoming(Members members, RangeRequest question) {
    this.members = members;
    this.question = question;
  }

  /** To be called at intervals. An answer is prompt if it comes before the next call. */
  void consider() {
    if (waiting || !members.isAway()) {
      answers = 0;
    } else if (answers >= PROMPT_ANSWERS) {
      answers = 0;
      members.goHome();
    } else {
      waiting = true;
      Connection nearest = members.connection(Members.NEAREST);
      nearest.call(
          KVGrpc.getRangeMethod(),
          question,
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
