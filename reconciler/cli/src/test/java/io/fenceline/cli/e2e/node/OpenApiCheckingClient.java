package io.fenceline.cli.e2e.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.Error;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.fenceline.engine.store.Json;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A client that holds each request and answer to the OpenAPI document that its node serves. */
final class OpenApiCheckingClient {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final String JSON = "application/json";

  private final SchemaRegistry schemas =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          builder -> builder.schemaLoader(loader -> loader.fetchRemoteResources(false)));
  private final String url;
  private final String token;
  private final JsonNode document;
  private final Set<String> unseen = new TreeSet<>();

  OpenApiCheckingClient(String url, String token) {
    this.url = url;
    this.token = token;
    document = Json.MAPPER.readTree(send("GET", "/api/v1/openapi.json", new byte[0]).body());
    unseen.addAll(document.path("paths").findValuesAsString("operationId"));
    for (JsonNode reference : document.findValues("$ref")) {
      assertThat(document.at(reference.asString().substring(1)).isObject())
          .as("%s", reference)
          .isTrue();
    }
    var dialect = SchemaLocation.of(SpecificationVersion.DRAFT_2020_12.getDialectId());
    for (JsonNode schema : document.at("/components/schemas")) {
      assertThat(schemas.getSchema(dialect).validate(schema)).isEmpty();
    }
    // The document lets answers gain fields. Here, one that it lacks is a fault.
    close(document);
  }

  /** The operations that have not yet succeeded. */
  Set<String> unseen() {
    return unseen;
  }

  /** The body is JSON with single quotes. */
  JsonNode call(int status, String request, String body) {
    return json(call(status, request, body.replace('\'', '"').getBytes(UTF_8)));
  }

  JsonNode call(int status, String request) {
    return call(status, request, "");
  }

  HttpResponse<String> call(int status, String request, byte[] body, String... headers) {
    String[] words = request.split(" ", 2);
    JsonNode operation = operation(words[0], words[1].replaceFirst("\\?.*", ""));
    HttpResponse<String> answer = send(words[0], words[1], body, headers);
    assertThat(answer.statusCode()).as("%s: %s", request, answer.body()).isEqualTo(status);

    JsonNode wanted = operation.at("/requestBody/content").path(JSON).path("schema");
    if (!wanted.isMissingNode()) {
      JsonNode sent = Json.MAPPER.readTree(body.length == 0 ? "{}".getBytes(UTF_8) : body);
      assertThat(errors(wanted, sent).isEmpty()).as("%s is valid", sent).isEqualTo(status != 422);
    }
    JsonNode responses = operation.path("responses");
    JsonNode response = responses.path(responses.has("" + status) ? "" + status : "default");
    if (response.has("$ref")) {
      response = document.at(response.path("$ref").asString().substring(1));
    }
    JsonNode schema = response.path("content").path(mediaType(answer)).path("schema");
    assertThat(schema.isObject()).as("%s may answer %s", request, mediaType(answer)).isTrue();
    assertThat(errors(schema, json(answer))).as("%s: %s", request, answer.body()).isEmpty();
    if (status / 100 == 2) {
      unseen.remove(operation.path("operationId").asString());
    }
    return answer;
  }

  private JsonNode operation(String method, String path) {
    return document.path("paths").properties().stream()
        .filter(each -> path.matches(each.getKey().replaceAll("\\{\\w+}", "[^/]+")))
        .map(each -> each.getValue().required(method.toLowerCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow();
  }

  private List<Error> errors(JsonNode schema, JsonNode value) {
    ObjectNode whole = (ObjectNode) schema.deepCopy();
    whole.set("$defs", document.at("/components/schemas"));
    return schemas
        .getSchema(whole.toString().replace("#/components/schemas/", "#/$defs/"))
        .validate(value);
  }

  private static void close(JsonNode node) {
    node.forEach(OpenApiCheckingClient::close);
    if (node.has("properties") && !node.has("additionalProperties")) {
      ((ObjectNode) node).put("additionalProperties", false);
    }
  }

  private static JsonNode json(HttpResponse<String> answer) {
    return mediaType(answer).matches(".*[/+]json")
        ? Json.MAPPER.readTree(answer.body())
        : Json.MAPPER.valueToTree(answer.body());
  }

  private static String mediaType(HttpResponse<String> answer) {
    return answer.headers().firstValue("Content-Type").orElseThrow().replaceFirst(";.*", "");
  }

  private HttpResponse<String> send(String method, String path, byte[] body, String... headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Authorization", "Bearer " + token)
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body));
    if (headers.length > 0) {
      request.headers(headers);
    }
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }
}
