package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.cli.action.Batch;
import io.fenceline.cli.action.CommandSender;
import io.fenceline.cli.action.OperationFollower;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that change a plan as a whole. */
final class PlanLevelCommands {
  private PlanLevelCommands() {}

  @Command(
      name = "failover",
      description = "Fence the primary, then promote a standby. With --planned, do a switchover.")
  static final class Failover extends ChangeCommand.OnePlan {
    @Option(
        names = "--to",
        required = true,
        paramLabel = "SITE",
        description = "The site that becomes the primary.")
    private SiteName to = new SiteName("");

    @Option(
        names = "--planned",
        description =
            "Do a switchover: lose no data and power nothing off. If that is not possible, go back to the old primary.")
    private boolean planned;

    @Option(names = "--dry-run", description = "Show what would happen, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        description =
            "State that these sites are down, so that the failover continues without proof of fencing. Needs --reason.")
    private List<SiteName> attest = new ArrayList<>();

    @Option(
        names = "--accept-data-loss",
        description =
            "Continue even if the standby is behind or not ready. The writes that it lacks are lost.")
    private boolean acceptDataLoss;

    @Option(
        names = "--accept-unknown-loss",
        description =
            "Continue even if the standby was last seen in sync more than max_loss_seconds ago.")
    private boolean acceptUnknownLoss;

    @Option(
        names = "--expected-generation",
        paramLabel = "N",
        description = "Refuse unless the plan is still at this generation.")
    private @Nullable Generation expectedGeneration;

    @Override
    ApiRequest request() {
      return new ApiRequest.Failover(
          to,
          planned,
          dryRun,
          expectedGeneration,
          acceptDataLoss,
          acceptUnknownLoss,
          attestation(attest),
          reason(),
          tag());
    }
  }

  @Command(
      name = "abort",
      description =
          "Cancel the failover in progress, and go back to the previous primary. Or cancel a restart.")
  static final class Abort extends ChangeCommand.OnePlan {
    @Option(
        names = "--accept-data-loss",
        description =
            "Go back even if the previous primary cannot catch up. The writes that it lacks are lost.")
    private boolean acceptDataLoss;

    @Override
    ApiRequest request() {
      return new ApiRequest.Abort(acceptDataLoss, reason(), tag());
    }
  }

  @Command(
      name = "restart",
      description =
          "Restart the standbys, switch over, and restart the old primary. With --site, restart only that site.")
  static final class Restart extends ChangeCommand.OnePlan {
    @Option(
        names = "--site",
        paramLabel = "SITE",
        description = "Restart only this site, the primary or a standby, with no failover.")
    private @Nullable SiteName site;

    @Option(names = "--dry-run", description = "Show what would happen, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--timeout-seconds",
        paramLabel = "N",
        description =
            "Give each site N seconds to restart, and a standby as long again to be ready. Default: 300.")
    private @Nullable Duration timeout;

    @Option(
        names = "--expected-generation",
        paramLabel = "N",
        description = "Refuse unless the plan is still at this generation.")
    private @Nullable Generation expectedGeneration;

    @Override
    ApiRequest request() {
      return new ApiRequest.Restart(site, dryRun, timeout, expectedGeneration, reason(), tag());
    }
  }

  @Command(
      name = "pause",
      description = "Suspend automatic failover, moves from Git and self-fencing.")
  static final class Pause extends ChangeCommand.ManyPlans {
    @Option(
        names = "--seconds",
        paramLabel = "N",
        description = "How long to pause for. Default: until you resume.")
    private @Nullable Duration length;

    @Override
    ApiRequest request() {
      return new ApiRequest.Pause(length, reason(), tag());
    }

    /**
     * A plan with self-fencing is never skipped: only the response confirms that it is disarmed.
     */
    @Override
    public Optional<String> reasonToSkip(PlanStatus plan) {
      return isPausedLongEnough(plan) && plan.selfFence() == null
          ? Optional.of("it is already paused")
          : Optional.empty();
    }

    /** A selected plan that someone has already paused for longer keeps that longer pause. */
    @Override
    public ApiRequest requestFor(PlanStatus plan) {
      return isPausedLongEnough(plan)
          ? new ApiRequest.Pause(plan.pauseRemainingSeconds(), reason(), tag())
          : request();
    }

    private boolean isPausedLongEnough(PlanStatus plan) {
      Duration left = plan.pauseRemainingSeconds();
      return plan.paused() && (left == null || (length != null && left.compareTo(length) >= 0));
    }
  }

  @Command(name = "resume", description = "End a pause.")
  static final class Resume extends ChangeCommand.ManyPlans {
    @Override
    ApiRequest request() {
      return new ApiRequest.Resume(reason(), tag());
    }

    @Override
    public Optional<String> reasonToSkip(PlanStatus plan) {
      return plan.paused() ? Optional.empty() : Optional.of("it is not paused");
    }
  }

  @Command(
      name = "approve",
      description =
          "Approve a plan's held change, or a commit that is waiting for an admin (admin).")
  static final class Approve extends ClientCommand {
    @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
    private @Nullable PlanName plan;

    @Option(
        names = "--commit",
        paramLabel = "ID",
        description =
            "The commit to accept. With a plan's name, the commit whose change you reviewed.")
    private @Nullable String commit;

    @Mixin private HistoryFlags history = new HistoryFlags();

    @Override
    Exit run() {
      if (plan != null) {
        ApiRequest request = new ApiRequest.ApproveChange(commit, history.reason, history.tag);
        return new CommandSender(api(), screen())
            .submit(
                plan, "approve", request, WaitMode.UNTIL_BLOCKED, OperationFollower.Epilogue.NONE);
      } else if (commit == null) {
        throw usageError("name a plan, or a commit with --commit");
      } else if (history.tag != null) {
        throw usageError(
            "--tag needs a plan, because the approval of a commit is not recorded in any plan's history");
      }
      return new CommandSender(api(), screen())
          .approveCommit(new ApiRequest.ApproveCommit(commit, history.reason));
    }
  }

  @Command(
      name = "recover",
      description = "Unfreeze a plan, or all plans, by naming the primary (admin).")
  static final class Recover extends ChangeCommand {
    @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
    private @Nullable PlanName plan;

    @Option(names = "--all", description = "Every frozen plan.")
    private boolean all;

    @Option(
        names = "--owner",
        paramLabel = "SITE",
        description = {
          "The site with the newest data.",
          "Default, with --all or --dry-run: the site that is active, if all others are fenced."
        })
    private @Nullable SiteName owner;

    @Option(
        names = "--dry-run",
        description = "Show each site's state and what would happen, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--accept-data-loss",
        description =
            "Continue even if another site is active. Writes that only it has may be lost.")
    private boolean acceptDataLoss;

    @Option(
        names = "--above-generation",
        paramLabel = "N",
        description =
            "Use a generation above N. Give this if N was in use and the store may have lost it.")
    private @Nullable Generation aboveGeneration;

    @Override
    ApiRequest.Recover request() {
      boolean detectOwner = owner == null;
      if (detectOwner && (acceptDataLoss || !(all || dryRun))) {
        throw usageError("--owner is required; to see which site is running, use --dry-run alone");
      }
      return new ApiRequest.Recover(
          owner, detectOwner, dryRun, acceptDataLoss, aboveGeneration, reason(), tag());
    }

    @Override
    Exit run() {
      if (all == (plan != null)) {
        throw usageError("name one plan, or give --all");
      } else if (plan != null) {
        return submit(plan);
      }
      ApiRequest.Recover request = request();
      WaitMode waitMode = waitMode();
      return new Batch(api(), screen(), waitMode).recoverAll(request);
    }
  }
}
