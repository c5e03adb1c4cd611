package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.openapi.OpenApi;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Holds {@code openapi.yaml} to the routes, and to what each says that it takes. */
class OpenApiRoutesTest extends ApiFixture {
  private static final Set<String> CONSOLE_FILES = Set.of("/", "/console/{file}");
  private static final Set<String> IGNORE_THEIR_QUERY =
      Set.of("GET /healthz", "GET /readyz", "GET /metrics", "POST /api/v1/webhook");

  private final Map<String, JsonNode> operations = new TreeMap<>();

  OpenApiRoutesTest() {
    Json.MAPPER
        .readTree(OpenApi.json())
        .path("paths")
        .forEachEntry(
            (path, item) ->
                item.forEachEntry(
                    (method, operation) ->
                        operations.put(method.toUpperCase(Locale.ROOT) + " " + path, operation)));
  }

  @Test
  void itHasEveryRouteWithItsRoleAndNoOther() {
    assertThat(operations.entrySet())
        .map(each -> each.getKey() + " " + each.getValue().path("x-role").asString("open"))
        .containsExactlyInAnyOrderElementsOf(
            server.routes().stream()
                .filter(route -> !route.method().equals("HEAD"))
                .filter(route -> !CONSOLE_FILES.contains(route.path()))
                .map(route -> route + " " + Objects.toString(route.role(), "open"))
                .toList());
    assertThat(operations.values())
        .allMatch(operation -> operation.has("x-role") != operation.has("security"))
        .map(operation -> operation.required("operationId"))
        .doesNotHaveDuplicates();
  }

  @Test
  void itHasExactlyTheParametersThatEachRouteTakes() {
    operations.forEach(
        (route, operation) -> {
          assertThat(parameters(operation, "path"))
              .as(route)
              .isEqualTo(
                  Pattern.compile("\\{(\\w+)}")
                      .matcher(route)
                      .results()
                      .map(m -> m.group(1))
                      .toList());
          if (!IGNORE_THEIR_QUERY.contains(route)) {
            assertThat(parameters(operation, "query"))
                .as(route)
                .containsExactlyInAnyOrderElementsOf(accepted(route, "?unknown=1", "", 400));
          }
        });
  }

  @Test
  void itHasExactlyTheFieldsThatEachBodyTakes() {
    operations.forEach(
        (route, operation) -> {
          JsonNode schema = operation.at("/requestBody/content/application~1json/schema");
          if (!schema.isMissingNode()) {
            Collection<String> fields = schema.path("properties").propertyNames();
            assertThat(fields)
                .as(route)
                .containsExactlyInAnyOrderElementsOf(accepted(route, "", "{\"unknown\":1}", 422));
          }
        });
  }

  /** The names that a route lists as it refuses an unknown one. */
  private List<String> accepted(String route, String query, String body, int status) {
    String[] words = route.replaceAll("\\{\\w+}", "erp").split(" ", 2);
    String token = tokens.get(TokenRole.ADMIN);
    String detail =
        problem(send(token, words[0], words[1] + query, body), status).path("detail").asString();
    String names = detail.replaceFirst(".*(which takes|the fields are) ?", "");
    return names.matches("none|") ? List.of() : List.of(names.split(", ", -1));
  }

  private static List<String> parameters(JsonNode operation, String place) {
    return operation
        .path("parameters")
        .valueStream()
        .filter(parameter -> parameter.path("in").asString().equals(place))
        .map(parameter -> parameter.path("name").asString())
        .toList();
  }
}
