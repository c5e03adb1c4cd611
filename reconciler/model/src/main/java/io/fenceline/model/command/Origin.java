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
   * This request as a part of an operation that is under way, whose tag it takes if it has none.
   */
  public Origin asPartOf(Origin operation, String reason) {
    return new Origin(operation.id, who, reason, tag.isEmpty() ? operation.tag : tag);
  }
}
