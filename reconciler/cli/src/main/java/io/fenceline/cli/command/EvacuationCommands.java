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
      description =
          "Fail over every plan whose primary is at one site or in one zone. Run it again to move any that are left.")
  static final class Evacuate extends ChangeCommand {
    @Parameters(paramLabel = "SITE", description = "The site or zone to move the plans away from.")
    private SiteName from = new SiteName("");

    @Option(
        names = "--to",
        required = true,
        paramLabel = "SITE",
        description =
            "The site that becomes the primary, or a zone in which each plan goes to its best site.")
    private SiteName to = new SiteName("");

    @Option(
        names = "--planned",
        description =
            "Do a switchover: lose no data and power nothing off. If that is not possible, go back to the old primary.")
    private boolean planned;

    @Option(
        names = "--dry-run",
        description =
            "Show the order of the plans and what would happen to each, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        description =
            "State that these sites or zones are down, so that every plan fails over without proof of fencing. Needs --reason.")
    private List<SiteName> attest = new ArrayList<>();

    @Option(
        names = "--accept-data-loss",
        description =
            "Continue however far behind a standby is. The writes that it lacks are lost.")
    private boolean acceptDataLoss;

    @Option(
        names = "--accept-unknown-loss",
        description =
            "Continue even if a standby was last seen in sync more than max_loss_seconds ago.")
    private boolean acceptUnknownLoss;

    @Option(
        names = "--max-loss-bytes",
        paramLabel = "N",
        description = "Move only the plans whose standby is known to be at most N bytes behind.")
    private @Nullable Long maxLossBytes;

    @Option(
        names = "--parallel",
        paramLabel = "N",
        description =
            "How many plans to fail over at a time. Default: "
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
            "--attest cannot name the destination or, with --planned, the site that is evacuated");
      }

      if (maxLossBytes != null && (maxLossBytes < 0 || planned || acceptDataLoss)) {
        throw usageError(
            "--max-loss-bytes must be 0 or more, and cannot be used with --planned or --accept-data-loss");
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

    @Option(
        names = "--follow",
        description = "Watch its progress, and exit with the same code as evacuate.")
    private boolean follow;

    @Option(
        names = "--cancel",
        description = "Start no more failovers. Those in progress continue.")
    private boolean cancel;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why it is cancelled.")
    private String reason = "";

    @Override
    Exit run() {
      if (follow && cancel) {
        throw usageError("--follow and --cancel cannot be used together");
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
