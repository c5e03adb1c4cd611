package io.fenceline.model.plan;

/** The name of one {@code fenceline serve} process. */
public record NodeName(String value) implements Comparable<NodeName> {
  @Override
  public int compareTo(NodeName other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }
}
