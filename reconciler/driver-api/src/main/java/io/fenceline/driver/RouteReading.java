package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * What a route does now.
 *
 * @param held whether it keeps clients waiting; null if that cannot be read
 * @param detail where it points, for an operator
 */
public record RouteReading(Pointing pointing, @Nullable Boolean held, String detail) {
  /** How the route stands to the destination that it was asked about. */
  public enum Pointing {
    /** It sends clients there, and to no other site. */
    THERE,
    /** It sends them to another site as well or instead, or nowhere. */
    ELSEWHERE,
    /** It cannot be read. It is then pointed once after each change of owner. */
    UNCHECKED
  }
}
