package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * A forge's API on loopback, written from its documentation, holding the one project {@link
 * #PROJECT}. It has no Git: a test says which commit is a pull request's head.
 */
public abstract class FakeForge implements AutoCloseable {
  public static final String PROJECT = "ops/plans";

  /** The account that {@link #token} belongs to. */
  public static final String BOT = "fenceline";

  /** {@code APP} is GitHub's Actions or App token: it writes, but is no user. */
  public enum Access {
    READ,
    WRITE,
    APP
  }

  public record Comment(long id, int number, String author, String body) {}

  /** {@code state} is the forge's own word. */
  public record Status(String commit, String context, String state, String description) {}

  /** {@code path} is as it was sent, escapes included. */
  public record Request(String method, String path, Map<String, String> query, JsonNode body) {
    String text(String field) {
      return body.path(field).asString("");
    }

    int number(String parameter, int usual) {
      return query.containsKey(parameter) ? Integer.parseInt(query.get(parameter)) : usual;
    }
  }

  /** The body is sent as JSON, unless the status is 204. */
  public record Response(int status, Map<String, String> headers, Object body) {
    public static Response of(int status, Object body) {
      return new Response(status, Map.of(), body);
    }

    public static Response refusal(int status, String message) {
      return of(status, Map.of("message", message));
    }
  }

  record Caller(String account, Access access) {}

  private final ForgeKind kind;
  private final String root;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final Map<String, Caller> callers = new HashMap<>();
  private final List<String> accounts = new ArrayList<>();
  private final List<PullRequest> newestFirst = new ArrayList<>();
  private final Map<Long, Comment> comments = new TreeMap<>();
  private final List<Status> statuses = new ArrayList<>();
  private final String token = createToken(BOT, Access.WRITE);

  /** GitHub's ids no longer fit an int. */
  private long lastCommentId = 3_000_000_000L;

  private volatile Function<Request, Optional<Response>> interceptor = request -> Optional.empty();

  FakeForge(ForgeKind kind, String root) {
    this.kind = kind;
    this.root = root;
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  /** Called under this object's lock, for a known token. */
  abstract Response answer(Request request, Caller caller);

  public URI apiUrl() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + root);
  }

  public String token() {
    return token;
  }

  public ForgeOptions options() {
    return options(token);
  }

  public ForgeOptions options(String otherToken) {
    return new ForgeOptions(kind, apiUrl(), PROJECT, () -> otherToken, null);
  }

  public final synchronized String createToken(String account, Access access) {
    String created = UUID.randomUUID().toString();
    callers.put(created, new Caller(account, access));
    return created;
  }

  /** Opens, changes or closes a pull request, which becomes the most recently updated. */
  public synchronized void put(PullRequest request) {
    newestFirst.removeIf(old -> old.number() == request.number());
    newestFirst.add(0, request);
  }

  public synchronized Comment addComment(int number, String author, String body) {
    return store(new Comment(++lastCommentId, number, author, body));
  }

  public synchronized void deleteComment(long id) {
    comments.remove(id);
  }

  /** Oldest first. */
  public synchronized List<Comment> comments(int number) {
    return comments.values().stream().filter(comment -> comment.number() == number).toList();
  }

  /** Every status that was set on a commit, oldest first. */
  public synchronized List<Status> statuses(String commit) {
    return statuses.stream().filter(status -> status.commit().equals(commit)).toList();
  }

  public List<Request> requests() {
    return List.copyOf(requests);
  }

  /** Sees each request first, and may answer it or block; closing the server interrupts it. */
  public void intercept(Function<Request, Optional<Response>> first) {
    interceptor = first;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  int accountId(String account) {
    if (!accounts.contains(account)) {
      accounts.add(account);
    }
    return accounts.indexOf(account) + 1;
  }

  List<PullRequest> pullRequests() {
    return List.copyOf(newestFirst);
  }

  Optional<PullRequest> pullRequest(String number) {
    return newestFirst.stream().filter(p -> p.number() == Integer.parseInt(number)).findFirst();
  }

  Optional<Comment> comment(String id) {
    return Optional.ofNullable(comments.get(Long.valueOf(id)));
  }

  Comment edit(Comment old, String body) {
    return store(new Comment(old.id(), old.number(), old.author(), body));
  }

  void addStatus(Status status) {
    statuses.add(status);
  }

  /** One page of at most 100, with the Link header that both forges send. */
  Response page(Request request, List<?> all, int usualSize) {
    int size = Math.min(100, request.number("per_page", usualSize));
    int page = request.number("page", 1);
    String next =
        "<%s?page=%d>; rel=\"next\"".formatted(apiUrl().resolve(request.path()), page + 1);
    return new Response(
        200,
        page * size < all.size() ? Map.of("Link", next) : Map.of(),
        all.stream().skip((page - 1L) * size).limit(size).toList());
  }

  private Comment store(Comment comment) {
    comments.put(comment.id(), comment);
    return comment;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Request request = read(exchange);
      requests.add(request);
      String authorization = exchange.getRequestHeaders().getFirst("Authorization");
      Response response =
          interceptor.apply(request).orElseGet(() -> authorized(request, authorization));
      byte[] body = ForgeHttp.JSON.writeValueAsBytes(response.body());
      response.headers().forEach(exchange.getResponseHeaders()::set);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      // On a reused connection, this server's separate writes would each wait for a delayed ACK.
      exchange.getResponseHeaders().set("Connection", "close");
      exchange.sendResponseHeaders(response.status(), response.status() == 204 ? -1 : body.length);
      if (response.status() != 204) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  private synchronized Response authorized(Request request, String authorization) {
    Caller caller = callers.get(String.valueOf(authorization).replaceFirst("^Bearer ", ""));
    return caller == null ? Response.refusal(401, "Bad credentials") : answer(request, caller);
  }

  private static Request read(HttpExchange exchange) throws IOException {
    URI uri = exchange.getRequestURI();
    Map<String, String> query = new HashMap<>();
    for (String pair : Objects.requireNonNullElse(uri.getRawQuery(), "").split("&", -1)) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2) {
        query.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
      }
    }
    JsonNode body = ForgeHttp.JSON.readTree(exchange.getRequestBody().readAllBytes());
    return new Request(exchange.getRequestMethod(), uri.getRawPath(), query, body);
  }
}
