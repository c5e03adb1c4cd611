package io.fenceline.core.command;

/** Names one request, and the operation and history entries that follow from it. */
public record OperationId(String value) {
  @Override
  public String toString() {
    return value;
  }
}
