package io.fenceline.standins.redfish;

import static io.fenceline.standins.redfish.StandInReply.link;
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
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A Redfish service with one system, id {@code 1}. It starts in OpenBMC's shape, with the restore
 * policy always-on.
 */
public final class RedfishBmc implements AutoCloseable {
  public static final int HANG_UP = 0;
  public static final int AS_USUAL = 200;

  private static final String SYSTEMS = "/redfish/v1/Systems";
  private static final String SECOND_PAGE = "$skip=1";
  private static final int MAX_REQUEST_BYTES = 64 * 1024;

  private final Set<Quirk> quirks = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newFixedThreadPool(4);
  private final AtomicInteger refusedLogins = new AtomicInteger();
  private final AtomicInteger resets = new AtomicInteger();
  private final AtomicInteger requests = new AtomicInteger();
  private final AtomicInteger patches = new AtomicInteger();
  private final Queue<Integer> strayStatuses = new ConcurrentLinkedQueue<>();
  private final PolicySetting policy = new PolicySetting(quirks);
  private final StandInSystem system;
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
    this.system = new StandInSystem(power, quirks, policy, UUID.randomUUID().toString());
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

  public StandInRestorePolicy restorePolicy() {
    return policy.current();
  }

  public void restorePolicy(StandInRestorePolicy current) {
    policy.current(current);
  }

  /** Stages a change of the BIOS setting, which the next power-on applies. */
  public void pendingRestorePolicy(StandInRestorePolicy pending) {
    policy.stage(pending);
  }

  public void imitate(Vendor vendor) {
    policy.vendor(vendor);
  }

  public void enable(Quirk quirk) {
    quirks.add(quirk);
  }

  public void disable(Quirk quirk) {
    quirks.remove(quirk);
  }

  /**
   * Answers the next requests with these statuses, and does not act on them. A 429 asks for a
   * second's wait, {@link #HANG_UP} drops the connection, and {@link #AS_USUAL} lets one through.
   */
  public void answerNextWith(List<Integer> statuses) {
    strayStatuses.addAll(statuses);
  }

  /** How many requests of any kind arrived. */
  public int requests() {
    return requests.get();
  }

  /** How many PATCH requests arrived, whatever came of them. */
  public int patches() {
    return patches.get();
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
    requests.incrementAndGet();
    boolean isBios = exchange.getRequestURI().getPath().equals(PolicySetting.BIOS);
    if (quirks.contains(Quirk.HANGS) || (isBios && quirks.contains(Quirk.BIOS_HANGS))) {
      return;
    }
    try (exchange) {
      byte[] body = exchange.getRequestBody().readNBytes(MAX_REQUEST_BYTES);
      int status = Objects.requireNonNullElse(strayStatuses.poll(), AS_USUAL);
      if (status == AS_USUAL) {
        send(exchange, answer(exchange, body));
      } else if (status != HANG_UP) {
        StandInReply reply = StandInReply.of(status);
        send(exchange, status == 429 ? reply.header("Retry-After", "1") : reply);
      }
    }
  }

  private StandInReply answer(HttpExchange exchange, byte[] body) {
    if (!authorization.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      refusedLogins.incrementAndGet();
      return StandInReply.of(401).header("WWW-Authenticate", "Basic realm=\"BMC\"");
    }
    if (quirks.contains(Quirk.SERVER_ERROR)) {
      return StandInReply.of(500);
    }
    if (quirks.contains(Quirk.ECHOES_LOGIN)) {
      byte[] login = Base64.getDecoder().decode(authorization.substring("Basic ".length()));
      return StandInReply.error(403, new String(login, UTF_8) + " is locked: " + authorization);
    }
    String path = exchange.getRequestURI().getPath().replaceFirst("/$", "");
    return switch (exchange.getRequestMethod()) {
      case "GET" -> get(path, exchange.getRequestURI().getQuery());
      case "PATCH" -> {
        patches.incrementAndGet();
        yield system.patch(path, json(body), exchange.getRequestHeaders().getFirst("If-Match"));
      }
      case "POST" -> {
        if (!path.equals(StandInSystem.RESET_PATH)) {
          yield StandInReply.of(404);
        }
        resets.incrementAndGet();
        yield system.reset(json(body).path("ResetType").asString(""));
      }
      default -> StandInReply.of(405);
    };
  }

  private StandInReply get(String path, @Nullable String query) {
    return switch (path) {
      case "/redfish/v1" -> StandInReply.of(200, Map.of("Systems", link(SYSTEMS)));
      case SYSTEMS -> StandInReply.of(200, systems(SECOND_PAGE.equals(query)));
      case StandInSystem.NEIGHBOUR -> StandInReply.of(200, Map.of("Id", "2", "PowerState", "Off"));
      default -> system.get(path);
    };
  }

  private Map<String, Object> systems(boolean secondPage) {
    List<Map<String, String>> members = system.neighbourhood();
    if (!quirks.contains(Quirk.PAGES)) {
      return Map.of("Members", members);
    }
    return secondPage
        ? Map.of("Members", members.subList(1, members.size()))
        : Map.of(
            "Members",
            members.subList(0, 1),
            "Members@odata.nextLink",
            SYSTEMS + "?" + SECOND_PAGE);
  }

  /** Empty when the body is not JSON, which the system then refuses like any unknown value. */
  private static JsonNode json(byte[] body) {
    try {
      return JsonMapper.shared().readTree(body);
    } catch (JacksonException e) {
      return JsonMapper.shared().missingNode();
    }
  }

  private static void send(HttpExchange exchange, StandInReply reply) throws IOException {
    reply.headers().forEach(exchange.getResponseHeaders()::set);
    // On a kept connection, delayed acknowledgements would add 40 ms to every reply.
    exchange.getResponseHeaders().set("Connection", "close");
    if (reply.document() == null) {
      exchange.sendResponseHeaders(reply.status(), -1);
      return;
    }
    byte[] bytes = JsonMapper.shared().writeValueAsBytes(reply.document());
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(reply.status(), bytes.length);
    exchange.getResponseBody().write(bytes);
  }
}
