package io.fenceline.app.etcd;

import com.google.common.base.Throwables;
import io.grpc.Status;
import java.util.Objects;

/** Why a call to one member failed. */
record Failure(String member, Status status) {
  /** Whether the member works and turned the request down, as any other would. */
  boolean isRefusal() {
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

  boolean isCompacted() {
    return description().contains("has been compacted");
  }

  boolean isOversizeReply() {
    return status.getCode() == Status.Code.RESOURCE_EXHAUSTED
        && description().contains("exceeds maximum size");
  }

  /** For an operator. */
  String cause() {
    return "etcd at " + member + ": " + explanation();
  }

  private String explanation() {
    String said = description();
    if (status.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      return "no answer in time";
    }
    if (said.contains("database space exceeded")) {
      return "its space quota is used up (NOSPACE): compact and defragment it, then run"
          + " 'etcdctl alarm disarm'";
    }
    if (status.getCode() == Status.Code.PERMISSION_DENIED
        || status.getCode() == Status.Code.UNAUTHENTICATED
        || said.contains("user name is empty")) {
      return "permission denied ("
          + said
          + "): this node needs a client certificate whose user may read and write the key prefix";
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
