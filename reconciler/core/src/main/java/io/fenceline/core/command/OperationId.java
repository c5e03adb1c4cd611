package io.fenceline.core.command;

/** Names one request, and the operation and history entries that follow from it. */
public record OperationId(String value) {
  /** How the ids of evacuations begin. */
  public static final String EVACUATION = "evac-";

  /** Whether it is an evacuation's, which the failover of each of its plans carries. */
  public boolean isEvacuation() {
    return value.startsWith(EVACUATION);
  }

  @Override
  public String toString() {
    return value;
  }
}
