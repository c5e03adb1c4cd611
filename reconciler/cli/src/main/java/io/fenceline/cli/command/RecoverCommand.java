package io.fenceline.cli.command;

import io.fenceline.cli.action.CommandSender;
import io.fenceline.cli.action.Recoveries;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline recover}. */
@Command(name = "recover", description = "Name the owner of a frozen plan, or of all (admin).")
final class RecoverCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "PLAN",
      converter = Converters.Name.class,
      description = "The plan's name.")
  private @Nullable String plan;

  @Option(names = "--all", description = "Every frozen plan.")
  private boolean all;

  @Option(
      names = "--owner",
      paramLabel = "SITE",
      converter = Converters.Name.class,
      description = {
        "The site with the newest data.",
        "Default, with --all or --dry-run: the site that runs, if every other is fenced."
      })
  private @Nullable String owner;

  @Option(names = "--dry-run", description = "Say what each site reads and what would happen.")
  private boolean dryRun;

  @Option(names = "--accept-data-loss", description = "Go on though another site is running.")
  private boolean acceptDataLoss;

  @Option(
      names = "--above-generation",
      paramLabel = "N",
      description = "A generation that was in use, and that the store may not know of.")
  private @Nullable Long above;

  @Option(names = "--reason", paramLabel = "TEXT", order = 90, description = "For the history.")
  private String reason = "";

  @Mixin private TagFlag tag = new TagFlag();
  @Mixin private WaitFlags waitFlags = new WaitFlags();

  @Override
  Exit run() {
    if (all == (plan != null)) {
      throw usageError("name one plan, or give --all");
    }
    if (owner == null && (acceptDataLoss || !(all || dryRun))) {
      throw usageError("--owner is required; to see which site is running, use --dry-run alone");
    }
    WaitMode waitMode = waitFlags.mode(this);
    Map<String, Object> body = new LinkedHashMap<>();
    body.put(owner == null ? "detect_owner" : "owner", owner == null ? true : owner);
    body.put("dry_run", dryRun);
    body.put("accept_data_loss", acceptDataLoss);
    body.put("reason", reason);
    tag.addTo(body);
    if (above != null) {
      body.put("above_generation", above);
    }
    return plan == null
        ? new Recoveries(api(), screen()).all(body, waitMode)
        : new CommandSender(api(), screen()).submit(plan, "/recover", body, waitMode);
  }
}
