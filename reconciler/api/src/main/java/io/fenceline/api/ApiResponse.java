package io.fenceline.api;

import io.fenceline.engine.store.Json;
import io.fenceline.support.UserException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** One node's response, with its JSON body. */
public record ApiResponse(URI server, int status, JsonNode body) {

  public boolean isSuccess() {
    return status / 100 == 2;
  }

  /**
   * Whether another node might do better: this one failed, has no quorum, or does not know the
   * token. A revoked token is not offered to another node, which may be cut off and still accept
   * it.
   */
  public boolean isWorthRetryingElsewhere() {
    return isServerError()
        || (isUnauthorized() && !body.path("token_revoked").asBoolean(false))
        || isStale();
  }

  /** Whether the node has no quorum; see {@link Freshness}. */
  public boolean isStale() {
    return body.path("stale").asBoolean(false);
  }

  private boolean isUnauthorized() {
    return status == 401 || body.path("login_failed").asBoolean(false);
  }

  /** Whether the token is unknown, expired, or not allowed to make the call. */
  boolean refusesToken() {
    return isUnauthorized() || status == 403;
  }

  /** Whether the leader refused a command, or the node a restore. */
  public boolean isConflict() {
    return status == 409;
  }

  public boolean isServerError() {
    return status >= 500;
  }

  public String detail() {
    return body.path("detail").asString(server + " answered with status " + status);
  }

  /** Returns this response if it is a success, and otherwise throws the node's own message. */
  public ApiResponse orFail() {
    if (!isSuccess()) {
      throw new UserException(detail());
    }
    return this;
  }

  public <T> T as(Class<T> type) {
    return read(body, type);
  }

  public <T> List<T> list(String member, Class<T> type) {
    return body.path(member).valueStream().map(item -> read(item, type)).toList();
  }

  /** The cursor of the next page. */
  public Optional<String> nextCursor() {
    return Optional.ofNullable(body.get("next")).filter(n -> !n.isNull()).map(JsonNode::asString);
  }

  public <T> T read(JsonNode value, Class<T> type) {
    try {
      return Json.MAPPER.treeToValue(value, type);
    } catch (JacksonException e) {
      throw new UserException(
          "cannot understand the answer of " + server + ": use the fenceline version that it runs");
    }
  }
}
