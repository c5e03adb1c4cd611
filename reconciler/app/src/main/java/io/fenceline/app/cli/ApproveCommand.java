package io.fenceline.app.cli;

import io.fenceline.app.client.Exit;
import io.fenceline.app.client.Operations;
import io.fenceline.app.client.Patience;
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

  @Mixin private Tagging tagging = new Tagging();

  @Override
  Exit run() {
    if (plan == null && commit == null) {
      throw misuse("name a plan, or a commit with --commit");
    }
    Map<String, String> body =
        new HashMap<>(
            commit == null ? Map.of("reason", reason) : Map.of("reason", reason, "commit", commit));
    tagging.addTo(body);
    if (plan == null && body.containsKey("tag")) {
      throw misuse("--tag needs a plan: accepting a commit is in no plan's history");
    }
    Operations operations = new Operations(api(), screen());
    return plan == null
        ? operations.approveCommit(body)
        : operations.submit(plan, "/approve", body, Patience.UNTIL_BLOCKED);
  }
}
