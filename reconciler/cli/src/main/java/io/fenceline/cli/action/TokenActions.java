package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.TokenCreated;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.api.CredentialApi.ListedToken;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.NodeName;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Creates, lists and revokes tokens, either for the whole cluster or in one tokens file. */
public interface TokenActions {
  TokenCreated create(String name, TokenRole role, PlanScope plans, @Nullable Instant expires);

  List<ListedToken> list(PrintWriter warnings);

  Exit revoke(String name, Screen screen);

  /** Edits a file, so it works with every node down. */
  record InFile(TokenFile file) implements TokenActions {
    @Override
    public TokenCreated create(
        String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
      return new TokenCreated(
          name, role, plans.patterns(), expires, file.create(name, role, plans, expires));
    }

    @Override
    public List<ListedToken> list(PrintWriter warnings) {
      Instant now = Instant.now();
      return file.list().stream()
          .map(token -> ListedToken.of(token, null, List.of(), now))
          .toList();
    }

    @Override
    public Exit revoke(String name, Screen screen) {
      file.revoke(name);
      screen.line(
          "%s is revoked in %s. A running node that reads this file revokes it on every node"
              .formatted(name, file.path()));
      screen.document(Map.of("revoked", name));
      return Exit.DONE;
    }
  }

  /** Asks the nodes. */
  record InCluster(ApiClient api) implements TokenActions {
    @Override
    public TokenCreated create(
        String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
      URI server = api.get(ApiPath.STATUS).orFail().server();
      var request =
          new ApiRequest.CreateToken(
              name, role, plans.patterns(), expires == null ? null : expires.toString());
      try {
        return api.post(server, ApiPath.TOKENS, request).orFail().as(TokenCreated.class);
      } catch (IOException e) {
        throw new UserException(
            "%s did not answer (%s). If fenceline token list shows %s, revoke it: nobody has its secret"
                .formatted(server, e.getMessage(), name));
      }
    }

    @Override
    public List<ListedToken> list(PrintWriter warnings) {
      ApiResponse response = api.get(ApiPath.TOKENS).orFail();
      if (response.isStale()) {
        warnings.println(
            "STALE: "
                + response.server()
                + " cannot reach the store, and lists the tokens that it last saw");
      }
      return response.list("items", ListedToken.class);
    }

    /** Without the store, each node can only revoke it for itself, so each is asked in turn. */
    @Override
    public Exit revoke(String name, Screen screen) {
      List<String> failures = new ArrayList<>();
      for (URI server : api.servers()) {
        try {
          ApiResponse response =
              api.post(server, ApiPath.REVOKE_TOKEN, new ApiRequest.RevokeToken(name));
          if (!response.isWorthRetryingElsewhere()) {
            return report(response.orFail().as(CredentialApi.Revoked.class), screen);
          }
          failures.add(server + ": " + response.detail());
        } catch (IOException e) {
          failures.add(server + " did not answer: " + e.getMessage());
        }
      }
      throw new UserException(
          "%s is not revoked for the whole cluster. %s"
              .formatted(name, String.join("; ", failures)));
    }

    private static Exit report(CredentialApi.Revoked revoked, Screen screen) {
      List<NodeName> silent = revoked.silentNodes();
      screen.line(
          revoked.revoked()
              + " is revoked on every node"
              + (silent.isEmpty() ? "" : " that reaches the store"));
      silent.forEach(
          node ->
              screen.line(
                  "node %s is silent, and accepts the token until it reaches the store. If it is running, repeat this with its URL in --server"
                      .formatted(node)));
      screen.document(revoked);
      return Exit.DONE;
    }
  }
}
