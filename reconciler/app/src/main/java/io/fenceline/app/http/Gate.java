package io.fenceline.app.http;

import io.fenceline.app.tokens.Authenticator;
import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.Token;
import io.fenceline.core.plan.PlanName;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lets a request through to its route, or says why not. */
final class Gate {
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");
  private static final String UNKNOWN =
      "this node does not know the token; each node has its own tokens file";

  private final Authenticator tokens;
  private final FailedLogins failures = new FailedLogins(System::nanoTime);

  Gate(Authenticator tokens) {
    this.tokens = tokens;
  }

  Token admit(Context context, Role needed, Route.Reach reach) {
    Token token = identify(context);
    if (!token.role().includes(needed)) {
      throw new Problem(
          HttpStatus.FORBIDDEN,
          "this needs the role %s, and the token %s has the role %s"
              .formatted(needed, token.name(), token.role()));
    }
    if (reach == Route.Reach.ONE_PLAN) {
      requireCovered(token, new PlanName(context.pathParam("plan")));
    } else if (reach == Route.Reach.EVERY_PLAN && !token.plans().isAll()) {
      throw outOfScope("this needs a token for every plan", token);
    }
    return token;
  }

  /** Whether a header would be admitted to read a plan. A failure is not counted. */
  boolean letsView(@Nullable String authorization, PlanName plan) {
    return secret(authorization)
        .flatMap(tokens::find)
        .filter(token -> token.role().includes(Role.VIEWER) && token.covers(plan))
        .isPresent();
  }

  /** The refusal is the same whether or not the plan exists. */
  static void requireCovered(Token token, PlanName plan) {
    if (!token.covers(plan)) {
      throw outOfScope("this needs a token for that plan", token);
    }
  }

  private static Problem outOfScope(String need, Token token) {
    return new Problem(
        HttpStatus.FORBIDDEN,
        "%s, and the token %s covers only %s".formatted(need, token.name(), token.plans()));
  }

  /** The token comes before the limit: a neighbour's failures must not cost a site its lease. */
  private Token identify(Context context) {
    String secret =
        secret(context.header("Authorization"))
            .orElseThrow(
                () ->
                    unauthorized(
                        context, "send a token, in the header Authorization: Bearer TOKEN"));
    return tokens.find(secret).orElseThrow(() -> refusal(context, secret));
  }

  private static Optional<String> secret(@Nullable String authorization) {
    return Optional.ofNullable(authorization)
        .map(BEARER::matcher)
        .filter(Matcher::matches)
        .map(bearer -> bearer.group(1));
  }

  private Problem refusal(Context context, String secret) {
    Optional<Token> expired = tokens.findExpired(secret);
    if (expired.isPresent()) {
      return unauthorized(
          context,
          "the token %s expired at %s; make another with: fenceline token create"
              .formatted(expired.get().name(), expired.get().expires()));
    }
    Optional<Duration> wait = failures.count(context.req().getRemoteAddr());
    if (wait.isEmpty()) {
      return unauthorized(context, UNKNOWN);
    }
    context.header("Retry-After", Long.toString(wait.get().toSeconds() + 1));
    context.header("Connection", "close");
    return new Problem(
            HttpStatus.TOO_MANY_REQUESTS,
            UNKNOWN + ". Too many logins from this address have failed; a good token still works")
        .with("login_failed", true);
  }

  private static Problem unauthorized(Context context, String detail) {
    context.header("WWW-Authenticate", "Bearer realm=\"fenceline\"");
    return new Problem(HttpStatus.UNAUTHORIZED, detail);
  }
}
