package io.fenceline.model.plan;

/** The fencing token. It rises at every change of ownership; 0 is a plan not yet adopted. */
public record Generation(long value) implements Comparable<Generation> {
  public static final Generation NONE = new Generation(0);

  public Generation next() {
    return new Generation(value + 1);
  }

  public boolean isBelow(Generation other) {
    return value < other.value;
  }

  public Generation max(Generation other) {
    return isBelow(other) ? other : this;
  }

  @Override
  public int compareTo(Generation other) {
    return Long.compare(value, other.value);
  }

  @Override
  public String toString() {
    return Long.toString(value);
  }
}
