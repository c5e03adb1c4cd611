package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.HistoryClient;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.PlanView;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.driver.Progress;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Prints an operation's history entries as they are written, until it ends or is blocked. It asks
 * whichever node answers, so it survives the loss of the node that took the command.
 */
public final class OperationFollower {
  /** What a command adds once its operation has completed. */
  public interface Epilogue {
    Epilogue NONE = (api, screen, document) -> {};

    void print(ApiClient api, Screen screen, ObjectNode document);
  }

  private static final Set<Finding.Code> STUCK =
      Set.of(Finding.Code.PROMOTION_STUCK, Finding.Code.SHIELD_DOWN);

  private static final Set<Finding.Code> FAILED_CALLS =
      Set.of(Finding.Code.SITE_DOWN, Finding.Code.FENCE_FAILED, Finding.Code.PROMOTION_STUCK);

  private final ApiClient api;
  private final Screen screen;
  private final PlanName plan;
  private final OperationId id;
  private final List<HistoryEntry> steps = new ArrayList<>();
  private Tick seen;
  private final Poller poller;
  private @Nullable ApiResponse status;

  OperationFollower(ApiClient api, Screen screen, PlanName plan, OperationId id, Tick since) {
    this.api = api;
    this.screen = screen;
    this.plan = plan;
    this.id = id;
    this.seen = since;
    this.poller = new Poller(reminder -> screen.line(" ".repeat(10) + reminder));
  }

  /** The warnings that came with the acceptance go into the JSON document. */
  ActionResult follow(WaitMode waitMode, Epilogue epilogue, List<Finding> warnings) {
    Exit exit =
        poller.until(
            () -> poll(waitMode),
            () ->
                copyProgress().orElse("still in progress")
                    + "; if you press Ctrl-C, the operation continues",
            cause -> {
              screen.line("Lost contact: " + cause);
              return Exit.UNKNOWN;
            });
    return printResult(exit, exit == Exit.DONE ? epilogue : Epilogue.NONE, warnings);
  }

  /** The history has only each tenth of a long copy, and the status has the latest figure. */
  private Optional<String> copyProgress() {
    return Optional.ofNullable(status)
        .filter(known -> !steps.isEmpty() && steps.get(0).site() != null)
        .map(known -> known.as(PlanStatus.class))
        .flatMap(
            now ->
                Optional.ofNullable(now.drill().running())
                    .filter(drill -> drill.id().equals(id))
                    .map(DrillStatus.Running::progress)
                    .or(
                        () ->
                            Optional.ofNullable(now.sites().get(steps.get(0).site()))
                                .map(PlanStatus.SiteStatus::standbyProgress)))
        .map(Progress::describe);
  }

  private Optional<Exit> poll(WaitMode waitMode) {
    boolean quiet = !showNewSteps(waitMode);
    Optional<Exit> ending = steps.stream().flatMap(step -> ending(step).stream()).findFirst();
    try {
      status = api.get(ApiPath.of(plan)).orFail();
    } catch (UserException outage) {
      status = null;
      return ending;
    }
    // The status comes from the node's mirror, which can be a little behind the history or ahead of
    // it. So keep polling while it still shows this operation, even if the history has its end.
    PlanStatus now = status.as(PlanStatus.class);
    PlanStatus.OperationStatus operation = now.operation();
    // A rolling restart is blocked if its switchover is, which is an operation of its own.
    boolean restarting = now.restart() != null && now.restart().id().equals(id);
    if (status.isWorthRetryingElsewhere()
        || !(restarting || (operation != null && operation.id().equals(id)))) {
      return ending;
    }
    boolean stop = ending.isEmpty() && quiet && waitMode == WaitMode.UNTIL_BLOCKED;
    return stop && operation != null && isBlocked(now, operation) && !showNewSteps(waitMode)
        ? Optional.of(Exit.BLOCKED)
        : Optional.empty();
  }

  /** Returns whether there were any. */
  private boolean showNewSteps(WaitMode waitMode) {
    int before = steps.size();
    for (HistoryEntry entry : new HistoryClient(api, plan).after(seen)) {
      seen = entry.tick();
      if (id.equals(entry.operation())) {
        boolean isRetry =
            entry.event() == HistoryEntry.Event.PROGRESS
                && !steps.isEmpty()
                && steps.get(steps.size() - 1).message().equals(entry.message());
        steps.add(entry);
        if (!isRetry) {
          show(entry, waitMode);
        }
      }
    }
    return steps.size() > before;
  }

  private void show(HistoryEntry step, WaitMode waitMode) {
    Finding finding = step.finding();
    boolean ends = ending(step).isPresent();
    String message = step.message();
    if (finding != null) {
      // If the command stops at this obstacle, it prints the whole finding with its remedies then.
      boolean printedLater = !ends && waitMode == WaitMode.UNTIL_BLOCKED;
      message =
          printedLater || isExplainedBySteps(finding)
              ? DisplayText.withoutCause(finding)
              : finding.message();
    }
    double seconds = Duration.between(steps.get(0).at(), step.at()).toMillis() / 1000.0;
    screen.line(String.format(Locale.ROOT, "%6.2f s  %-14s %s", seconds, step.event(), message));
    if (ends && (finding == null || !isExplainedBySteps(finding))) {
      step.evidence().forEach(line -> screen.line(" ".repeat(27) + line));
    }
    if (ends && finding != null) {
      screen.remedies(27, finding);
    }
    poller.sawProgress();
  }

  /** Whether a finding only collects the errors of device calls that are already on the screen. */
  private boolean isExplainedBySteps(Finding finding) {
    return FAILED_CALLS.contains(finding.code())
        && finding.site() != null
        && steps.stream()
            .anyMatch(
                step ->
                    step.event() == HistoryEntry.Event.PROGRESS
                        && Objects.equals(step.site(), finding.site()));
  }

  /** The attention list without what the steps above it have said. */
  private List<Finding> notYetSaid(List<Finding> attention) {
    List<Finding> failures =
        steps.stream()
            .filter(step -> ending(step).isPresent())
            .flatMap(step -> Stream.ofNullable(step.finding()))
            .toList();
    return attention.stream()
        .filter(finding -> failures.stream().noneMatch(finding::isSameAs))
        .map(
            finding ->
                isExplainedBySteps(finding)
                    ? finding.withMessage(
                        DisplayText.withoutCause(finding) + " (see the steps above)")
                    : finding)
        .toList();
  }

  private static Optional<Exit> ending(HistoryEntry step) {
    return switch (step.event()) {
      case COMPLETED -> Optional.of(Exit.DONE);
      case FAILED -> Optional.of(Exit.FAILED);
      default -> Optional.empty();
    };
  }

  static boolean isBlocked(PlanStatus now, PlanStatus.OperationStatus operation) {
    // While a failover raises its shields, BLOCKED is left over from the failover that it replaces.
    return switch (operation.stage()) {
      case PREPARE, RAISE -> false;
      case FENCE -> now.state() == Phase.BLOCKED;
      case UNFENCE -> now.attention().stream().anyMatch(each -> STUCK.contains(each.code()));
    };
  }

  private ActionResult printResult(Exit exit, Epilogue epilogue, List<Finding> warnings) {
    ObjectNode document = Json.MAPPER.createObjectNode();
    document.put("operation", id.value()).put("result", exit.name()).putPOJO("steps", steps);
    document.putPOJO("warnings", warnings);
    epilogue.print(api, screen, document);
    screen.document(status == null ? document : document.set("status", status.body()));
    if (exit == Exit.UNKNOWN) {
      String history = "fenceline history " + plan + " --operation " + id;
      screen.line("The operation continues. To see how it ends, run: " + history);
      return new ActionResult(
          ActionResult.Kind.UNKNOWN,
          "contact was lost before it ended; see: " + history,
          id,
          List.of(),
          null);
    }
    List<Finding> attention = List.of();
    if (status != null) {
      PlanStatus now = status.as(PlanStatus.class);
      attention = UnexplainedGap.omitFrom(now.attention());
      screen.line("");
      PlanView.showHeadline(screen, now, status.isStale());
      screen.findings(
          exit == Exit.BLOCKED ? "Blocked, and still trying" : "Attention", notYetSaid(attention));
    }
    String lastStep = steps.isEmpty() ? "" : steps.get(steps.size() - 1).message();
    return new ActionResult(
        ActionResult.Kind.of(exit), lastStep, id, exit == Exit.DONE ? List.of() : attention, null);
  }
}
