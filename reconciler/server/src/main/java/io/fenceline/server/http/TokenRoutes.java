package io.fenceline.server.http;

import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.api.Freshness;
import io.fenceline.api.TokenCreated;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.NewToken;
import io.fenceline.server.auth.TokenSyntax;
import io.fenceline.support.UserException;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The routes that create, list and revoke the cluster's tokens. */
record TokenRoutes(NodeApi node, Router router) {
  void add() {
    router.get(ApiPath.TOKENS.text(), TokenRole.ADMIN, this::list);
    router.post(ApiPath.TOKENS.text(), TokenRole.ADMIN, this::create);
    router.post(ApiPath.REVOKE_TOKEN.text(), TokenRole.ADMIN, this::revoke);
  }

  private void list(Context context) {
    UrlParameters.of(context);
    context.json(Freshness.of(node.cluster()).addTo(Map.of("items", node.credentials().tokens())));
  }

  private void create(Context context, Token caller) {
    UrlParameters.of(context);
    var body = RequestBodies.json(context, ApiRequest.CreateToken.class);
    List<String> plans = body.plans();
    String expiresText = body.expires();
    Instant expires =
        expiresText == null ? null : field("expires", () -> TokenSyntax.expiry(expiresText));
    if (expires != null && !expires.isAfter(Instant.now())) {
      throw ProblemException.field(
          HttpStatus.UNPROCESSABLE_CONTENT, "expires", "must be in the future");
    }
    NewToken made =
        NewToken.of(
            field("name", () -> TokenSyntax.name(body.name())),
            body.role(),
            plans == null
                ? PlanScope.ALL
                : field("plans", () -> TokenSyntax.plans(String.join(",", plans))),
            expires);
    router.respondAsync(
        context,
        () -> node.credentials().issue(made.token(), caller.name()),
        refusal -> {
          if (refusal.isPresent()) {
            throw new ProblemException(HttpStatus.CONFLICT, refusal.get());
          }
          context.status(HttpStatus.CREATED).json(TokenCreated.of(made.token(), made.secret()));
        });
  }

  private void revoke(Context context, Token caller) {
    UrlParameters.of(context);
    var body = RequestBodies.json(context, ApiRequest.RevokeToken.class);
    String name = field("name", () -> TokenSyntax.name(body.name()));
    router.respondAsync(
        context,
        () -> node.credentials().revoke(name, caller.name()),
        revoked ->
            context.json(
                revoked.orElseThrow(
                    () ->
                        new ProblemException(
                            HttpStatus.NOT_FOUND,
                            "there is no token named "
                                + name
                                + "; fenceline token list shows them"))));
  }

  private static <T> T field(String field, Supplier<T> parse) {
    try {
      return parse.get();
    } catch (UserException e) {
      throw new ProblemException(HttpStatus.UNPROCESSABLE_CONTENT, String.valueOf(e.getMessage()))
          .with("field", field);
    }
  }
}
