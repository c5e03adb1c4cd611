package io.fenceline.driver;

/** How a workload would get back to following the owner. */
public record StandbyRoute(Kind kind, String detail) {
  /** The ways back, from the cheapest. */
  public enum Kind {
    REJOIN,
    REWIND,
    REBUILD,
    UNKNOWN,
    /** It has no data, so the owner is copied and nothing is discarded. */
    BUILD,
    /** The work would fail, for the reason in the detail. */
    BLOCKED
  }
}
