package io.fenceline.model.plan;

/** A site's name within its plan. */
public record SiteName(String value) implements Comparable<SiteName> {
  @Override
  public int compareTo(SiteName other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }
}
