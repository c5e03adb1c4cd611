package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.HistoryClient;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.PlanView;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.Deadline;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Shows an operation's history entries as they are written, through whichever node answers. */
public final class OperationFollower {
  /** What a command adds once its operation has completed. */
  public interface Epilogue {
    Epilogue NONE = (api, screen, document) -> {};

    void tell(ApiClient api, Screen screen, ObjectNode document);
  }

  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration SLOW_POLL = Duration.ofSeconds(1);
  private static final Duration QUIET = Duration.ofSeconds(15);
  static final Duration MAX_OUTAGE = Duration.ofSeconds(60);
  private static final Set<Finding.Code> STUCK =
      Set.of(Finding.Code.PROMOTION_STUCK, Finding.Code.SHIELD_DOWN);

  private final ApiClient api;
  private final Screen screen;
  private final String plan;
  private final OperationId id;
  private final List<HistoryEntry> steps = new ArrayList<>();
  private Tick seen;
  private Deadline nextReminder = Deadline.after(QUIET);
  private @Nullable ApiResponse status;

  OperationFollower(ApiClient api, Screen screen, String plan, OperationId id, Tick since) {
    this.api = api;
    this.screen = screen;
    this.plan = plan;
    this.id = id;
    this.seen = since;
  }

  Exit follow(WaitMode waitMode, Epilogue epilogue) {
    Deadline eager = Deadline.after(QUIET);
    Deadline contact = Deadline.after(MAX_OUTAGE);
    while (true) {
      try {
        Optional<Exit> ending = poll(waitMode);
        if (ending.isPresent()) {
          return printResult(ending.get(), ending.get() == Exit.DONE ? epilogue : Epilogue.NONE);
        }
        contact = Deadline.after(MAX_OUTAGE);
        remind("still under way; Ctrl-C stops watching, and not the operation");
      } catch (UserException outage) {
        if (contact.expired()) {
          screen.line("Lost contact: " + outage.getMessage());
          return printResult(Exit.UNKNOWN, Epilogue.NONE);
        }
        remind("still trying: " + outage.getMessage());
      }
      try {
        Thread.sleep((eager.expired() ? SLOW_POLL : POLL).toMillis());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return printResult(Exit.UNKNOWN, Epilogue.NONE);
      }
    }
  }

  private Optional<Exit> poll(WaitMode waitMode) {
    boolean quiet = !showNewSteps();
    Optional<Exit> ending = steps.stream().flatMap(step -> ending(step).stream()).findFirst();
    try {
      status = api.get(ApiClient.planPath(plan)).orFail();
    } catch (UserException outage) {
      status = null;
      return ending;
    }
    // A status comes from a mirror, which can be a little behind the history, or ahead of it.
    PlanStatus now = status.as(PlanStatus.class);
    PlanStatus.OperationStatus operation = now.operation();
    if (status.isWorthRetryingElsewhere() || operation == null || !operation.id().equals(id)) {
      return ending;
    }
    boolean stop = ending.isEmpty() && quiet && waitMode == WaitMode.UNTIL_BLOCKED;
    return stop && isBlocked(now, operation) && !showNewSteps()
        ? Optional.of(Exit.BLOCKED)
        : Optional.empty();
  }

  /** Returns whether there were any. */
  private boolean showNewSteps() {
    int before = steps.size();
    for (HistoryEntry entry : new HistoryClient(api, plan).after(seen)) {
      seen = entry.tick();
      if (id.equals(entry.operation())) {
        steps.add(entry);
        show(entry);
      }
    }
    return steps.size() > before;
  }

  private void show(HistoryEntry step) {
    // The way out is printed below the steps, where it stands on a line of its own.
    String message = step.message().replaceFirst("\\. Next: .*", "");
    double seconds = Duration.between(steps.get(0).at(), step.at()).toMillis() / 1000.0;
    screen.line(String.format(Locale.ROOT, "%6.2f s  %-14s %s", seconds, step.event(), message));
    if (ending(step).isPresent()) {
      step.evidence().forEach(line -> screen.line(" ".repeat(27) + line));
    }
    nextReminder = Deadline.after(QUIET);
  }

  private static Optional<Exit> ending(HistoryEntry step) {
    return switch (step.event()) {
      case COMPLETED -> Optional.of(Exit.DONE);
      case FAILED -> Optional.of(Exit.FAILED);
      default -> Optional.empty();
    };
  }

  static boolean isBlocked(PlanStatus now, PlanStatus.OperationStatus operation) {
    // While a failover raises its shields, the state is still that of the one it replaces.
    return switch (operation.stage()) {
      case RAISE -> false;
      case FENCE -> now.state() == Phase.BLOCKED;
      case UNFENCE -> now.attention().stream().anyMatch(each -> STUCK.contains(each.code()));
    };
  }

  private void remind(String text) {
    if (nextReminder.expired()) {
      screen.line(" ".repeat(10) + text);
      nextReminder = Deadline.after(QUIET);
    }
  }

  private Exit printResult(Exit exit, Epilogue epilogue) {
    ObjectNode document = Json.MAPPER.createObjectNode();
    document.put("operation", id.value()).put("result", exit.name()).putPOJO("steps", steps);
    epilogue.tell(api, screen, document);
    screen.document(status == null ? document : document.set("status", status.body()));
    if (exit == Exit.UNKNOWN) {
      screen.line("The operation goes on. next: fenceline history " + plan + " --operation " + id);
    } else if (status != null) {
      PlanStatus now = status.as(PlanStatus.class);
      screen.line("");
      screen.line(PlanView.headline(now));
      screen.findings(
          exit == Exit.BLOCKED ? "Blocked, and still trying" : "Attention", now.attention());
    }
    return exit;
  }
}
