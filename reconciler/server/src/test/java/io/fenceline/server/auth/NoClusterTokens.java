package io.fenceline.server.auth;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.model.access.CertificateExpiry;
import io.fenceline.model.access.Token;
import io.fenceline.model.plan.NodeName;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A cluster that has issued and revoked nothing, for tests of a node's own tokens file. */
public final class NoClusterTokens implements CredentialApi {
  public static Authenticator authenticator(TokenFile file) {
    return new Authenticator(file, new NoClusterTokens(), InstantSource.system());
  }

  @Override
  public Optional<Token> issuedToken(String sha256) {
    return Optional.empty();
  }

  @Override
  public Optional<Token.Revocation> revocation(String sha256) {
    return Optional.empty();
  }

  @Override
  public List<ListedToken> tokens() {
    return List.of();
  }

  @Override
  public Map<NodeName, List<CertificateExpiry>> certificates() {
    return Map.of();
  }

  @Override
  public void setOwnFiles(OwnFiles files) {}

  @Override
  public CompletableFuture<Optional<String>> issue(Token token, String who) {
    return CompletableFuture.completedFuture(Optional.empty());
  }

  @Override
  public CompletableFuture<Optional<Revoked>> revoke(String name, String who) {
    return CompletableFuture.completedFuture(Optional.empty());
  }
}
