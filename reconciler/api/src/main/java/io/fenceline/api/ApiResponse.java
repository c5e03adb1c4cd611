package io.fenceline.api;

import io.fenceline.engine.store.Json;
import io.fenceline.support.UserException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What one node answered. */
public record ApiResponse(URI server, int status, JsonNode body) {
  private static final int UNAUTHORIZED = 401;
  private static final int FORBIDDEN = 403;
  private static final int SERVER_ERROR = 500;

  public boolean isSuccess() {
    return status / 100 == 2;
  }

  /** Whether another node might do better: this one is cut off, or lacks the token. */
  public boolean isWorthRetryingElsewhere() {
    return isServerError() || isUnauthorized() || body.path("stale").asBoolean(false);
  }

  boolean isUnauthorized() {
    return status == UNAUTHORIZED || body.path("login_failed").asBoolean(false);
  }

  boolean isForbidden() {
    return status == FORBIDDEN;
  }

  public boolean isServerError() {
    return status >= SERVER_ERROR;
  }

  public String detail() {
    return body.path("detail").asString(server + " answered with status " + status);
  }

  /** This answer, or a failure in the node's own words. */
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

  private <T> T read(JsonNode value, Class<T> type) {
    try {
      return Json.MAPPER.treeToValue(value, type);
    } catch (JacksonException e) {
      throw new UserException(
          "cannot understand the answer of " + server + ": use the fenceline version that it runs");
    }
  }
}
