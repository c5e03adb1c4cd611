package io.fenceline.model.command;

/** Names one request, and the operation and history entries that follow from it. */
public record OperationId(String value) {
  /** How the ids of evacuations begin. */
  public static final String EVACUATION_PREFIX = "evac-";

  /** Whether it is an evacuation's, which the failover of each of its plans carries. */
  public boolean isEvacuation() {
    return value.startsWith(EVACUATION_PREFIX);
  }

  @Override
  public String toString() {
    return value;
  }
}
