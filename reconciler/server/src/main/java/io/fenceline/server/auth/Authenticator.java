package io.fenceline.server.auth;

import io.fenceline.support.ReloadingFiles;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks tokens against the file as it is now. A slip in editing it must not cut every workload off
 * from its lease: a bad line costs only its own token, and an unreadable file changes nothing.
 */
public final class Authenticator {
  private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);

  private final ReloadingFiles<List<Token>> tokens;
  private final InstantSource clock;

  /** Fails unless the whole file is good. */
  public Authenticator(TokenFile file) {
    this(file, InstantSource.system());
  }

  public Authenticator(TokenFile file, InstantSource clock) {
    file.list();
    this.tokens = new ReloadingFiles<>("tokens", List.of(file.path()), () -> validTokens(file));
    this.clock = clock;
  }

  /** The token, if it is in force. */
  public Optional<Token> find(String secret) {
    return findByHash(secret).filter(token -> !token.isExpiredAt(clock.instant()));
  }

  /** The token, if it would be in force but for its date. */
  public Optional<Token> findExpired(String secret) {
    return findByHash(secret).filter(token -> token.isExpiredAt(clock.instant()));
  }

  private Optional<Token> findByHash(String secret) {
    String hash = Token.hash(secret);
    Token found = null;
    for (Token token : tokens.get()) {
      if (token.hasHash(hash)) {
        found = token;
      }
    }
    return Optional.ofNullable(found);
  }

  private static List<Token> validTokens(TokenFile file) {
    TokenFile.Contents contents = file.read();
    contents.errors().forEach(error -> LOG.error("{}; that line is ignored", error));
    return contents.tokens();
  }
}
