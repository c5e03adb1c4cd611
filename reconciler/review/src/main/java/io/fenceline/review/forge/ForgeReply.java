package io.fenceline.review.forge;

import java.net.http.HttpHeaders;
import tools.jackson.databind.JsonNode;

/**
 * What a forge answered.
 *
 * @param json a missing node if the body is not JSON
 * @param message a refusal's own words, fit to be shown
 */
record ForgeReply(
    RequestPurpose purpose, int status, HttpHeaders headers, JsonNode json, String message) {
  boolean isSuccess() {
    return status / 100 == 2;
  }

  /** Forges answer 404 for what a token may not see. */
  boolean isDenied() {
    return status == 401 || status == 403 || status == 404;
  }

  boolean hasNextPage() {
    return headers.allValues("link").stream().anyMatch(link -> link.contains("rel=\"next\""))
        || !headers.firstValue("x-next-page").orElse("").isBlank();
  }
}
