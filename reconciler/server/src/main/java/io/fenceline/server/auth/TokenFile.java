package io.fenceline.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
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
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The file of hashed tokens: one on each line, and # for comments. A revoked token keeps a line,
 * from which a node tells the rest of the cluster.
 */
public final class TokenFile {
  private static final int MAX_BYTES = 1 << 20;

  private final Path file;

  /**
   * The good lines, and an error for each of the others.
   *
   * @param tokens by hash, in the file's order
   * @param revoked the names of the revoked tokens, by hash
   */
  public record Contents(
      Map<String, Token> tokens, Map<String, String> revoked, List<String> errors) {}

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
      // a new one. In the other order it would find a hash whose token nobody has.
      NewToken made = NewToken.of("admin", TokenRole.ADMIN, PlanScope.ALL, null);
      Path admin = adminTokenPath(dataDir);
      try {
        Files.deleteIfExists(admin);
        replace(admin, List.of(made.secret()));
      } catch (IOException e) {
        throw UserException.of("cannot write " + admin, e);
      }
      tokens.add(made.token());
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
    return List.copyOf(contents.tokens().values());
  }

  /** Adds a token and returns its secret. Only the hash is stored. */
  public String create(String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
    NewToken made = NewToken.of(name, role, plans, expires);
    add(made.token());
    return made.secret();
  }

  /** Adds a token that covers every plan and never expires. */
  public String create(String name, TokenRole role) {
    return create(name, role, PlanScope.ALL, null);
  }

  public void revoke(String name) {
    edit(
        lines -> {
          if (lines.stream().noneMatch(line -> isLineOf(line, name))) {
            throw new UserException(file + " has no token named " + name);
          }
          lines.removeIf(line -> isLineOf(line, name) && !TokenSyntax.hasHash(words(line)));
          lines.replaceAll(
              line -> isLineOf(line, name) ? TokenSyntax.formatRevoked(words(line)) : line);
        });
  }

  Contents read() {
    Map<String, Token> tokens = new LinkedHashMap<>();
    Set<String> names = new HashSet<>();
    Map<String, String> revoked = new TreeMap<>();
    List<String> errors = new ArrayList<>();
    List<String> lines = lines();
    for (int i = 0; i < lines.size(); i++) {
      List<String> words = words(lines.get(i));
      if (words.isEmpty()) {
        continue;
      }
      try {
        if (TokenSyntax.isRevoked(words)) {
          revoked.put(TokenSyntax.hash(words.get(2)), TokenSyntax.name(words.get(0)));
          continue;
        }
        Token token = TokenSyntax.parse(words);
        if (!names.add(token.name())) {
          throw new UserException("an earlier line has the same name");
        }
        tokens.put(token.sha256(), token);
      } catch (UserException e) {
        errors.add(file + ":" + (i + 1) + ": " + e.getMessage());
      }
    }
    tokens.keySet().removeAll(revoked.keySet());
    return new Contents(tokens, revoked, errors);
  }

  private void add(Token token) {
    edit(
        lines -> {
          if (lines.stream().anyMatch(line -> isLineOf(line, token.name()))) {
            throw new UserException(
                file + " already has a token named " + token.name() + ": revoke that one first");
          }
          lines.add(TokenSyntax.format(token));
          if (String.join("\n", lines).getBytes(UTF_8).length >= MAX_BYTES) {
            throw new UserException(file + " would pass its limit of " + MAX_BYTES + " bytes");
          }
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
    // Revoking can lengthen a line, and must work in a file that is full.
    return TextFile.read(file, 2 * MAX_BYTES).lines().toList();
  }

  private static boolean isLineOf(String line, String name) {
    List<String> words = words(line);
    return words.indexOf(name) == 0 && !TokenSyntax.isRevoked(words);
  }

  private static List<String> words(String line) {
    String text = line.replaceFirst("#.*", "").strip();
    return text.isEmpty() ? List.of() : List.of(text.split("\\s+"));
  }
}
