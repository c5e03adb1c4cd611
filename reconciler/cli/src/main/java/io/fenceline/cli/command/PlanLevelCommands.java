package io.fenceline.cli.command;

import io.fenceline.core.status.PlanStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands that change a plan as a whole. Each one's route is its name. */
final class PlanLevelCommands {
  private PlanLevelCommands() {}

  abstract static class OnPlan extends OnePlanCommand {
    @Override
    final String route() {
      return "/" + spec().name();
    }
  }

  @Command(name = "failover", description = "Fence the owner, then make another site active.")
  static final class Failover extends OnPlan {
    @Option(
        names = "--to",
        required = true,
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "The new owner.")
    private String to = "";

    @Option(names = "--planned", description = "Lose nothing and cut no power, or else turn back.")
    private boolean planned;

    @Option(names = "--dry-run", description = "Say what would happen, and change nothing.")
    private boolean dryRun;

    @Option(
        names = "--attest",
        split = ",",
        paramLabel = "SITE",
        converter = Converters.Name.class,
        description = "Declare sites down, on your word. Needs --reason.")
    private List<String> attest = new ArrayList<>();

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
    private @Nullable Long expectedGeneration;

    @Override
    void describe(Map<String, @Nullable Object> body) {
      body.put("to", to);
      body.put("planned", planned);
      body.put("dry_run", dryRun);
      body.put("accept_data_loss", acceptDataLoss);
      body.put("accept_unknown_loss", acceptUnknownLoss);
      body.put("expected_generation", expectedGeneration);
      if (!attest.isEmpty()) {
        String reason = requiredReason("how you know that the site is down");
        body.put("attest", Map.of("sites", attest, "reason", reason));
      }
    }
  }

  @Command(name = "abort", description = "Give up the failover, and go back to the last owner.")
  static final class Abort extends OnPlan {
    @Option(
        names = "--accept-data-loss",
        description = "Go back though the last owner cannot catch up.")
    private boolean acceptDataLoss;

    @Override
    void describe(Map<String, @Nullable Object> body) {
      body.put("accept_data_loss", acceptDataLoss);
    }
  }

  @Command(
      name = "pause",
      description = "Stop automatic failover and moves, and disarm self-fencing.")
  static final class Pause extends SelectingCommand {
    @Option(
        names = "--seconds",
        paramLabel = "N",
        converter = Converters.Seconds.class,
        description = "For how long. Default: until resumed.")
    private @Nullable Duration length;

    @Override
    void describe(Map<String, @Nullable Object> body) {
      body.put("seconds", length);
    }

    @Override
    public String route() {
      return "/pause";
    }

    /** A plan that fences itself is always asked: only the answer shows that it is disarmed. */
    @Override
    public Optional<String> reasonToSkip(PlanStatus plan) {
      return isPausedLongEnough(plan) && plan.selfFence() == null
          ? Optional.of("it is already paused")
          : Optional.empty();
    }

    /** Nobody's longer pause is cut short by a selection. */
    @Override
    public Map<String, ?> bodyFor(PlanStatus plan) {
      Map<String, @Nullable Object> body = body();
      if (isPausedLongEnough(plan)) {
        body.compute("seconds", (field, asked) -> plan.pauseRemainingSeconds());
      }
      return body;
    }

    private boolean isPausedLongEnough(PlanStatus plan) {
      Duration left = plan.pauseRemainingSeconds();
      return plan.paused() && (left == null || (length != null && left.compareTo(length) >= 0));
    }
  }

  @Command(name = "resume", description = "End a pause.")
  static final class Resume extends SelectingCommand {
    @Override
    public String route() {
      return "/resume";
    }

    @Override
    public Optional<String> reasonToSkip(PlanStatus plan) {
      return plan.paused() ? Optional.empty() : Optional.of("it is not paused");
    }
  }
}
