package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.support.HttpSender;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** JSON over HTTP with a token, bounded in time and size. No URL from a reply is ever used. */
final class ForgeHttp {
  static final JsonMapper JSON = new JsonMapper();
  static final int MAX_PAGES = 30;
  private static final int MAX_QUOTE_CHARS = 200;
  private static final int MAX_REPLY_MEBIBYTES = 16;

  private final ForgeOptions options;
  private final Duration requestTimeout;
  private final HttpSender http;

  ForgeHttp(ForgeOptions options, Duration requestTimeout) {
    this.options = options;
    this.requestTimeout = requestTimeout;
    this.http =
        new HttpSender(
            requestTimeout, options.caFile(), "give its authority's certificate as the CA file");
  }

  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** Any answer but a rate limit is returned. An empty body is not sent. */
  ForgeReply send(RequestPurpose purpose, String method, String path, Map<String, String> body)
      throws ForgeException {
    String token = token();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(options.apiUrl() + path).normalize())
            .header("Authorization", "Bearer " + token)
            .header("Accept", "application/json")
            .header("User-Agent", "fenceline");
    if (body.isEmpty()) {
      request.method(method, HttpRequest.BodyPublishers.noBody());
    } else {
      request
          .header("Content-Type", "application/json")
          .method(method, HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)));
    }
    HttpResponse<byte[]> response;
    try {
      response = http.send(request.build(), requestTimeout, MAX_REPLY_MEBIBYTES);
    } catch (HttpSender.SendException e) {
      throw new ForgeException(cannot(purpose, String.valueOf(e.getMessage())));
    }
    JsonNode json = parse(response.body());
    ForgeReply reply =
        new ForgeReply(
            purpose,
            response.statusCode(),
            response.headers(),
            json,
            redact(errorMessage(json), token));
    Optional<Duration> wait = reply.rateLimit();
    if (wait.isPresent()) {
      throw new ForgeException(
          cannot(purpose, "it limits requests; try again in " + wait.get().toSeconds() + " s"),
          wait.get());
    }
    return reply;
  }

  ForgeReply get(RequestPurpose purpose, String path) throws ForgeException {
    return send(purpose, "GET", path, Map.of());
  }

  /**
   * Shows each item of a list to a visitor, for as long as that returns true.
   *
   * @param path with a query, to which the page's number is added
   * @return false if there are more than {@link #MAX_PAGES} pages
   */
  boolean list(RequestPurpose purpose, String path, Predicate<JsonNode> visitor)
      throws ForgeException {
    for (int page = 1; page <= MAX_PAGES; page++) {
      ForgeReply reply = get(purpose, path + "&page=" + page);
      JsonNode items = successBody(reply);
      if (!items.isArray()) {
        throw unexpectedReply(purpose);
      }
      if (items.isEmpty() || !items.valueStream().allMatch(visitor) || !reply.hasNextPage()) {
        return true;
      }
    }
    return false;
  }

  /** The JSON of a success. A sign-in page with status 200 is none. */
  JsonNode successBody(ForgeReply reply) throws ForgeException {
    if (!reply.isSuccess()) {
      throw new ForgeException(refusal(reply));
    }
    if (reply.status() != 204 && !reply.json().isContainer()) {
      throw unexpectedReply(reply.purpose());
    }
    return reply.json();
  }

  ForgeException unexpectedReply(RequestPurpose purpose) {
    return new ForgeException(
        cannot(
            purpose,
            "the reply is not from %s's API; check the API URL".formatted(options.kind().title())));
  }

  String cannot(RequestPurpose purpose, String reason) {
    return "cannot " + purpose.action() + " in " + options + ": " + reason;
  }

  String refusal(ForgeReply reply) {
    String needs = "needs " + reply.purpose().permission(options.kind());
    String fix =
        switch (reply.status()) {
          case 401 -> "; the token is wrong or has expired; a new one " + needs;
          case 403 -> "; the token probably " + needs;
          case 404 -> "; check the API URL and the project; the token " + needs;
          case 301, 302, 303, 307, 308 ->
              "; a redirect is never followed, so give the final API URL and project name";
          default -> "";
        };
    String said = reply.message().isEmpty() ? "" : " (" + reply.message() + ")";
    return cannot(reply.purpose(), "status " + reply.status() + said + fix);
  }

  String token() throws ForgeException {
    String token;
    try {
      token = options.token().get().strip();
    } catch (UserException e) {
      throw new ForgeException("no token for " + options + ": " + e.getMessage());
    }
    // Checked here, because the HTTP client's error for a bad header would quote the token.
    if (!token.matches("\\p{Graph}+")) {
      throw new ForgeException(
          "the token for " + options + " must be one word of ASCII, and not empty");
    }
    return token;
  }

  private static JsonNode parse(byte[] body) {
    try {
      return JSON.readTree(body);
    } catch (JacksonException e) {
      return MissingNode.getInstance();
    }
  }

  private static String errorMessage(JsonNode json) {
    JsonNode words = json.has("message") ? json.path("message") : json.path("error");
    String summary = words.isContainer() ? words.toString() : words.asString("");
    // GitHub's message for a 422 is only "Validation Failed". The reason is in the first error.
    JsonNode error = json.at("/errors/0");
    String reason = error.isString() ? error.asString() : error.path("message").asString("");
    return summary.isEmpty() || reason.isEmpty() ? summary + reason : summary + ": " + reason;
  }

  /**
   * Removes the token from a reply's text and then shortens it. Cutting first could leave half a
   * token.
   */
  private static String redact(String text, String token) {
    String base64 = Base64.getEncoder().withoutPadding().encodeToString(token.getBytes(UTF_8));
    String clean =
        text.replace(token, "***").replace(escape(token), "***").replace(base64, "***").strip();
    return Printable.line(
        clean.length() > MAX_QUOTE_CHARS ? clean.substring(0, MAX_QUOTE_CHARS) + "…" : clean);
  }
}
