package io.fenceline.model.plan;

/** A plan's identity. */
public record PlanName(String value) implements Comparable<PlanName> {
  @Override
  public int compareTo(PlanName other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }
}
