package io.fenceline.server.http;

import io.fenceline.model.access.TokenRole;
import org.jspecify.annotations.Nullable;

/**
 * One method on one path, and who may call it. Every GET has a HEAD beside it.
 *
 * @param path with its parameters in braces
 * @param role the least that it takes, or null if it needs no token
 */
public record Route(String method, String path, @Nullable TokenRole role, TokenScope reach) {
  /** What the route does for a token that covers only some plans. */
  public enum TokenScope {
    /** It needs no token. */
    OPEN,
    /** It serves the plan in its path, if the token covers that. */
    ONE_PLAN,
    /** Its handler leaves out the plans that the token does not cover. */
    COVERED_PLANS,
    /** It refuses. */
    EVERY_PLAN
  }

  @Override
  public String toString() {
    return method + " " + path;
  }
}
