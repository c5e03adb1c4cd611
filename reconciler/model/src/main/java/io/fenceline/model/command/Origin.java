package io.fenceline.model.command;

import java.util.Objects;

/**
 * Who asked for something, and why. The reason may be empty.
 *
 * @param tag groups operations for a report, such as those of one drill; empty for none
 */
public record Origin(OperationId id, String who, String why, String tag) {
  /** How the ids of automatic failovers begin. */
  public static final String AUTOMATIC_PREFIX = "auto";

  public Origin {
    tag = Objects.requireNonNullElse(tag, "");
  }

  public Origin(OperationId id, String who, String why) {
    this(id, who, why, "");
  }

  public boolean isAutomatic() {
    return id.value().startsWith(AUTOMATIC_PREFIX + "-");
  }

  /**
   * The origin of a request that joins a running operation, such as an attestation. It takes the
   * operation's id, and its tag if the request has none.
   */
  public Origin asPartOf(Origin operation, String reason) {
    return new Origin(operation.id, who, reason, tag.isEmpty() ? operation.tag : tag);
  }
}
