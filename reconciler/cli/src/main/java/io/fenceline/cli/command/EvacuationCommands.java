package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.cli.action.EvacuationActions;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline evacuate} and {@code fenceline evacuations}. */
final class EvacuationCommands {
  private EvacuationCommands() {}

  @Command(
      name = "evacuate",
      description = "Fail over every plan that a site owns. Run it again to finish what is left.")
  static final class Evacuate extends ChangeCommand {
    @Parameters(paramLabel = "SITE", description = "The site to leave.")
    private SiteName from = new SiteName("");

    @Option(names = "--to", required = true, paramLabel = "SITE", description = "The new owner.")
    private SiteName to = new SiteName("");

    @Option(names = "--planned", description = "Lose nothing and cut no power, or else turn back.")
    private boolean planned;

    @Option(names = "--dry-run", description = "Show the order and what each plan would meet.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        description = "Declare sites down for every plan, on your word. Needs --reason.")
    private List<SiteName> attest = new ArrayList<>();

    @Option(names = "--accept-data-loss", description = "Go on however far behind a plan is.")
    private boolean acceptDataLoss;

    @Option(
        names = "--accept-unknown-loss",
        description = "Go on though a standby was last seen in step too long ago.")
    private boolean acceptUnknownLoss;

    @Option(
        names = "--max-loss-bytes",
        paramLabel = "N",
        description = "Move only the plans whose lag is known, and at most this.")
    private @Nullable Long maxLossBytes;

    @Option(
        names = "--parallel",
        paramLabel = "N",
        description =
            "How many plans may be on their way at once. Default: "
                + EvacuationOrder.DEFAULT_PARALLEL
                + ".")
    private int parallel = EvacuationOrder.DEFAULT_PARALLEL;

    @Mixin private SelectionFlags selection = new SelectionFlags();

    @Override
    ApiRequest.Evacuate request() {
      if (parallel < 1 || parallel > EvacuationOrder.MAX_PARALLEL) {
        throw usageError("--parallel must be from 1 to " + EvacuationOrder.MAX_PARALLEL);
      }
      if (to.equals(from)) {
        throw usageError("--to must not be the site that is evacuated");
      }
      if (attest.contains(to) || (planned && attest.contains(from))) {
        throw usageError(
            "--attest names neither the destination nor, with --planned, the site that hands over");
      }

      if (maxLossBytes != null && (maxLossBytes < 0 || planned || acceptDataLoss)) {
        throw usageError(
            "--max-loss-bytes is 0 or more, and goes with neither --planned nor --accept-data-loss");
      }
      String selector = selection.selector(this).orElse(Selector.ALL).toString();
      return new ApiRequest.Evacuate(
          from,
          to,
          selector,
          planned,
          dryRun,
          acceptDataLoss,
          acceptUnknownLoss,
          maxLossBytes,
          attestation(attest),
          parallel,
          reason(),
          tag());
    }

    @Override
    Exit run() {
      ApiRequest.Evacuate request = request();
      WaitMode waitMode = waitMode();
      return new EvacuationActions(api(), screen()).begin(request, waitMode);
    }
  }

  @Command(
      name = "evacuations",
      description = "List the evacuations; or show, follow or cancel one.")
  static final class Show extends ClientCommand {
    @Parameters(arity = "0..1", paramLabel = "ID", description = "The evacuation's operation id.")
    private @Nullable OperationId id;

    @Option(names = "--follow", description = "Watch it, and exit as evacuate does.")
    private boolean follow;

    @Option(names = "--cancel", description = "Start no more failovers. Those under way go on.")
    private boolean cancel;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why it is cancelled.")
    private String reason = "";

    @Override
    Exit run() {
      if (follow && cancel) {
        throw usageError("--follow and --cancel exclude each other");
      }
      if (id == null && (follow || cancel)) {
        throw usageError("name an evacuation; fenceline evacuations lists them");
      }
      EvacuationActions evacuations = new EvacuationActions(api(), screen());
      if (id == null) {
        return evacuations.list();
      } else if (cancel) {
        return evacuations.cancel(id, reason);
      }
      return follow ? evacuations.watch(id, WaitMode.UNTIL_BLOCKED) : evacuations.show(id);
    }
  }
}
