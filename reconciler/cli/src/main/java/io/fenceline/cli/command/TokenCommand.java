package io.fenceline.cli.command;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.fenceline.api.TokenCreated;
import io.fenceline.cli.action.TokenActions;
import io.fenceline.cli.view.Exit;
import io.fenceline.engine.api.CredentialApi.ListedToken;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.NodeName;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.auth.TokenSyntax;
import io.fenceline.support.UserException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline token}. */
@Command(
    name = "token",
    description = "Create, list or revoke tokens, for the whole cluster or in a tokens file.",
    subcommands = {
      TokenCommand.Create.class,
      TokenCommand.ListAll.class,
      TokenCommand.Revoke.class
    })
final class TokenCommand {
  private TokenCommand() {}

  abstract static class OnTokens extends ClientCommand {
    @Option(
        names = "--tokens",
        paramLabel = "FILE",
        description = "Edit this tokens file, and ask no node.")
    private @Nullable Path tokens;

    @Option(
        names = "--data-dir",
        paramLabel = "DIR",
        description =
            "The same, for the file in the data directory of a node that runs without --tokens.")
    private @Nullable Path dataDir;

    /**
     * With no flag or variable at all, it is the file of a local node that was started with none.
     */
    final TokenActions tokens() {
      if (tokens != null || dataDir != null) {
        if (spec().commandLine().getParseResult().hasMatchedOption("--server")) {
          throw usageError(
              "--server asks the cluster, and --tokens or --data-dir edits a file; give only one");
        }
        return new TokenActions.InFile(
            new TokenFile(tokens != null ? tokens : fileIn(requireNonNull(dataDir))));
      }
      Path local = TokenFile.defaultPath(ServeFlags.defaultDataDir(environment()));
      return !namesNodeOrToken() && Files.exists(local)
          ? new TokenActions.InFile(new TokenFile(local))
          : new TokenActions.InCluster(api());
    }

    private static Path fileIn(Path dataDir) {
      Path file = TokenFile.defaultPath(dataDir);
      if (!Files.exists(file)) {
        throw new UserException(
            "no node keeps its tokens in " + dataDir + ": give the node's --tokens or --data-dir");
      }
      return file;
    }
  }

  @Command(name = "create", description = "Print a new token. Only its hash is kept.")
  static final class Create extends OnTokens {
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
      TokenCreated created = tokens().create(name, role, TokenSyntax.plans(plans), expires);
      screen().line(created.token());
      screen().document(created);
      return Exit.DONE;
    }
  }

  @Command(name = "list", description = "Show each token's name, role, plans and expiry.")
  static final class ListAll extends OnTokens {
    private static final int MAX_PLANS_SHOWN = 5;

    @Override
    Exit run() {
      List<ListedToken> all = tokens().list(err());
      screen().table(all.stream().map(ListAll::row).toList());
      screen().document(all);
      return Exit.DONE;
    }

    private static List<String> row(ListedToken token) {
      PlanScope plans = new PlanScope(token.plans());
      String tense = token.expired() ? "EXPIRED " : "expires ";
      return List.of(
          token.name(),
          token.role().toString(),
          plans.isAll() ? "all plans" : shortened(token.plans()),
          token.expires() == null ? "never expires" : tense + token.expires(),
          origin(token));
    }

    /** One long list would widen every row. The JSON output has it whole. */
    private static String shortened(List<String> plans) {
      int more = plans.size() - MAX_PLANS_SHOWN;
      return plans.stream()
          .limit(MAX_PLANS_SHOWN)
          .collect(joining(",", "", more > 0 ? " and " + more + " more" : ""));
    }

    private static String origin(ListedToken token) {
      if (token.createdBy() != null) {
        return "created by " + token.createdBy();
      }
      return token.files().isEmpty()
          ? ""
          : "in the file of " + token.files().stream().map(NodeName::value).collect(joining(", "));
    }
  }

  @Command(name = "revoke", description = "End every token of this name, on every node.")
  static final class Revoke extends OnTokens {
    @Parameters(paramLabel = "NAME")
    private String name = "";

    @Override
    Exit run() {
      return tokens().revoke(name, screen());
    }
  }
}
