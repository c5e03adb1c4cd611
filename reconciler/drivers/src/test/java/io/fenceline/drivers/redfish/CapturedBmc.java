package io.fenceline.drivers.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.drivers.support.DeviceJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Serves captured documents at their own addresses. It takes only the reset that the system offers,
 * and a PATCH only of properties that are there.
 */
final class CapturedBmc implements AutoCloseable {
  private static final String SYSTEMS = "/redfish/v1/Systems";

  final ObjectNode system;
  final List<String> missed = new CopyOnWriteArrayList<>();
  final List<String> refused = new CopyOnWriteArrayList<>();
  private final Map<String, ObjectNode> documents = new HashMap<>();
  private final HttpServer server;

  /** The file is a system's; a folder of the same name may hold the documents that it links to. */
  CapturedBmc(Path file) throws IOException {
    system = load(file);
    for (Path linked : jsonFiles(Path.of(file.toString().replaceFirst("\\.json$", "")))) {
      load(linked);
    }
    ObjectNode collection = JsonMapper.shared().createObjectNode();
    collection.putArray("Members").addObject().put("@odata.id", RedfishResource.linkTarget(system));
    documents.put(key(SYSTEMS), collection);
    server = HttpServer.create(RedfishFixture.ANY_PORT, 0);
    server.createContext("/", this::serve);
    server.start();
  }

  static List<Path> jsonFiles(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".json")).sorted().toList();
    }
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Whether any of the documents gives this address. */
  synchronized boolean linksTo(String path) {
    return documents.values().stream()
        .flatMap(document -> document.findValuesAsString("@odata.id").stream())
        .anyMatch(path::equals);
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private ObjectNode load(Path file) throws IOException {
    ObjectNode document =
        (ObjectNode)
            DeviceJson.object(Files.readString(file))
                .orElseThrow(() -> new AssertionError("the driver cannot parse " + file));
    documents.put(key(RedfishResource.linkTarget(document)), document);
    return document;
  }

  private synchronized void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      ObjectNode document = documents.get(key(path));
      JsonNode body = JsonMapper.shared().readTree(exchange.getRequestBody());
      if (!exchange.getRequestMethod().equals("GET")) {
        boolean taken =
            exchange.getRequestMethod().equals("POST")
                ? reset(path, body.path("ResetType").asString(""))
                : document != null && merge(body, document);
        if (!taken) {
          refused.add(exchange.getRequestMethod() + " " + path + " " + body);
        }
        exchange.sendResponseHeaders(taken ? 204 : 422, -1);
      } else if (document == null) {
        missed.add(path);
        exchange.sendResponseHeaders(404, -1);
      } else {
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(document.toString().getBytes(UTF_8));
      }
    }
  }

  private boolean reset(String path, String type) {
    JsonNode action = system.path("Actions").path("#ComputerSystem.Reset");
    JsonNode allowed = action.path("ResetType@Redfish.AllowableValues");
    boolean offered =
        path.equals(action.path("target").asString(""))
            && (allowed.isEmpty()
                || allowed.valueStream().map(DeviceJson::text).anyMatch(type::equals));
    if (offered) {
      system.put("PowerState", type.equals("ForceOff") ? "Off" : "On");
    }
    return offered;
  }

  private static boolean merge(JsonNode patch, ObjectNode document) {
    for (Map.Entry<String, JsonNode> property : patch.properties()) {
      JsonNode old = document.path(property.getKey());
      if (old.isString() && property.getValue().isString()) {
        document.set(property.getKey(), property.getValue());
      } else if (!(old instanceof ObjectNode section) || !merge(property.getValue(), section)) {
        return false;
      }
    }
    return true;
  }

  /** iLO spells one address in several ways. */
  private static String key(String path) {
    return path.replaceFirst("/$", "").toLowerCase(Locale.ROOT);
  }
}
