package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.store.Json;
import io.fenceline.server.auth.PlanScope;
import io.fenceline.server.auth.Token;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.auth.TokenRole;
import io.fenceline.support.UserException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

/** {@code fenceline token}. It edits a file, so it works with every node down. */
@Command(
    name = "token",
    description = "Create, list or revoke the tokens in a node's tokens file.",
    subcommands = {
      TokenCommand.Create.class,
      TokenCommand.ListAll.class,
      TokenCommand.Revoke.class
    })
final class TokenCommand {
  private TokenCommand() {}

  abstract static class OnFile extends Subcommand {
    @Option(
        names = "--tokens",
        paramLabel = "FILE",
        description = "The tokens file that the node was given with --tokens.")
    private @Nullable Path tokens;

    @Option(
        names = "--data-dir",
        paramLabel = "DIR",
        description = "The node's data directory, if it runs without --tokens.")
    private @Nullable Path dataDir;

    @Mixin private OutputFlag output = new OutputFlag();

    final Screen screen() {
      return output.screen(out());
    }

    final TokenFile file() {
      if (tokens != null) {
        return new TokenFile(tokens);
      }
      Path data = dataDir == null ? ServeFlags.defaultDataDir(environment()) : dataDir;
      if (!Files.exists(TokenFile.defaultPath(data))) {
        throw new UserException(
            "no node keeps its tokens in " + data + ": give the node's --tokens or --data-dir");
      }
      return new TokenFile(TokenFile.defaultPath(data));
    }
  }

  @Command(name = "create", description = "Print a new token. Only its hash is kept.")
  static final class Create extends OnFile {
    @Parameters(
        paramLabel = "NAME",
        description = "The token's name, which the history records for its actions.")
    private String name = "";

    @Option(
        names = "--role",
        required = true,
        paramLabel = "ROLE",
        description = "viewer, operator or admin.")
    private TokenRole role = TokenRole.VIEWER;

    @Option(
        names = "--plans",
        paramLabel = "NAME,NAME",
        description = "Limit the token to these plans. A name may end in *. Default: all plans.")
    private String plans = "*";

    @Option(
        names = "--expires",
        paramLabel = "TIME",
        converter = Converters.FutureTime.class,
        description =
            "When it expires: after a time (12h, 90d), on a day, or at a time with its zone. Default: never.")
    private @Nullable Instant expires;

    @Override
    Exit run() {
      if (expires != null && !expires.isAfter(Instant.now())) {
        throw usageError("--expires must be in the future");
      }
      PlanScope scope = PlanScope.parse(plans);
      String token = file().create(name, role, scope, expires);
      screen().line(token);
      screen().document(described(name, role, scope, expires).put("token", token));
      return Exit.DONE;
    }
  }

  @Command(name = "list", description = "Show each token's name, role, plans and expiry.")
  static final class ListAll extends OnFile {
    @Override
    Exit run() {
      List<Token> all = file().list();
      Instant now = Instant.now();
      screen().table(all.stream().map(each -> row(each, now)).toList());
      screen()
          .document(
              all.stream()
                  .map(
                      each ->
                          described(each.name(), each.role(), each.plans(), each.expires())
                              .put("expired", each.isExpiredAt(now)))
                  .toList());
      return Exit.DONE;
    }

    private static List<String> row(Token token, Instant now) {
      String tense = token.isExpiredAt(now) ? "EXPIRED " : "expires ";
      return List.of(
          token.name(),
          token.role().toString(),
          token.plans().isAll() ? "all plans" : token.plans().toString(),
          token.expires() == null ? "never expires" : tense + token.expires());
    }
  }

  private static ObjectNode described(
      String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
    ObjectNode token =
        Json.MAPPER.createObjectNode().put("name", name).put("role", role.toString());
    plans.patterns().forEach(token.putArray("plans")::add);
    return token.put("expires", expires == null ? null : expires.toString());
  }

  @Command(name = "revoke", description = "Remove a token. A running node rejects it immediately.")
  static final class Revoke extends OnFile {
    @Parameters(paramLabel = "NAME")
    private String name = "";

    @Override
    Exit run() {
      TokenFile file = file();
      file.revoke(name);
      screen().line(name + " is revoked in " + file.path() + "; do the same on every other node");
      screen().document(Map.of("revoked", name));
      return Exit.DONE;
    }
  }
}
