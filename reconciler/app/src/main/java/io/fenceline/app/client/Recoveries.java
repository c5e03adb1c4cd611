package io.fenceline.app.client;

import io.fenceline.app.support.Failure;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.driver.Deadline;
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

  public Exit all(Map<String, ?> body, Patience patience) {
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
      throw e.getCause() instanceof Failure failure ? failure : e;
    } finally {
      pool.shutdownNow();
    }
    if (patience != Patience.UNTIL_ACCEPTED && !accepted.isEmpty()) {
      screen.line(
          "Recovering %s. Ctrl-C stops watching, and not them."
              .formatted(Words.count(accepted.size(), "plan")));
      follow(patience);
    }
    return conclude();
  }

  private List<PlanStatus> plans() {
    return Queries.current(api, null);
  }

  private void ask(URI server, PlanStatus plan, Map<String, ?> body) {
    PlanName name = plan.plan();
    try {
      Answer answer = api.post(server, ApiClient.plan(name.value()) + "/recover", body);
      record(result(name, answer), answer.body().has("operation") ? plan.generation() : null);
    } catch (IOException e) {
      String cause = server + " did not answer (" + ApiClient.reason(e) + "), and may have acted";
      record(new Result(name, Exit.UNKNOWN, cause, List.of()), null);
    }
  }

  private static Result result(PlanName plan, Answer answer) {
    if (answer.isServerError()) {
      return new Result(plan, Exit.UNKNOWN, answer.detail(), List.of());
    }
    if (!answer.isSuccess() && answer.body().has("refusals")) {
      return new Result(plan, Exit.NO, "refused", answer.list("refusals", Finding.class));
    }
    if (answer.orFail().body().has("operation")) {
      return new Result(plan, Exit.DONE, answer.body().path("message").asString(), List.of());
    }
    DryRun run = answer.as(DryRun.class);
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

  private void follow(Patience patience) {
    Deadline contact = Deadline.after(Follower.LONGEST_OUTAGE);
    while (!accepted.isEmpty()) {
      try {
        plans().forEach(plan -> ending(plan, patience).ifPresent(this::ended));
        contact = Deadline.after(Follower.LONGEST_OUTAGE);
      } catch (Failure outage) {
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

  private Optional<Result> ending(PlanStatus plan, Patience patience) {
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
    return patience == Patience.UNTIL_BLOCKED && Follower.isBlocked(plan, operation)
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
