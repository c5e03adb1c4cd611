package io.fenceline.cli.command;

import io.fenceline.cli.action.StatusActions;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.plan.Selector;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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

    @Mixin private SelectionFlags selection = new SelectionFlags();

    @Override
    Exit run() {
      Selector selector = selection.selectorUnlessPlan(plan, this).orElse(null);
      StatusActions actions = new StatusActions(api(), screen());
      return plan == null ? actions.overview(selector) : actions.status(plan);
    }
  }

  @Command(name = "history", description = "Show what happened to a plan, who asked, and why.")
  static final class History extends ClientCommand {
    private static final int MAX_LIMIT = 10_000;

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
      if (limit < 1 || limit > MAX_LIMIT) {
        throw usageError("--limit must be from 1 to " + MAX_LIMIT);
      }
      return new StatusActions(api(), screen()).history(plan, limit, operation, evidence);
    }
  }

  @Command(name = "lease", description = "Ask whether a site may write. Exits 0 only if it may.")
  static final class Lease extends ClientCommand {
    private static final String EXEC_CONDITION = "--exec-condition";
    private static final int FAILS_THE_UNIT = 255;

    @Mixin private LeaseFlags lease = new LeaseFlags();

    @Option(
        names = EXEC_CONDITION,
        description =
            "For systemd: exit 255 in place of 2, which fails the unit and does not skip it.")
    @SuppressWarnings("unused") // Read from the arguments, so that it covers a usage error too.
    private boolean execCondition;

    /** systemd takes 1 to 254 for "skip", which would hide a dead node or a mistyped flag. */
    static int exitCode(int code, List<String> args) {
      boolean asked = args.indexOf("lease") == 0 && args.contains(EXEC_CONDITION);
      return asked && code == Exit.COULD_NOT_RUN.code() ? FAILS_THE_UNIT : code;
    }

    @Override
    Exit run() {
      return new StatusActions(api(), screen()).lease(lease.plan(), lease.site(), lease.waitTime());
    }
  }
}
