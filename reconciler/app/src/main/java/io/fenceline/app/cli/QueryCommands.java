package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Queries;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that only read. */
final class QueryCommands {
  private QueryCommands() {}

  @Command(name = "status", description = "Show every plan, or one plan's sites and targets.")
  static final class Status extends ClientCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "PLAN",
        converter = Converters.Name.class,
        description = "The plan's name.")
    private @Nullable String plan;

    @Override
    Exit run() {
      Queries queries = new Queries(api(), screen());
      return plan == null ? queries.overview() : queries.status(plan);
    }
  }

  @Command(name = "history", description = "Show what happened to a plan, who asked, and why.")
  static final class History extends ClientCommand {
    private static final int MOST = 10_000;

    @Parameters(
        paramLabel = "PLAN",
        converter = Converters.Name.class,
        description = "The plan's name.")
    private String plan = "";

    @Option(names = "--limit", paramLabel = "N", description = "The newest N entries. Default: 30.")
    private int limit = 30;

    @Option(
        names = "--operation",
        paramLabel = "ID",
        converter = Converters.Name.class,
        description = "Only one operation's entries.")
    private @Nullable String operation;

    @Option(names = "--evidence", description = "Show the readings that each entry rests on.")
    private boolean evidence;

    @Override
    Exit run() {
      if (limit < 1 || limit > MOST) {
        throw misuse("--limit must be from 1 to " + MOST);
      }
      return new Queries(api(), screen()).history(plan, limit, operation, evidence);
    }
  }

  @Command(name = "lease", description = "Ask whether a site may write. Exits 0 only if it may.")
  static final class Lease extends ClientCommand {
    @Parameters(
        paramLabel = "PLAN",
        converter = Converters.Name.class,
        description = "The plan's name.")
    private String plan = "";

    @Option(
        names = "--site",
        required = true,
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "One of the plan's sites.")
    private String site = "";

    @Override
    Exit run() {
      return new Queries(api(), screen()).lease(plan, site);
    }
  }
}
