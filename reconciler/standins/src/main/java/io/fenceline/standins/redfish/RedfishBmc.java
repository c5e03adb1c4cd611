package io.fenceline.standins.redfish;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** A Redfish service with one system, id {@code 1}, whose restore policy starts as always-on. */
public final class RedfishBmc implements AutoCloseable {
  private static final String SYSTEMS = "/redfish/v1/Systems";
  private static final int MAX_REQUEST_BYTES = 64 * 1024;

  private final Set<Quirk> quirks = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newFixedThreadPool(4);
  private final AtomicInteger refusedLogins = new AtomicInteger();
  private final AtomicInteger resets = new AtomicInteger();
  private final ComputerSystem system;
  private final String authorization;
  private final @Nullable SSLContext tls;
  private InetSocketAddress address;
  private @Nullable HttpServer server;

  private RedfishBmc(
      InetSocketAddress address,
      String username,
      String password,
      PowerSwitch power,
      @Nullable SSLContext tls) {
    this.address = address;
    this.tls = tls;
    this.system = new ComputerSystem(power, quirks, UUID.randomUUID().toString());
    this.authorization =
        "Basic " + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
  }

  /** Serves plain HTTP. Port 0 takes any free port. */
  public static RedfishBmc start(
      InetSocketAddress address, String username, String password, PowerSwitch power) {
    return start(address, username, password, power, null);
  }

  /** Serves HTTPS when given a TLS context. */
  public static RedfishBmc start(
      InetSocketAddress address,
      String username,
      String password,
      PowerSwitch power,
      @Nullable SSLContext tls) {
    RedfishBmc bmc = new RedfishBmc(address, username, password, power, tls);
    bmc.comeBack();
    return bmc;
  }

  /** The value for a target's {@code url}. */
  public synchronized String url() {
    String host = address.getAddress().getHostAddress();
    return (tls == null ? "http://" : "https://")
        + (host.contains(":") ? "[" + host + "]" : host)
        + ":"
        + address.getPort();
  }

  public String uuid() {
    return system.uuid();
  }

  public String serial() {
    return system.serial();
  }

  public RestorePolicy restorePolicy() {
    return system.policy();
  }

  public void restorePolicy(RestorePolicy policy) {
    system.policy(policy);
  }

  public void enable(Quirk quirk) {
    quirks.add(quirk);
  }

  public void disable(Quirk quirk) {
    quirks.remove(quirk);
  }

  /** How many requests had a wrong login. */
  public int refusedLogins() {
    return refusedLogins.get();
  }

  /** How many reset requests arrived, whatever came of them. */
  public int resets() {
    return resets.get();
  }

  /** Closes the port and every connection. The host's power is left as it is. */
  public synchronized void goDark() {
    if (server != null) {
      server.stop(0);
      server = null;
    }
  }

  /** Listens again on the same port. */
  public synchronized void comeBack() {
    if (server != null) {
      return;
    }
    try {
      server = listen();
    } catch (IOException e) {
      throw new UncheckedIOException("cannot listen on " + address, e);
    }
    address = new InetSocketAddress(address.getAddress(), server.getAddress().getPort());
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  @Override
  public void close() {
    goDark();
    threads.shutdownNow();
  }

  private HttpServer listen() throws IOException {
    if (tls == null) {
      return HttpServer.create(address, 0);
    }
    HttpsServer secure = HttpsServer.create(address, 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(tls));
    return secure;
  }

  private void serve(HttpExchange exchange) throws IOException {
    if (quirks.contains(Quirk.HANGS)) {
      return;
    }
    try (exchange) {
      byte[] body = exchange.getRequestBody().readNBytes(MAX_REQUEST_BYTES);
      // On a kept connection, delayed acknowledgements would add 40 ms to every reply.
      exchange.getResponseHeaders().set("Connection", "close");
      if (!authorization.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
        refusedLogins.incrementAndGet();
        exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"BMC\"");
        send(exchange, 401);
      } else if (quirks.contains(Quirk.SERVER_ERROR)) {
        send(exchange, 500);
      } else {
        route(exchange, body);
      }
    }
  }

  private void route(HttpExchange exchange, byte[] body) throws IOException {
    String path = exchange.getRequestURI().getPath().replaceFirst("/$", "");
    switch (exchange.getRequestMethod() + " " + path) {
      case "GET /redfish/v1" -> send(exchange, Map.of("Systems", link(SYSTEMS)));
      case "GET " + SYSTEMS -> send(exchange, Map.of("Members", members()));
      case "GET " + SYSTEMS + "/2" -> send(exchange, Map.of("Id", "2", "PowerState", "Off"));
      case "GET " + ComputerSystem.PATH -> {
        if (!quirks.contains(Quirk.NO_ETAG)) {
          String weak = quirks.contains(Quirk.WEAK_ETAG) ? "W/" : "";
          exchange.getResponseHeaders().set("ETag", weak + system.etag());
        }
        send(exchange, system.read());
      }
      case "PATCH " + ComputerSystem.PATH -> {
        String ifMatch = exchange.getRequestHeaders().getFirst("If-Match");
        send(exchange, system.patch(field(body, "PowerRestorePolicy"), ifMatch));
      }
      case "POST " + ComputerSystem.RESET_PATH -> {
        resets.incrementAndGet();
        send(exchange, system.reset(field(body, "ResetType")));
      }
      default -> send(exchange, 404);
    }
  }

  private List<Map<String, String>> members() {
    return quirks.contains(Quirk.TWO_SYSTEMS)
        ? List.of(link(SYSTEMS + "/2"), link(ComputerSystem.PATH))
        : List.of(link(ComputerSystem.PATH));
  }

  private static Map<String, String> link(String path) {
    return Map.of("@odata.id", path);
  }

  /** Empty when the body is not JSON, which the system then refuses like any unknown value. */
  private static String field(byte[] body, String name) {
    try {
      return JsonMapper.shared().readTree(body).path(name).asString("");
    } catch (JacksonException e) {
      return "";
    }
  }

  private static void send(HttpExchange exchange, int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
  }

  private static void send(HttpExchange exchange, Map<String, ?> document) throws IOException {
    byte[] bytes = JsonMapper.shared().writeValueAsBytes(document);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, bytes.length);
    exchange.getResponseBody().write(bytes);
  }
}
