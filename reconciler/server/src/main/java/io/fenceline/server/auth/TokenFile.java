package io.fenceline.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The file of hashed tokens: one on each line, and # for comments. */
public final class TokenFile {
  private static final int MAX_BYTES = 1 << 20;

  private final Path file;

  /** The good lines, and an error for each of the others. */
  record Contents(List<Token> tokens, List<String> errors) {}

  public TokenFile(Path file) {
    this.file = file;
  }

  /**
   * The tokens of a node that was given none. Its first start makes one admin token, and leaves it
   * in {@code admin.token}.
   */
  public static TokenFile inDataDirectory(Path dataDir) {
    TokenFile tokens = new TokenFile(defaultPath(dataDir));
    if (!Files.exists(tokens.file)) {
      // The token is written before its hash. If the node crashes in between, the next start makes
      // a
      // new one. In the other order it would find a hash whose token nobody has.
      String secret = Token.newSecret();
      Path admin = adminTokenPath(dataDir);
      try {
        Files.deleteIfExists(admin);
        replace(admin, List.of(secret));
      } catch (IOException e) {
        throw UserException.of("cannot write " + admin, e);
      }
      tokens.add(new Token("admin", TokenRole.ADMIN, Token.hash(secret), PlanScope.ALL, null));
    }
    return tokens;
  }

  public static Path defaultPath(Path dataDir) {
    return dataDir.resolve("tokens");
  }

  public static Path adminTokenPath(Path dataDir) {
    return dataDir.resolve("admin.token");
  }

  public Path path() {
    return file;
  }

  /** Every token; any bad line is a failure. */
  public List<Token> list() {
    Contents contents = read();
    if (!contents.errors().isEmpty()) {
      throw new UserException(String.join("; ", contents.errors()));
    }
    return contents.tokens();
  }

  /** Adds a token and returns its secret. Only the hash is stored. */
  public String create(String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
    String secret = Token.newSecret();
    add(new Token(TokenLine.checkedName(name), role, Token.hash(secret), plans, expires));
    return secret;
  }

  /** Adds a token that covers every plan and never expires. */
  public String create(String name, TokenRole role) {
    return create(name, role, PlanScope.ALL, null);
  }

  public void revoke(String name) {
    edit(
        lines -> {
          if (!lines.removeIf(line -> isLineOf(line, name))) {
            throw new UserException(file + " has no token named " + name);
          }
        });
  }

  Contents read() {
    Map<String, Token> tokens = new LinkedHashMap<>();
    List<String> errors = new ArrayList<>();
    List<String> lines = lines();
    for (int i = 0; i < lines.size(); i++) {
      List<String> words = words(lines.get(i));
      if (words.isEmpty()) {
        continue;
      }
      try {
        Token token = TokenLine.parse(words);
        if (tokens.putIfAbsent(token.name(), token) != null) {
          throw new UserException("an earlier line has the same name");
        }
      } catch (UserException e) {
        errors.add(file + ":" + (i + 1) + ": " + e.getMessage());
      }
    }
    return new Contents(List.copyOf(tokens.values()), errors);
  }

  private void add(Token token) {
    edit(
        lines -> {
          if (lines.stream().anyMatch(line -> isLineOf(line, token.name()))) {
            throw new UserException(
                file + " already has a token named " + token.name() + ": revoke that one first");
          }
          lines.add(TokenLine.format(token));
        });
  }

  /** Holds a file lock, since a concurrent edit could otherwise write a revoked token back. */
  private void edit(Consumer<List<String>> change) {
    Path lockFile = file.resolveSibling(file.getFileName() + ".lock");
    try (FileChannel lock =
        FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      lock.lock();
      boolean exists = Files.exists(file);
      List<String> lines = new ArrayList<>(exists ? lines() : List.of("# name role sha256"));
      change.accept(lines);
      // A file past the limit could be neither read nor edited, so nothing could be revoked.
      if (String.join("\n", lines).getBytes(UTF_8).length >= MAX_BYTES) {
        throw new UserException(file + " would pass its limit of " + MAX_BYTES + " bytes");
      }
      replace(exists ? file.toRealPath() : file, lines);
    } catch (IOException e) {
      throw UserException.of("cannot write " + file, e);
    }
  }

  /**
   * Replaces a file atomically. A new file gets mode 0600. An existing one keeps its owner and
   * mode, so that the node can still read it after root has run {@code fenceline token}.
   */
  private static void replace(Path target, List<String> lines) throws IOException {
    Path draft = Files.createTempFile(target.toAbsolutePath().getParent(), ".token", null);
    try {
      if (Files.exists(target)) {
        Files.copy(
            target, draft, StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES);
      }
      Files.write(
          draft,
          lines,
          StandardOpenOption.WRITE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private List<String> lines() {
    return TextFile.read(file, MAX_BYTES).lines().toList();
  }

  private static boolean isLineOf(String line, String name) {
    return words(line).indexOf(name) == 0;
  }

  private static List<String> words(String line) {
    String text = line.replaceFirst("#.*", "").strip();
    return text.isEmpty() ? List.of() : List.of(text.split("\\s+"));
  }
}
