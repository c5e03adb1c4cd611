package io.fenceline.cli.command;

import io.fenceline.cli.action.ReportAction;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.ReportScope;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Selector;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline report}. */
@Command(name = "report", description = "Give the evidence of an operation, a tag or a period.")
final class ReportCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "Only this plan. Default: every plan.")
  private @Nullable String plan;

  @Option(
      names = "--operation",
      paramLabel = "ID",
      converter = Converters.Name.class,
      description = "One operation, or one evacuation.")
  private @Nullable String operation;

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
      description = "A UTC day (2027-01-31), a time (2027-01-31T03:00+01:00) or an age (12h, 7d).")
  private @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = Converters.PastTime.class,
      description = "The first moment to leave out. A day means its start.")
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
    ReportScope scope =
        new ReportScope(operation == null ? null : new OperationId(operation), tag, since, until);
    return new ReportAction(nodes.api(environment()), new Screen(out(), output == Output.JSON))
        .show(scope, plan, selector);
  }
}
