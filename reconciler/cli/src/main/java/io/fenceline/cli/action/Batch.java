package io.fenceline.cli.action;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiRequest;
import io.fenceline.cli.action.ActionResult.Kind;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.DryRunView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.state.Phase;
import io.fenceline.support.UserException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Sends a command to each of many plans, some at a time, and prints what became of each. It serves
 * {@code --all} and {@code --selector}. Each plan gets a request of its own, so one plan's refusal
 * does not stop the others.
 */
public final class Batch {
  public static final int DEFAULT_PARALLEL = 16;

  /**
   * This many failed requests in a row mean an outage, and not a problem with single plans. The
   * rest are then not tried, since each might take a time-out.
   */
  private static final int MAX_UNANSWERED_IN_A_ROW = 20;

  /** What a command wants of each selected plan. */
  public interface PlanAction {
    /** The path under a plan. */
    String route();

    /**
     * Looks at the selection before anything is sent.
     *
     * @throws UserException if the command makes no sense for it
     */
    default void checkSelection(List<PlanStatus> plans) {}

    Optional<String> reasonToSkip(PlanStatus plan);

    ApiRequest requestFor(PlanStatus plan);
  }

  private final ApiClient api;
  private final Screen screen;
  private final WaitMode waitMode;
  private final CommandSender silentSender;
  private final Map<PlanName, ActionResult> results = Collections.synchronizedMap(new TreeMap<>());
  private int unanswered;

  public Batch(ApiClient api, Screen screen, WaitMode waitMode) {
    this.api = api;
    this.screen = screen;
    this.waitMode = waitMode;
    this.silentSender = new CommandSender(api, Screen.silent());
  }

  /** Runs the action on the selected plans, following at most {@code parallel} at once. */
  public Exit run(PlanAction action, Selector selector, int parallel) {
    List<PlanStatus> plans = StatusActions.freshStatuses(api, selector);
    action.checkSelection(plans);
    int width = plans.stream().mapToInt(plan -> plan.plan().value().length()).max().orElse(1);
    Consumer<PlanStatus> printLine =
        plan ->
            screen.line(
                ("%-" + width + "s  %-8s  %s")
                    .formatted(
                        plan.plan(),
                        DisplayText.of(resultOf(plan).result()),
                        resultOf(plan).message()));
    List<PlanStatus> round = new ArrayList<>();
    for (PlanStatus plan : plans) {
      Optional<String> skip = action.reasonToSkip(plan);
      if (skip.isPresent()) {
        record(plan, ActionResult.of(Kind.SKIPPED, skip.get()), printLine);
      } else {
        round.add(plan);
      }
    }
    if (!round.isEmpty()) {
      screen.line(
          "Asking for %s, up to %d at a time. If you press Ctrl-C, those in progress continue and no more are started."
              .formatted(DisplayText.count(round.size(), "plan"), parallel));
    }
    for (; !round.isEmpty(); round = plansToRetry(round)) {
      sendAll(
          round,
          parallel,
          plan ->
              silentSender.resultOf(
                  plan.plan(),
                  action.route(),
                  action.requestFor(plan),
                  waitMode,
                  OperationFollower.Epilogue.NONE),
          printLine);
    }
    return printSummary();
  }

  /**
   * Recovers every frozen plan. All are started before any is followed, so that recoveries that are
   * blocked on an unreachable site cannot keep the other plans frozen.
   */
  public Exit recoverAll(ApiRequest.Recover request) {
    List<PlanStatus> frozen =
        StatusActions.freshStatuses(api, null).stream()
            .filter(plan -> plan.state() == Phase.FROZEN)
            .toList();
    URI server = api.servers().get(0);
    sendAll(
        frozen,
        DEFAULT_PARALLEL,
        plan ->
            silentSender.sendToPlan(
                server, plan.plan(), "recover", request, silentSender::acknowledge),
        plan -> {});
    Map<PlanName, Generation> frozenAt = new HashMap<>();
    frozen.stream()
        .filter(plan -> resultOf(plan).result() == Kind.ACCEPTED)
        .forEach(plan -> frozenAt.put(plan.plan(), plan.generation()));
    if (waitMode != WaitMode.UNTIL_ACCEPTED && !frozenAt.isEmpty()) {
      screen.line(
          "Recovering %s. If you press Ctrl-C, the recoveries continue."
              .formatted(DisplayText.count(frozenAt.size(), "plan")));
      followRecoveries(frozenAt);
    }
    return printRecoveries();
  }

  private void sendAll(
      List<PlanStatus> plans,
      int parallel,
      Function<PlanStatus, ActionResult> send,
      Consumer<PlanStatus> onResult) {
    ExecutorService pool = Executors.newFixedThreadPool(parallel);
    try {
      plans.stream()
          .map(
              plan ->
                  CompletableFuture.runAsync(
                      () -> record(plan, tryToSend(plan, send), onResult), pool))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      pool.shutdownNow();
    }
  }

  private ActionResult tryToSend(PlanStatus plan, Function<PlanStatus, ActionResult> send) {
    if (hasGivenUp()) {
      return ActionResult.of(
          Kind.NOT_RUN,
          "not tried, since "
              + MAX_UNANSWERED_IN_A_ROW
              + " requests in a row failed or got no answer");
    }
    try {
      return send.apply(plan);
    } catch (UserException failure) {
      return ActionResult.of(Kind.NOT_RUN, String.valueOf(failure.getMessage()));
    }
  }

  private synchronized boolean hasGivenUp() {
    return unanswered >= MAX_UNANSWERED_IN_A_ROW;
  }

  private synchronized void record(
      PlanStatus plan, ActionResult result, Consumer<PlanStatus> onResult) {
    results.put(plan.plan(), result);
    unanswered =
        result.result() == Kind.UNKNOWN || result.result() == Kind.NOT_RUN ? unanswered + 1 : 0;
    onResult.accept(plan);
  }

  private ActionResult resultOf(PlanStatus plan) {
    return requireNonNull(results.get(plan.plan()));
  }

  /**
   * When one plan's {@code standby} powers on a shared host, the other plans have no proof that the
   * site is fenced until it has booted, and are refused as UNPROVEN. A refusal changes nothing, so
   * they are tried again for as long as each round completes some plan.
   */
  private List<PlanStatus> plansToRetry(List<PlanStatus> round) {
    List<PlanStatus> again = round.stream().filter(plan -> lacksOnlyProof(resultOf(plan))).toList();
    if (again.isEmpty() || round.stream().noneMatch(plan -> resultOf(plan).result() == Kind.DONE)) {
      return List.of();
    }
    screen.line(
        "Asking again for "
            + DisplayText.count(again.size(), "plan")
            + " that were refused because the site was not yet proven fenced.");
    return again;
  }

  private static boolean lacksOnlyProof(ActionResult result) {
    return result.result() == Kind.REFUSED
        && !result.findings().isEmpty()
        && result.findings().stream().allMatch(each -> each.code() == Finding.Code.UNPROVEN);
  }

  /** Watches the list of plans, which takes far fewer requests than each plan's history would. */
  private void followRecoveries(Map<PlanName, Generation> frozenAt) {
    Poller poller = new Poller(screen::line);
    Supplier<Optional<Boolean>> poll =
        () -> {
          for (PlanStatus plan : StatusActions.freshStatuses(api, null)) {
            ActionResult end = endOfRecovery(plan, frozenAt.get(plan.plan()));
            if (end != null) {
              results.put(plan.plan(), end);
              frozenAt.remove(plan.plan());
              poller.sawProgress();
            }
          }
          return frozenAt.isEmpty() ? Optional.of(true) : Optional.empty();
        };
    poller.until(
        poll,
        () -> "still recovering " + DisplayText.count(frozenAt.size(), "plan"),
        cause -> {
          frozenAt
              .keySet()
              .forEach(
                  plan ->
                      results.put(plan, ActionResult.of(Kind.UNKNOWN, "lost contact: " + cause)));
          return false;
        });
  }

  /** Null if the plan is not being followed, or its recovery is still under way. */
  private @Nullable ActionResult endOfRecovery(PlanStatus plan, @Nullable Generation frozenAt) {
    PlanStatus.OperationStatus operation = plan.operation();
    if (frozenAt == null || !frozenAt.isBelow(plan.generation())) {
      return null;
    } else if (operation != null) {
      return waitMode == WaitMode.UNTIL_BLOCKED && OperationFollower.isBlocked(plan, operation)
          ? ActionResult.of(
              Kind.BLOCKED,
              "the recovery to " + operation.to() + " is blocked, and still trying",
              plan.attention())
          : null;
    } else if (plan.state() == Phase.FROZEN) {
      return ActionResult.of(Kind.FAILED, "frozen again", plan.attention());
    }
    return ActionResult.of(
        Kind.DONE,
        "%s is the primary at generation %s".formatted(plan.owner(), plan.generation()),
        plan.attention());
  }

  private Exit exit() {
    return Exit.mostUrgent(results.values().stream().map(ActionResult::exit));
  }

  private static ObjectNode item(PlanName plan, ActionResult result) {
    return Json.MAPPER
        .createObjectNode()
        .put("plan", plan.value())
        .setAll(Json.MAPPER.<ObjectNode>valueToTree(result));
  }

  private Exit printSummary() {
    Map<Kind, Integer> counts = new EnumMap<>(Kind.class);
    List<ObjectNode> items = new ArrayList<>();
    results.forEach(
        (plan, result) -> {
          counts.merge(result.result(), 1, Integer::sum);
          items.add(item(plan, result));
          if (result.dryRun() == null) {
            screen.findings(plan.value(), result.findings());
          } else {
            screen.line("");
            screen.line(plan + ":");
            DryRunView.show(screen, result.dryRun());
          }
        });
    Map<String, Integer> summary = new TreeMap<>();
    for (Kind kind : Kind.values()) {
      summary.put(kind.name().toLowerCase(Locale.ROOT), counts.getOrDefault(kind, 0));
    }
    screen.document(Map.of("result", exit(), "summary", summary, "items", items));
    boolean dry = results.values().stream().anyMatch(result -> result.dryRun() != null);
    screen.line("");
    screen.line(
        (dry ? "Dry run of " : "")
            + DisplayText.count(results.size(), "plan")
            + counts.entrySet().stream()
                .map(count -> count.getValue() + " " + DisplayText.of(count.getKey()))
                .collect(joining(", ", ": ", dry ? ". Nothing was changed." : ".")));
    return exit();
  }

  private Exit printRecoveries() {
    List<ObjectNode> items = new ArrayList<>();
    List<List<String>> rows = new ArrayList<>(List.of(List.of("PLAN", "RESULT", "DETAIL")));
    results.forEach(
        (plan, result) -> {
          items.add(
              item(plan, result)
                  .put("result", result.exit().name())
                  .putPOJO("findings", allFindings(result)));
          String word = result.result() == Kind.REFUSED ? "LEFT FROZEN" : result.exit().name();
          rows.add(
              result.dryRun() != null
                  ? List.of(plan.value(), "dry run", result.message())
                  : List.of(
                      plan.value(),
                      word,
                      result.result() == Kind.REFUSED ? "refused" : result.message()));
        });
    screen.document(Map.of("result", exit(), "items", items));
    screen.table(results.isEmpty() ? List.of(List.of("No plan is frozen.")) : rows);
    results.forEach((plan, result) -> screen.findings(plan.value(), allFindings(result)));
    return exit();
  }

  private static List<Finding> allFindings(ActionResult result) {
    DryRun run = result.dryRun();
    return run == null
        ? result.findings()
        : Stream.of(run.refusals(), run.blockers(), run.warnings()).flatMap(List::stream).toList();
  }
}
