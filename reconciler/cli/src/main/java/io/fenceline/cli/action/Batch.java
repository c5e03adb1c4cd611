package io.fenceline.cli.action;

import static java.util.stream.Collectors.joining;

import io.fenceline.api.ApiClient;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.DryRunView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.support.UserException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Runs one command on each selected plan, some at a time, and says what became of each. */
public final class Batch {
  /** What a command wants of each plan. */
  public interface PlanAction {
    /** The route under a plan. */
    String route();

    /**
     * Looks at the selection before anything is sent.
     *
     * @throws UserException if the command makes no sense for it
     */
    default void checkSelection(List<PlanStatus> plans) {}

    /** Why a plan is left alone, if it is. */
    Optional<String> reasonToSkip(PlanStatus plan);

    Map<String, ?> bodyFor(PlanStatus plan);
  }

  /** So many in a row are no trouble of single plans, and each may have cost a time-out. */
  private static final int MAX_UNANSWERED_IN_A_ROW = 20;

  private final ApiClient api;
  private final Screen screen;
  private final PlanAction planAction;
  private final WaitMode waitMode;
  private final Map<PlanName, BatchResult> results = new TreeMap<>();
  private int unanswered;
  private int nameWidth = 1;

  public Batch(ApiClient api, Screen screen, PlanAction planAction, WaitMode waitMode) {
    this.api = api;
    this.screen = screen;
    this.planAction = planAction;
    this.waitMode = waitMode;
  }

  public Exit run(Selector selector, int parallel) {
    List<PlanStatus> plans = StatusActions.freshStatuses(api, selector);
    planAction.checkSelection(plans);
    nameWidth = plans.stream().mapToInt(plan -> plan.plan().value().length()).max().orElse(1);
    List<PlanStatus> due = new ArrayList<>();
    for (PlanStatus plan : plans) {
      planAction
          .reasonToSkip(plan)
          .ifPresentOrElse(
              why -> record(BatchResult.skipped(plan.plan(), why)), () -> due.add(plan));
    }
    if (!due.isEmpty()) {
      screen.line(
          "Asking for %s, up to %d at a time. Ctrl-C leaves those under way running, and starts no more."
              .formatted(DisplayText.count(due.size(), "plan"), parallel));
    }
    ExecutorService pool = Executors.newFixedThreadPool(parallel);
    try {
      List<PlanStatus> round = due;
      while (!round.isEmpty()) {
        round.stream()
            .map(plan -> CompletableFuture.runAsync(() -> record(ask(plan)), pool))
            .toList()
            .forEach(CompletableFuture::join);
        round = plansToRetry(round);
      }
    } finally {
      pool.shutdownNow();
    }
    return printSummary();
  }

  /**
   * One plan's standby powers on a host that others share, which leaves them without proof while it
   * boots. A refusal changed nothing, so they are asked again for as long as others get through.
   */
  private List<PlanStatus> plansToRetry(List<PlanStatus> round) {
    if (round.stream().noneMatch(plan -> is(plan, BatchResult.Kind.DONE))) {
      return List.of();
    }
    List<PlanStatus> again =
        round.stream()
            .filter(plan -> is(plan, BatchResult.Kind.REFUSED))
            .filter(plan -> resultOf(plan).hasOnlyFindingsOf(Finding.Code.UNPROVEN))
            .toList();
    if (!again.isEmpty()) {
      screen.line(
          "Asking again for " + DisplayText.count(again.size(), "plan") + " that had no proof.");
    }
    return again;
  }

  private boolean is(PlanStatus plan, BatchResult.Kind kind) {
    return resultOf(plan).result() == kind;
  }

  private synchronized BatchResult resultOf(PlanStatus plan) {
    return Objects.requireNonNull(results.get(plan.plan()));
  }

  private BatchResult ask(PlanStatus plan) {
    if (hasGivenUp()) {
      return BatchResult.notRun(
          plan.plan(),
          "not tried, since " + MAX_UNANSWERED_IN_A_ROW + " requests in a row came to nothing");
    }
    AtomicReference<JsonNode> told = new AtomicReference<>(MissingNode.getInstance());
    Screen listener = Screen.capturing(document -> told.set(Json.MAPPER.valueToTree(document)));
    try {
      Exit exit =
          new CommandSender(api, listener)
              .submit(plan.plan().value(), planAction.route(), planAction.bodyFor(plan), waitMode);
      return BatchResult.of(plan.plan(), exit, Objects.requireNonNull(told.get()));
    } catch (UserException failure) {
      return BatchResult.notRun(plan.plan(), String.valueOf(failure.getMessage()));
    }
  }

  private synchronized boolean hasGivenUp() {
    return unanswered >= MAX_UNANSWERED_IN_A_ROW;
  }

  private synchronized void record(BatchResult result) {
    results.put(result.plan(), result);
    boolean answered =
        result.result() != BatchResult.Kind.UNKNOWN && result.result() != BatchResult.Kind.NOT_RUN;
    unanswered = answered ? 0 : unanswered + 1;
    screen.line(
        ("%-" + nameWidth + "s  %-8s  %s")
            .formatted(result.plan(), DisplayText.of(result.result()), result.message()));
  }

  private synchronized Exit printSummary() {
    Map<BatchResult.Kind, Integer> counts = new EnumMap<>(BatchResult.Kind.class);
    results.values().forEach(result -> counts.merge(result.result(), 1, Integer::sum));
    Exit exit = Exit.mostUrgent(counts.keySet().stream().map(BatchResult.Kind::exit));
    Map<String, Integer> summary = new TreeMap<>();
    for (BatchResult.Kind kind : BatchResult.Kind.values()) {
      summary.put(kind.name().toLowerCase(Locale.ROOT), counts.getOrDefault(kind, 0));
    }
    screen.document(Map.of("result", exit, "summary", summary, "items", results.values()));
    for (BatchResult result : results.values()) {
      if (result.dryRun() == null) {
        screen.findings(result.plan().value(), result.findings());
      } else {
        screen.line("");
        screen.line(result.plan() + ":");
        DryRunView.show(screen, result.dryRun());
      }
    }
    boolean dry = results.values().stream().anyMatch(result -> result.dryRun() != null);
    screen.line("");
    screen.line(
        (dry ? "Dry run of " : "")
            + DisplayText.count(results.size(), "plan")
            + counts.entrySet().stream()
                .map(count -> count.getValue() + " " + DisplayText.of(count.getKey()))
                .collect(joining(", ", ": ", dry ? ". Nothing was changed." : ".")));
    return exit;
  }
}
