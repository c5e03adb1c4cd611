package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Screen;
import io.fenceline.app.support.Failure;
import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.Token;
import io.fenceline.app.tokens.TokenFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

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
    @Option(names = "--tokens", paramLabel = "FILE", description = "The node's --tokens.")
    private @Nullable Path tokens;

    @Option(names = "--data-dir", paramLabel = "DIR", description = "Or else, its --data-dir.")
    private @Nullable Path dataDir;

    @Mixin private Format format = new Format();

    final Screen screen() {
      return format.screen(out());
    }

    final TokenFile file() {
      if (tokens != null) {
        return new TokenFile(tokens);
      }
      Path data = dataDir == null ? ServeOptions.defaultDataDir(environment()) : dataDir;
      if (!Files.exists(TokenFile.ownTokens(data))) {
        throw new Failure(
            "no node keeps its tokens in " + data + ": give the node's --tokens or --data-dir");
      }
      return new TokenFile(TokenFile.ownTokens(data));
    }
  }

  @Command(name = "create", description = "Print a new token. Only its hash is kept.")
  static final class Create extends OnFile {
    @Parameters(paramLabel = "NAME", description = "Who the history will say acted.")
    private String name = "";

    @Option(
        names = "--role",
        required = true,
        paramLabel = "ROLE",
        description = "viewer, operator or admin.")
    private Role role = Role.VIEWER;

    @Override
    Exit run() {
      String token = file().create(name, role);
      screen().line(token);
      screen().document(Map.of("name", name, "role", role.toString(), "token", token));
      return Exit.DONE;
    }
  }

  @Command(name = "list", description = "Show the names and roles.")
  static final class ListAll extends OnFile {
    @Override
    Exit run() {
      List<Token> all = file().list();
      screen()
          .table(all.stream().map(each -> List.of(each.name(), each.role().toString())).toList());
      screen()
          .document(
              all.stream()
                  .map(each -> Map.of("name", each.name(), "role", each.role().toString()))
                  .toList());
      return Exit.DONE;
    }
  }

  @Command(name = "revoke", description = "Remove a token. A running node refuses it at once.")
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
