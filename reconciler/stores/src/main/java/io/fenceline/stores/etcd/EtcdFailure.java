package io.fenceline.stores.etcd;

import com.google.common.base.Throwables;
import io.fenceline.engine.port.StoreLayout;
import io.grpc.Status;
import java.util.Objects;

/**
 * Why a call to one member failed.
 *
 * @param overtaken whether the member has since answered a later call, or passed on writes
 */
record EtcdFailure(String member, Status status, boolean overtaken) {
  /**
   * Whether only this call timed out, while the member has answered later ones. That happens to
   * calls that a member forwards to an etcd leader as it dies.
   */
  boolean isIsolatedTimeout() {
    // The member has the same deadline, and may be the first to notice it.
    return overtaken
        && (status.getCode() == Status.Code.DEADLINE_EXCEEDED
            || description().contains("request timed out")
            || description().contains("context deadline exceeded"));
  }

  /** Whether the member answers, and has lost its leader. */
  boolean isElection() {
    return description().contains("no leader") || description().contains("leader changed");
  }

  /** Whether the member works and turned the request down, as any other would. */
  boolean isRefusal() {
    // From 3.6 a learner answers with the code of a refusal, although a voter would do as asked.
    if (isLearner()) {
      return false;
    }
    return switch (status.getCode()) {
      case INVALID_ARGUMENT,
          OUT_OF_RANGE,
          PERMISSION_DENIED,
          UNAUTHENTICATED,
          RESOURCE_EXHAUSTED,
          FAILED_PRECONDITION ->
          true;
      default -> false;
    };
  }

  private boolean isLearner() {
    return description().contains("not supported for learner");
  }

  /** The token has expired, or is older than a change of users or roles. */
  boolean isStaleToken() {
    return status.getCode() == Status.Code.UNAUTHENTICATED
        || description().contains("invalid auth token")
        || description().contains("revision of auth store is old")
        || description().contains("revision in header is old");
  }

  boolean isDenial() {
    return isStaleToken()
        || status.getCode() == Status.Code.PERMISSION_DENIED
        || description().contains("user name is empty");
  }

  boolean isAuthenticationOff() {
    return description().contains("authentication is not enabled");
  }

  boolean isCompacted() {
    return description().contains("has been compacted");
  }

  boolean isOversizeReply() {
    return status.getCode() == Status.Code.RESOURCE_EXHAUSTED
        && description().contains("exceeds maximum size");
  }

  /** The cause, in words for an operator. */
  String cause() {
    return "etcd at " + member + ": " + explanation();
  }

  private String explanation() {
    String said = description();
    if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      return "no answer in time";
    }
    if (said.contains("database space exceeded")) {
      return "its space quota is used up (NOSPACE): as etcd's root, "
          + StoreLayout.FREE_SPACE
          + ", then etcdctl alarm disarm";
    }
    if (isLearner()) {
      return "it is a learner, which serves no client until etcdctl member promote is run";
    }
    if (said.contains("authentication failed")) {
      return "it refuses the user or the password; check --etcd-user and --etcd-password-file";
    }
    if (isDenial()) {
      return "permission denied ("
          + said
          + "): this node needs --etcd-user, or a client certificate, for a user who may read and write the key prefix";
    }
    if (said.contains("no leader")) {
      return "no leader: it is electing one, or cannot reach a quorum";
    }
    Throwable cause = status.getCause();
    return cause == null ? said : said + ": " + Throwables.getRootCause(cause).getMessage();
  }

  private String description() {
    return Objects.requireNonNullElse(status.getDescription(), status.getCode().name());
  }
}
