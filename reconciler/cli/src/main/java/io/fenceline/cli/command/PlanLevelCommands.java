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

  @Command(name = "failover", description = "Fence the owner, then make another site active.")
  static final class Failover extends ChangeCommand.OnePlan {
    @Option(names = "--to", required = true, paramLabel = "SITE", description = "The new owner.")
    private SiteName to = new SiteName("");

    @Option(names = "--planned", description = "Lose nothing and cut no power, or else turn back.")
    private boolean planned;

    @Option(names = "--dry-run", description = "Say what would happen, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        description = "Declare sites down, on your word. Needs --reason.")
    private List<SiteName> attest = new ArrayList<>();

    @Option(names = "--accept-data-loss", description = "Go on though the new site is behind.")
    private boolean acceptDataLoss;

    @Option(
        names = "--accept-unknown-loss",
        description = "Go on though the new site was last seen in step too long ago.")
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

  @Command(name = "abort", description = "Give up the failover, and go back to the last owner.")
  static final class Abort extends ChangeCommand.OnePlan {
    @Option(
        names = "--accept-data-loss",
        description = "Go back though the last owner cannot catch up.")
    private boolean acceptDataLoss;

    @Override
    ApiRequest request() {
      return new ApiRequest.Abort(acceptDataLoss, reason(), tag());
    }
  }

  @Command(
      name = "pause",
      description = "Stop automatic failover and moves, and disarm self-fencing.")
  static final class Pause extends ChangeCommand.ManyPlans {
    @Option(
        names = "--seconds",
        paramLabel = "N",
        description = "For how long. Default: until resumed.")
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
      description = "Apply a plan's held change, or accept a commit that waits (admin).")
  static final class Approve extends ClientCommand {
    @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
    private @Nullable PlanName plan;

    @Option(
        names = "--commit",
        paramLabel = "ID",
        description = "The commit to accept; with a plan, the one whose change you reviewed.")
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
        throw usageError("--tag needs a plan: accepting a commit is in no plan's history");
      }
      return new CommandSender(api(), screen())
          .approveCommit(new ApiRequest.ApproveCommit(commit, history.reason));
    }
  }

  @Command(name = "recover", description = "Name the owner of a frozen plan, or of all (admin).")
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
          "Default, with --all or --dry-run: the site that runs, if every other is fenced."
        })
    private @Nullable SiteName owner;

    @Option(names = "--dry-run", description = "Say what each site reads and what would happen.")
    private boolean dryRun;

    @Option(names = "--accept-data-loss", description = "Go on though another site is running.")
    private boolean acceptDataLoss;

    @Option(
        names = "--above-generation",
        paramLabel = "N",
        description = "A generation that was in use, and that the store may not know of.")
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
