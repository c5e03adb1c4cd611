package io.fenceline.server.http;

import static java.util.Objects.requireNonNull;

import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.PlanName;
import io.fenceline.server.auth.Authenticator;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks a request's token, role and plan scope. {@link Router} and {@link LeaseFastPath} call it.
 */
final class AccessControl {
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");
  private static final String UNKNOWN_TOKEN = "this node does not know the token";

  private final Authenticator tokens;
  private final FailedLogins failures = new FailedLogins(System::nanoTime);

  AccessControl(Authenticator tokens) {
    this.tokens = tokens;
  }

  /** The request's token, if it may call the route. Otherwise it answers 401, 403 or 429. */
  Token admit(Context context, TokenRole needed, Route.TokenScope scope) {
    Token token = authenticate(context);
    authorize(token, needed, scope, context.pathParamMap().get("plan"));
    return token;
  }

  /**
   * Whether {@link #admit} would let this header read a plan. A refusal is neither worded nor
   * counted here, because the fast path then passes the request on to its route.
   */
  boolean admitsViewer(@Nullable String authorization, PlanName plan) {
    Optional<Token> token = bearerToken(authorization).flatMap(tokens::find);
    try {
      token.ifPresent(
          found -> authorize(found, TokenRole.VIEWER, Route.TokenScope.ONE_PLAN, plan.value()));
      return token.isPresent();
    } catch (ProblemException forbidden) {
      return false;
    }
  }

  private static void authorize(
      Token token, TokenRole needed, Route.TokenScope scope, @Nullable String plan) {
    if (!token.role().includes(needed)) {
      throw new ProblemException(
          HttpStatus.FORBIDDEN,
          "this needs the role %s, and the token %s has the role %s"
              .formatted(needed, token.name(), token.role()));
    } else if (scope == Route.TokenScope.ONE_PLAN) {
      requireCovered(token, new PlanName(requireNonNull(plan)));
    } else if (scope == Route.TokenScope.EVERY_PLAN && !token.plans().isAll()) {
      throw outOfScope("this needs a token for every plan", token);
    }
  }

  /** The refusal is the same whether or not the plan exists, so that it reveals no plan's name. */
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

  /**
   * A valid token is accepted even from an address with too many failed logins. Otherwise one
   * misconfigured client could cost the workload on the same host its lease.
   */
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
    Optional<Token.Revocation> revoked = tokens.findRevocation(secret);
    if (revoked.isPresent()) {
      return unauthorized(
              context,
              "the token %s was revoked at %s"
                  .formatted(
                      revoked.get().name(), revoked.get().at().truncatedTo(ChronoUnit.SECONDS)))
          .with("token_revoked", true);
    }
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
