package io.fenceline.server.auth;

import io.fenceline.engine.api.CredentialApi;
import io.fenceline.engine.store.Sha256;
import io.fenceline.model.access.Token;
import io.fenceline.support.ReloadingFiles;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks up bearer tokens in the node's copy of the cluster's tokens, and in its tokens file, which
 * it reads again when it changes. A mistake in editing the file must not cut every workload off
 * from its lease. So a bad line disables only its own token, and an unreadable file changes
 * nothing.
 *
 * <p>A lookup is by hash, so the time that it takes reveals nothing about a token.
 */
public final class Authenticator {
  private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);

  private final ReloadingFiles<TokenFile.Contents> file;
  private final CredentialApi cluster;
  private final InstantSource clock;

  /** At start-up, unlike later, any bad line is an error. */
  public Authenticator(TokenFile file, CredentialApi cluster, InstantSource clock) {
    file.list();
    this.file = new ReloadingFiles<>("tokens", List.of(file.path()), () -> read(file));
    this.cluster = cluster;
    this.clock = clock;
  }

  /** The token, if it is in force. */
  public Optional<Token> find(String secret) {
    return findUnrevoked(secret).filter(token -> !token.isExpiredAt(clock.instant()));
  }

  /** The token, if it is known and has expired. */
  public Optional<Token> findExpired(String secret) {
    return findUnrevoked(secret).filter(token -> token.isExpiredAt(clock.instant()));
  }

  public Optional<Token.Revocation> findRevocation(String secret) {
    return cluster.revocation(Sha256.of(secret));
  }

  /** What the tokens file holds now. It is the same object until the file changes. */
  public TokenFile.Contents fileContents() {
    return file.get();
  }

  private Optional<Token> findUnrevoked(String secret) {
    String hash = Sha256.of(secret);
    return cluster
        .issuedToken(hash)
        .or(() -> Optional.ofNullable(file.get().tokens().get(hash)))
        .filter(token -> cluster.revocation(hash).isEmpty());
  }

  private static TokenFile.Contents read(TokenFile file) {
    TokenFile.Contents contents = file.read();
    contents.errors().forEach(error -> LOG.error("{}; that line is ignored", error));
    return contents;
  }
}
