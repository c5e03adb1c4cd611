package io.fenceline.core.command;

/** Who asked for something, and why. The reason may be empty. */
public record Origin(OperationId id, String who, String why) {
  /** How the ids of automatic failovers begin. */
  public static final String AUTOMATIC = "auto";

  public boolean isAutomatic() {
    return id.value().startsWith(AUTOMATIC + "-");
  }
}
