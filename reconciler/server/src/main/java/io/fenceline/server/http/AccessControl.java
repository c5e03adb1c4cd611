package io.fenceline.server.http;

import io.fenceline.model.plan.PlanName;
import io.fenceline.server.auth.Authenticator;
import io.fenceline.server.auth.Token;
import io.fenceline.server.auth.TokenRole;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lets a request through to its route, or says why not. */
final class AccessControl {
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");
  private static final String UNKNOWN_TOKEN =
      "this node does not know the token; each node has its own tokens file";

  private final Authenticator tokens;
  private final FailedLogins failures = new FailedLogins(System::nanoTime);

  AccessControl(Authenticator tokens) {
    this.tokens = tokens;
  }

  Token admit(Context context, TokenRole needed, Route.TokenScope tokenScope) {
    Token token = authenticate(context);
    if (!token.role().includes(needed)) {
      throw new ProblemException(
          HttpStatus.FORBIDDEN,
          "this needs the role %s, and the token %s has the role %s"
              .formatted(needed, token.name(), token.role()));
    }
    if (tokenScope == Route.TokenScope.ONE_PLAN) {
      requireCovered(token, new PlanName(context.pathParam("plan")));
    } else if (tokenScope == Route.TokenScope.EVERY_PLAN && !token.plans().isAll()) {
      throw outOfScope("this needs a token for every plan", token);
    }
    return token;
  }

  /** Whether a header would be admitted to read a plan. A failure is not counted. */
  boolean letsView(@Nullable String authorization, PlanName plan) {
    return bearerToken(authorization)
        .flatMap(tokens::find)
        .filter(token -> token.role().includes(TokenRole.VIEWER) && token.covers(plan))
        .isPresent();
  }

  /** The refusal is the same whether or not the plan exists. */
  static void requireCovered(Token token, PlanName plan) {
    if (!token.covers(plan)) {
      throw outOfScope("this needs a token for that plan", token);
    }
  }

  private static ProblemException outOfScope(String need, Token token) {
    return new ProblemException(
        HttpStatus.FORBIDDEN,
        "%s, and the token %s covers only %s".formatted(need, token.name(), token.plans()));
  }

  /** The token comes before the limit: a neighbour's failures must not cost a site its lease. */
  private Token authenticate(Context context) {
    String secret =
        bearerToken(context.header("Authorization"))
            .orElseThrow(
                () ->
                    unauthorized(
                        context, "send a token, in the header Authorization: Bearer TOKEN"));
    return tokens.find(secret).orElseThrow(() -> refusal(context, secret));
  }

  private static Optional<String> bearerToken(@Nullable String authorization) {
    return Optional.ofNullable(authorization)
        .map(BEARER::matcher)
        .filter(Matcher::matches)
        .map(bearer -> bearer.group(1));
  }

  private ProblemException refusal(Context context, String secret) {
    Optional<Token> expired = tokens.findExpired(secret);
    if (expired.isPresent()) {
      return unauthorized(
          context,
          "the token %s expired at %s; make another with: fenceline token create"
              .formatted(expired.get().name(), expired.get().expires()));
    }
    Optional<Duration> wait = failures.count(context.req().getRemoteAddr());
    if (wait.isEmpty()) {
      return unauthorized(context, UNKNOWN_TOKEN);
    }
    context.header("Retry-After", Long.toString(wait.get().toSeconds() + 1));
    context.header("Connection", "close");
    return new ProblemException(
            HttpStatus.TOO_MANY_REQUESTS,
            UNKNOWN_TOKEN
                + ". Too many logins from this address have failed; a good token still works")
        .with("login_failed", true);
  }

  private static ProblemException unauthorized(Context context, String detail) {
    context.header("WWW-Authenticate", "Bearer realm=\"fenceline\"");
    return new ProblemException(HttpStatus.UNAUTHORIZED, detail);
  }
}
