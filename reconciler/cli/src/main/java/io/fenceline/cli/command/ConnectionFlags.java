package io.fenceline.cli.command;

import io.fenceline.api.ApiClient;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The flags that say which nodes to ask, and with which token. */
final class ConnectionFlags {
  private static final URI LOCAL = URI.create("http://127.0.0.1:8420");
  private static final int MAX_TOKEN_BYTES = 4096;

  @Option(
      names = "--server",
      paramLabel = "URL",
      split = ",",
      order = 98,
      description = {
        "The nodes to connect to. They are tried in order.",
        "Default: FENCELINE_SERVER, or http://127.0.0.1:8420."
      })
  private List<URI> servers = new ArrayList<>();

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      order = 99,
      description = "A file that contains your token. Default: the token in FENCELINE_TOKEN.")
  private @Nullable Path tokenFile;

  @Option(
      names = "--ca-file",
      paramLabel = "FILE",
      order = 99,
      description = "PEM certificates to trust. Default: FENCELINE_CA_FILE, or the JVM's.")
  private @Nullable Path caFile;

  /** Whether any node was named, by flag or by variable. */
  boolean namesNode(Map<String, String> environment) {
    return !servers.isEmpty() || !environment.getOrDefault("FENCELINE_SERVER", "").isBlank();
  }

  boolean namesToken(Map<String, String> environment) {
    return tokenFile != null || !environment.getOrDefault("FENCELINE_TOKEN", "").isBlank();
  }

  ApiClient api(Map<String, String> environment) {
    List<URI> nodes = servers.isEmpty() ? serversIn(environment) : servers;
    return new ApiClient(nodes, token(nodes, environment), caFile(environment));
  }

  private @Nullable Path caFile(Map<String, String> environment) {
    String variable = environment.getOrDefault("FENCELINE_CA_FILE", "");
    return caFile != null || variable.isBlank() ? caFile : Path.of(variable);
  }

  private static List<URI> serversIn(Map<String, String> environment) {
    String listed = environment.getOrDefault("FENCELINE_SERVER", "");
    try {
      return listed.isBlank()
          ? List.of(LOCAL)
          : Stream.of(listed.split(",", -1)).map(Converters::url).toList();
    } catch (CommandLine.TypeConversionException e) {
      throw new UserException("FENCELINE_SERVER: " + e.getMessage());
    }
  }

  private String token(List<URI> nodes, Map<String, String> environment) {
    String variable = environment.getOrDefault("FENCELINE_TOKEN", "");
    if (tokenFile != null) {
      return tokenIn(tokenFile);
    } else if (!variable.isBlank()) {
      return checked(variable, "FENCELINE_TOKEN");
    }
    // Fall back on the admin token of a local node that was started with no flags. It is sent only
    // to that node's default address, never to a server that a flag or a variable names.
    Path own = TokenFile.adminTokenPath(ServeFlags.defaultDataDir(environment));
    if (nodes.equals(List.of(LOCAL)) && Files.exists(own)) {
      return tokenIn(own);
    }
    throw new UserException(
        "a token is needed: give --token-file or set FENCELINE_TOKEN. A node started without"
            + " --tokens keeps one in admin.token in its data directory");
  }

  private static String tokenIn(Path file) {
    return checked(TextFile.read(file, MAX_TOKEN_BYTES), file.toString());
  }

  private static String checked(String text, String origin) {
    List<String> lines =
        text.lines().map(String::strip).filter(l -> !l.isEmpty() && !l.startsWith("#")).toList();
    if (lines.size() != 1 || !lines.get(0).matches("\\p{Graph}+")) {
      throw new UserException(origin + " must hold one token, as fenceline token create prints it");
    }
    return lines.get(0);
  }
}
