package io.fenceline.cli.command;

import io.fenceline.cli.action.CommandSender;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline approve}. */
@Command(
    name = "approve",
    description = "Apply a plan's held change, or accept a commit that waits (admin).")
final class ApproveCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private @Nullable String plan;

  @Option(
      names = "--commit",
      paramLabel = "ID",
      description = "The commit to accept; with a plan, the one whose change you reviewed.")
  private @Nullable String commit;

  @Option(names = "--reason", paramLabel = "TEXT", description = "For the history.")
  private String reason = "";

  @Mixin private TagFlag tag = new TagFlag();

  @Override
  Exit run() {
    if (plan == null && commit == null) {
      throw usageError("name a plan, or a commit with --commit");
    }
    Map<String, String> body =
        new HashMap<>(
            commit == null ? Map.of("reason", reason) : Map.of("reason", reason, "commit", commit));
    tag.addTo(body);
    if (plan == null && body.containsKey("tag")) {
      throw usageError("--tag needs a plan: accepting a commit is in no plan's history");
    }
    CommandSender sender = new CommandSender(api(), screen());
    return plan == null
        ? sender.approveCommit(body)
        : sender.submit(plan, "/approve", body, WaitMode.UNTIL_BLOCKED);
  }
}
