package io.fenceline.app.tokens;

import io.fenceline.app.support.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks tokens against the file as it is now. A slip in editing it must not cut every workload off
 * from its lease: a bad line costs only its own token, and an unreadable file changes nothing.
 */
public final class Authenticator {
  private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);

  private final TokenFile file;
  private volatile Loaded loaded;

  private record Loaded(Map<String, Object> version, List<Token> tokens) {}

  /** Fails unless the whole file is good. */
  public Authenticator(TokenFile file) {
    this.file = file;
    this.loaded = new Loaded(version(), file.list());
  }

  public Optional<Token> find(String secret) {
    String hash = Token.hash(secret);
    Token found = null;
    for (Token token : current()) {
      if (token.hasHash(hash)) {
        found = token;
      }
    }
    return Optional.ofNullable(found);
  }

  private List<Token> current() {
    Loaded seen = loaded;
    return seen.version().equals(version()) ? seen.tokens() : reload();
  }

  private synchronized List<Token> reload() {
    Map<String, Object> version = version();
    List<Token> tokens = loaded.tokens();
    if (!version.equals(loaded.version())) {
      try {
        TokenFile.Contents contents = file.read();
        contents.errors().forEach(error -> LOG.error("{}; that line is ignored", error));
        tokens = contents.tokens();
      } catch (Failure e) {
        LOG.error("{}; the tokens last read stay in force", e.getMessage());
      }
      loaded = new Loaded(version, tokens);
    }
    return tokens;
  }

  private Map<String, Object> version() {
    try {
      return Files.readAttributes(file.path(), "unix:ino,ctime,lastModifiedTime,size");
    } catch (IOException e) {
      return Map.of();
    }
  }
}
