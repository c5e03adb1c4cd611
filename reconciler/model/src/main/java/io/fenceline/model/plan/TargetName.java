package io.fenceline.model.plan;

/** A target's name within its site. */
public record TargetName(String value) implements Comparable<TargetName> {
  @Override
  public int compareTo(TargetName other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }
}
