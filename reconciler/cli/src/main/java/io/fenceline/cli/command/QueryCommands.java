package io.fenceline.cli.command;

import io.fenceline.cli.action.DoctorAction;
import io.fenceline.cli.action.ReportAction;
import io.fenceline.cli.action.StatusActions;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.ReportScope;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that ask a node something, and change nothing. */
final class QueryCommands {
  private QueryCommands() {}

  @Command(
      name = "status",
      description = "Show whether each plan is serving and can fail over, or one plan in detail.")
  static final class Status extends ClientCommand {
    @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
    private @Nullable PlanName plan;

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

    @Parameters(paramLabel = "PLAN", description = "The plan's name.")
    private PlanName plan = new PlanName("");

    @Option(names = "--limit", paramLabel = "N", description = "The newest N entries. Default: 30.")
    private int limit = 30;

    @Option(names = "--operation", paramLabel = "ID", description = "Only one operation's entries.")
    private @Nullable OperationId operation;

    @Option(names = "--evidence", description = "Also show the device readings behind each entry.")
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
            "For systemd's ExecCondition: exit 255 instead of 2, so that the unit fails and is not just skipped.")
    @SuppressWarnings("unused") // Read from the arguments, so that it covers a usage error too.
    private boolean execCondition;

    /**
     * For an ExecCondition, systemd takes exit codes 1 to 254 to mean "skip the unit". An
     * unreachable node or a mistyped flag would then go unnoticed, so they exit 255, which fails
     * the unit.
     */
    static int exitCode(int code, List<String> args) {
      boolean asked = args.indexOf("lease") == 0 && args.contains(EXEC_CONDITION);
      return asked && code == Exit.COULD_NOT_RUN.code() ? FAILS_THE_UNIT : code;
    }

    @Override
    Exit run() {
      return new StatusActions(api(), screen()).lease(lease.plan, lease.site, lease.waitTime);
    }
  }

  @Command(
      name = "doctor",
      description = "Look for problems that would prevent a failover. Changes nothing.")
  static final class Doctor extends ClientCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "PLAN",
        description = "Only this plan. Default: every plan.")
    private @Nullable PlanName plan;

    @Mixin private SelectionFlags selection = new SelectionFlags();

    @Option(names = "--strict", description = "Exit 1 for a warning too.")
    private boolean strict;

    @Override
    Exit run() {
      Selector selector = selection.selectorUnlessPlan(plan, this).orElse(null);
      return new DoctorAction(api(), screen()).run(plan, selector, strict);
    }
  }

  @Command(
      name = "report",
      description = "Write an audit report of an operation, a tag or a period.")
  static final class Report extends Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "PLAN",
        description = "Only this plan. Default: every plan.")
    private @Nullable PlanName plan;

    @Option(
        names = "--operation",
        paramLabel = "ID",
        description = "One operation, or one evacuation.")
    private @Nullable OperationId operation;

    @Option(
        names = "--tag",
        paramLabel = "NAME",
        converter = Converters.Name.class,
        description = "The operations that were given this tag.")
    private @Nullable String tag;

    @Option(
        names = "--since",
        paramLabel = "TIME",
        converter = Converters.PastTime.class,
        description =
            "A UTC day (2027-01-31), a time (2027-01-31T03:00+01:00) or an age (12h, 7d).")
    private @Nullable Instant since;

    @Option(
        names = "--until",
        paramLabel = "TIME",
        converter = Converters.PastTime.class,
        description =
            "The end of the period, which is not included. A day means the start of that day.")
    private @Nullable Instant until;

    @Option(
        names = {"-o", "--output"},
        paramLabel = "FORMAT",
        order = 100,
        description = "markdown (the default, also called text) or json.")
    private Output output = Output.MARKDOWN;

    @Mixin private SelectionFlags selection = new SelectionFlags();
    @Mixin private ConnectionFlags nodes = new ConnectionFlags();

    private enum Output {
      MARKDOWN,
      TEXT,
      JSON
    }

    @Override
    Exit run() {
      if (operation == null && tag == null && since == null && until == null) {
        throw usageError("say what to report on: --operation, --tag, or --since and --until");
      }
      if (since != null && until != null && !since.isBefore(until)) {
        throw usageError("--until must be later than --since");
      }
      Selector selector = selection.selectorUnlessPlan(plan, this).orElse(Selector.ALL);
      ReportScope scope = new ReportScope(operation, tag, since, until);
      return new ReportAction(nodes.api(environment()), new Screen(out(), output == Output.JSON))
          .show(scope, plan, selector);
    }
  }
}
