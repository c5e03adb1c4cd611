package io.fenceline.server.auth;

import io.fenceline.support.ReloadingFiles;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks up bearer tokens in the tokens file, which it reads again when it changes. A mistake in
 * editing the file must not cut every workload off from its lease. So a bad line disables only its
 * own token, and an unreadable file changes nothing.
 */
public final class Authenticator {
  private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);

  private final ReloadingFiles<List<Token>> tokens;
  private final InstantSource clock;

  /** At start-up, unlike later, any bad line is an error. */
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

  /** The token, if it is in the file and has expired. */
  public Optional<Token> findExpired(String secret) {
    return findByHash(secret).filter(token -> token.isExpiredAt(clock.instant()));
  }

  /** Compares with every token, so that the time taken does not reveal which one matched. */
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
