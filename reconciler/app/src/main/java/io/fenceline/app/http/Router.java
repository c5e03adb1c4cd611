package io.fenceline.app.http;

import io.fenceline.app.http.Route.Reach;
import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.Token;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Adds routes, each behind a role, and lets them answer when a future completes. A route under
 * {@link #PLAN} needs a token that covers that plan. Any other needs one that covers every plan,
 * unless it is added with {@link #getAs}.
 */
final class Router {
  static final String PLANS = "/api/v1/availability-plans";
  static final String PLAN = PLANS + "/{plan}";

  private static final String ROUTE = "fenceline.route";

  /** Left alone, Javalin answers any HEAD with 200, which a load balancer takes for "active". */
  private static final List<HandlerType> READS = List.of(HandlerType.GET, HandlerType.HEAD);

  /** The node bounds its own futures well below this; it only keeps a bug from holding a socket. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(25);

  private final RoutesConfig routes;
  private final Gate gate;
  private final List<Route> added = new ArrayList<>();
  private final Executor requestThreads;

  Router(RoutesConfig routes, Gate gate, Executor requestThreads) {
    this.routes = routes;
    this.gate = gate;
    this.requestThreads = requestThreads;
  }

  /** The method and pattern that served a request: a label with few values. */
  static String routeOf(Context context) {
    return Objects.requireNonNullElse(context.attribute(ROUTE), "none");
  }

  /** Every route so far, in the order of adding. */
  List<Route> routes() {
    return List.copyOf(added);
  }

  /** A GET that needs no token. */
  void open(String path, Consumer<Context> handler) {
    READS.forEach(method -> add(method, path, null, Reach.OPEN, handler));
  }

  void get(String path, Consumer<Context> handler) {
    for (HandlerType method : READS) {
      guard(method, path, Role.VIEWER, reachOf(path), (context, token) -> handler.accept(context));
    }
  }

  /** A GET whose handler must leave out the plans that the token does not {@link Token#covers}. */
  void getAs(String path, BiConsumer<Context, Token> handler) {
    Reach reach = path.startsWith(PLAN) ? Reach.ONE_PLAN : Reach.COVERED_PLANS;
    READS.forEach(method -> guard(method, path, Role.VIEWER, reach, handler));
  }

  /** A GET for more than a viewer, which no HEAD starts. */
  void get(String path, Role role, Consumer<Context> handler) {
    guard(HandlerType.GET, path, role, reachOf(path), (context, token) -> handler.accept(context));
    guard(HandlerType.HEAD, path, role, reachOf(path), (context, token) -> {});
  }

  void post(String path, Role role, BiConsumer<Context, Token> handler) {
    guard(HandlerType.POST, path, role, reachOf(path), handler);
  }

  /** A POST that proves itself some other way than by a token. */
  void openPost(String path, Consumer<Context> handler) {
    add(HandlerType.POST, path, null, Reach.OPEN, handler);
  }

  /** Frees the request's thread, and answers on another: never on the node's own loop. */
  <T> void later(Context context, Supplier<CompletableFuture<T>> question, Consumer<T> answer) {
    context.future(
        () ->
            question
                .get()
                .copy()
                .orTimeout(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .handleAsync(
                    (value, thrown) -> {
                      try {
                        if (thrown == null) {
                          answer.accept(value);
                        } else {
                          Errors.send(thrown, context);
                        }
                      } catch (RuntimeException e) {
                        Errors.send(e, context);
                      }
                      return context;
                    },
                    requestThreads));
  }

  private static Reach reachOf(String path) {
    return path.startsWith(PLAN) ? Reach.ONE_PLAN : Reach.EVERY_PLAN;
  }

  private void guard(
      HandlerType method, String path, Role role, Reach reach, BiConsumer<Context, Token> handler) {
    add(
        method,
        path,
        role,
        reach,
        context -> handler.accept(context, gate.admit(context, role, reach)));
  }

  private void add(
      HandlerType method,
      String path,
      @Nullable Role role,
      Reach reach,
      Consumer<Context> handler) {
    Route route = new Route(method.name(), path, role, reach);
    String label = route.toString();
    added.add(route);
    routes.addHttpHandler(
        method,
        path,
        context -> {
          context.attribute(ROUTE, label);
          handler.accept(context);
        });
  }
}
