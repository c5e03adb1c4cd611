package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.DryRunView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.Deadline;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recovers every frozen plan, each by a request of its own, and says what became of each. */
public final class Recoveries {
  /** A request waits for readings, so one dark site would make a row of them take hours. */
  private static final int AT_ONCE = 16;

  private static final Duration POLL = Duration.ofMillis(250);

  private final ApiClient api;
  private final Screen screen;
  private final Map<PlanName, Result> results = new TreeMap<>();

  /** The plans that are under way, with the generation at which each was frozen. */
  private final Map<PlanName, Generation> accepted = new TreeMap<>();

  private record Result(
      PlanName plan, Exit result, String message, List<Finding> findings, @Nullable DryRun dryRun) {
    Result(PlanName plan, Exit result, String message, List<Finding> findings) {
      this(plan, result, message, findings, null);
    }
  }

  public Recoveries(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
  }

  public Exit all(Map<String, ?> body, WaitMode waitMode) {
    List<PlanStatus> frozen =
        plans().stream().filter(plan -> plan.state() == Phase.FROZEN).toList();
    URI server = api.servers().get(0);
    ExecutorService pool = Executors.newFixedThreadPool(AT_ONCE);
    try {
      frozen.stream()
          .map(plan -> CompletableFuture.runAsync(() -> ask(server, plan, body), pool))
          .toList()
          .forEach(CompletableFuture::join);
    } catch (CompletionException e) {
      throw e.getCause() instanceof UserException failure ? failure : e;
    } finally {
      pool.shutdownNow();
    }
    if (waitMode != WaitMode.UNTIL_ACCEPTED && !accepted.isEmpty()) {
      screen.line(
          "Recovering %s. Ctrl-C stops watching, and not them."
              .formatted(DisplayText.count(accepted.size(), "plan")));
      follow(waitMode);
    }
    return conclude();
  }

  private List<PlanStatus> plans() {
    return StatusActions.freshStatuses(api, null);
  }

  private void ask(URI server, PlanStatus plan, Map<String, ?> body) {
    PlanName name = plan.plan();
    try {
      ApiResponse response = api.post(server, ApiClient.planPath(name.value()) + "/recover", body);
      record(result(name, response), response.body().has("operation") ? plan.generation() : null);
    } catch (IOException e) {
      String cause = server + " did not answer (" + ApiClient.reason(e) + "), and may have acted";
      record(new Result(name, Exit.UNKNOWN, cause, List.of()), null);
    }
  }

  private static Result result(PlanName plan, ApiResponse response) {
    if (response.isServerError()) {
      return new Result(plan, Exit.UNKNOWN, response.detail(), List.of());
    }
    if (!response.isSuccess() && response.body().has("refusals")) {
      return new Result(plan, Exit.NO, "refused", response.list("refusals", Finding.class));
    }
    if (response.orFail().body().has("operation")) {
      return new Result(plan, Exit.DONE, response.body().path("message").asString(), List.of());
    }
    DryRun run = response.as(DryRun.class);
    List<Finding> findings =
        Stream.of(run.refusals(), run.blockers(), run.warnings()).flatMap(List::stream).toList();
    return new Result(plan, DryRunView.exit(run), run.summary(), findings, run);
  }

  private synchronized void record(Result result, @Nullable Generation frozenAt) {
    results.put(result.plan, result);
    if (frozenAt != null) {
      accepted.put(result.plan, frozenAt);
    }
  }

  private void follow(WaitMode waitMode) {
    Deadline contact = Deadline.after(OperationFollower.MAX_OUTAGE);
    while (!accepted.isEmpty()) {
      try {
        plans().forEach(plan -> ending(plan, waitMode).ifPresent(this::ended));
        contact = Deadline.after(OperationFollower.MAX_OUTAGE);
      } catch (UserException outage) {
        if (contact.expired()) {
          String cause = "lost contact: " + outage.getMessage();
          List.copyOf(accepted.keySet())
              .forEach(plan -> ended(new Result(plan, Exit.UNKNOWN, cause, List.of())));
        }
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private void ended(Result result) {
    accepted.remove(result.plan);
    results.put(result.plan, result);
  }

  private Optional<Result> ending(PlanStatus plan, WaitMode waitMode) {
    Generation frozenAt = accepted.get(plan.plan());
    if (frozenAt == null || !frozenAt.isBelow(plan.generation())) {
      return Optional.empty();
    }
    PlanStatus.OperationStatus operation = plan.operation();
    if (operation == null) {
      return Optional.of(
          plan.state() == Phase.FROZEN
              ? new Result(plan.plan(), Exit.FAILED, "frozen again", plan.attention())
              : new Result(
                  plan.plan(),
                  Exit.DONE,
                  "%s owns it at generation %s".formatted(plan.owner(), plan.generation()),
                  plan.attention()));
    }
    return waitMode == WaitMode.UNTIL_BLOCKED && OperationFollower.isBlocked(plan, operation)
        ? Optional.of(
            new Result(
                plan.plan(),
                Exit.BLOCKED,
                "going to " + operation.to() + ", and still trying",
                plan.attention()))
        : Optional.empty();
  }

  private Exit conclude() {
    Exit exit = Exit.mostUrgent(results.values().stream().map(Result::result));
    screen.document(Map.of("result", exit, "items", results.values()));
    if (results.isEmpty()) {
      screen.line("No plan is frozen.");
      return exit;
    }
    List<List<String>> rows = new ArrayList<>(List.of(List.of("PLAN", "RESULT", "DETAIL")));
    for (Result result : results.values()) {
      String word = result.result == Exit.NO ? "LEFT FROZEN" : result.result.name();
      rows.add(
          List.of(result.plan.value(), result.dryRun == null ? word : "dry run", result.message));
    }
    screen.table(rows);
    results.values().forEach(result -> screen.findings(result.plan.value(), result.findings));
    return exit;
  }
}
