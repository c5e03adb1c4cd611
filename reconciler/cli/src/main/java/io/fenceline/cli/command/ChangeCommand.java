package io.fenceline.cli.command;

import io.fenceline.api.ApiRequest;
import io.fenceline.cli.action.Batch;
import io.fenceline.cli.action.CommandSender;
import io.fenceline.cli.action.OperationFollower;
import io.fenceline.cli.action.WaitMode;
import io.fenceline.cli.view.Exit;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * A command that asks the leader for a change and watches it. Its options become an {@link
 * ApiRequest}. The nested subclasses add the ways to say which plans it is for.
 */
abstract class ChangeCommand extends ClientCommand {
  @Mixin private HistoryFlags history = new HistoryFlags();

  @Option(names = "--no-wait", order = 91, description = "Exit as soon as the request is accepted.")
  private boolean noWait;

  @Option(
      names = "--keep-waiting",
      order = 92,
      description = "Keep watching if the operation is blocked, instead of exiting with 3.")
  private boolean keepWaiting;

  /** The request, checked as far as it can be without a node. */
  abstract ApiRequest request();

  /** The path under a plan. */
  public String route() {
    return spec().name();
  }

  OperationFollower.Epilogue epilogue(PlanName plan) {
    return OperationFollower.Epilogue.NONE;
  }

  final Exit submit(PlanName plan) {
    ApiRequest request = request();
    WaitMode waitMode = waitMode();
    return new CommandSender(api(), screen())
        .submit(plan, route(), request, waitMode, epilogue(plan));
  }

  final WaitMode waitMode() {
    if (noWait && keepWaiting) {
      throw usageError("--no-wait and --keep-waiting cannot be used together");
    }
    WaitMode following = keepWaiting ? WaitMode.UNTIL_ENDED : WaitMode.UNTIL_BLOCKED;
    return noWait ? WaitMode.UNTIL_ACCEPTED : following;
  }

  final @Nullable String tag() {
    return history.tag;
  }

  final String reason() {
    return history.reason;
  }

  final String requiredReason(String whatToSay) {
    if (reason().isBlank()) {
      throw usageError("--reason is required: say " + whatToSay);
    }
    return reason();
  }

  /** Null if {@code --attest} named no site. */
  final ApiRequest.@Nullable Attestation attestation(List<SiteName> sites) {
    return sites.isEmpty()
        ? null
        : new ApiRequest.Attestation(sites, requiredReason("how you know that the site is down"));
  }

  /** A change to exactly one plan. */
  abstract static class OnePlan extends ChangeCommand {
    @Parameters(paramLabel = "PLAN", description = "The plan's name.")
    private PlanName plan = new PlanName("");

    @Override
    final Exit run() {
      return submit(plan);
    }
  }

  /** A change to one plan, or to each plan that {@code --all} or {@code --selector} picks. */
  abstract static class ManyPlans extends ChangeCommand implements Batch.PlanAction {
    private static final int MAX_PARALLEL = 128;

    @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
    private @Nullable PlanName plan;

    @Mixin private SelectionFlags selection = new SelectionFlags();

    @Option(
        names = "--parallel",
        paramLabel = "N",
        order = 82,
        description =
            "How many selected plans to work on at a time. Default: "
                + Batch.DEFAULT_PARALLEL
                + ".")
    private int parallel = Batch.DEFAULT_PARALLEL;

    @Override
    public ApiRequest requestFor(PlanStatus selected) {
      return request();
    }

    @Override
    final Exit run() {
      Optional<Selector> selector = selection.selectorUnlessPlan(plan, this);
      if (parallel < 1 || parallel > MAX_PARALLEL) {
        throw usageError("--parallel must be from 1 to " + MAX_PARALLEL);
      }
      if (plan != null) {
        return submit(plan);
      }
      Selector plans =
          selector.orElseThrow(() -> usageError("name a plan, or give --all or --selector"));
      // A usage error, such as a missing reason, must be reported before any plan is started.
      var unused = request();
      return new Batch(api(), screen(), waitMode()).run(this, plans, parallel);
    }
  }
}
