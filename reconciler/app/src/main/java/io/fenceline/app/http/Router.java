package io.fenceline.app.http;

import io.fenceline.app.tokens.Authenticator;
import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.Token;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds routes, each behind a role, and lets them answer when a future completes. */
final class Router {
  static final String PLANS = "/api/v1/availability-plans";
  static final String PLAN = PLANS + "/{plan}";

  private static final String ROUTE = "fenceline.route";
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");

  /** The node bounds its own futures well below this; it only keeps a bug from holding a socket. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(25);

  private final RoutesConfig routes;
  private final Authenticator tokens;
  private final Executor requestThreads;

  Router(RoutesConfig routes, Authenticator tokens, Executor requestThreads) {
    this.routes = routes;
    this.tokens = tokens;
    this.requestThreads = requestThreads;
  }

  /** The method and pattern that served a request: a label with few values. */
  static String routeOf(Context context) {
    return Objects.requireNonNullElse(context.attribute(ROUTE), "none");
  }

  /** A GET that needs no token. */
  void open(String path, Consumer<Context> handler) {
    add(HandlerType.GET, path, handler);
    // Left alone, Javalin answers any HEAD with 200, which a load balancer takes for "active".
    add(HandlerType.HEAD, path, handler);
  }

  void get(String path, Consumer<Context> handler) {
    open(
        path,
        context -> {
          authorize(context, Role.VIEWER);
          handler.accept(context);
        });
  }

  /** A GET for more than a viewer, which no HEAD starts. */
  void get(String path, Role role, Consumer<Context> handler) {
    add(HandlerType.HEAD, path, context -> authorize(context, role));
    add(
        HandlerType.GET,
        path,
        context -> {
          authorize(context, role);
          handler.accept(context);
        });
  }

  void post(String path, Role role, BiConsumer<Context, Token> handler) {
    add(HandlerType.POST, path, context -> handler.accept(context, authorize(context, role)));
  }

  /** A POST that proves itself some other way than by a token. */
  void openPost(String path, Consumer<Context> handler) {
    add(HandlerType.POST, path, handler);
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

  private void add(HandlerType method, String path, Consumer<Context> handler) {
    String route = method.name() + " " + path;
    routes.addHttpHandler(
        method,
        path,
        context -> {
          context.attribute(ROUTE, route);
          handler.accept(context);
        });
  }

  private Token authorize(Context context, Role needed) {
    Matcher bearer =
        BEARER.matcher(Objects.requireNonNullElse(context.header("Authorization"), ""));
    Optional<Token> found = bearer.matches() ? tokens.find(bearer.group(1)) : Optional.empty();
    if (found.isEmpty()) {
      context.header("WWW-Authenticate", "Bearer realm=\"fenceline\"");
      throw new Problem(
          HttpStatus.UNAUTHORIZED,
          bearer.matches()
              ? "this node does not know the token; each node has its own tokens file"
              : "send a token, in the header Authorization: Bearer TOKEN");
    }
    Token token = found.get();
    if (!token.role().includes(needed)) {
      throw new Problem(
          HttpStatus.FORBIDDEN,
          "this needs the role %s, and the token %s has the role %s"
              .formatted(needed, token.name(), token.role()));
    }
    return token;
  }
}
