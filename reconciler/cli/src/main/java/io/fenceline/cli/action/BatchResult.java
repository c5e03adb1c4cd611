package io.fenceline.cli.action;

import io.fenceline.cli.view.Exit;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What became of one plan of a selection; in a dry run, what would.
 *
 * @param findings why it was refused, or what needs attention after it went wrong
 */
record BatchResult(
    PlanName plan,
    Kind result,
    String message,
    @Nullable String operation,
    List<Finding> findings,
    @Nullable DryRun dryRun) {

  enum Kind {
    DONE,
    ACCEPTED,
    SKIPPED,
    REFUSED,
    NOT_RUN,
    BLOCKED,
    FAILED,
    UNKNOWN;

    Exit exit() {
      return switch (this) {
        case DONE, ACCEPTED, SKIPPED -> Exit.DONE;
        case REFUSED -> Exit.NO;
        case NOT_RUN -> Exit.COULD_NOT_RUN;
        case BLOCKED -> Exit.BLOCKED;
        case FAILED -> Exit.FAILED;
        case UNKNOWN -> Exit.UNKNOWN;
      };
    }

    static Kind of(Exit exit) {
      return switch (exit) {
        case DONE -> DONE;
        case NO -> REFUSED;
        case COULD_NOT_RUN -> NOT_RUN;
        case BLOCKED -> BLOCKED;
        case FAILED -> FAILED;
        case UNKNOWN -> UNKNOWN;
      };
    }
  }

  static BatchResult skipped(PlanName plan, String why) {
    return new BatchResult(plan, Kind.SKIPPED, why, null, List.of(), null);
  }

  static BatchResult notRun(PlanName plan, String why) {
    return new BatchResult(plan, Kind.NOT_RUN, why, null, List.of(), null);
  }

  /** From the exit code and the JSON document that the command gives for a single plan. */
  static BatchResult of(PlanName plan, Exit exit, JsonNode told) {
    Kind kind = Kind.of(exit);
    if (told.has("allowed")) {
      DryRun run = Json.MAPPER.treeToValue(told, DryRun.class);
      return new BatchResult(plan, kind, run.summary(), null, List.of(), run);
    }
    if (!told.has("operation")) {
      String detail = told.path("detail").asString();
      return new BatchResult(plan, kind, detail, null, findings(told.path("refusals")), null);
    }
    String id = told.path("operation").asString();
    if (!told.has("steps")) {
      String message = told.path("message").asString();
      return new BatchResult(plan, Kind.ACCEPTED, message, id, List.of(), null);
    }
    String message =
        kind == Kind.UNKNOWN
            ? "its end was not seen; see: fenceline history " + plan + " --operation " + id
            : told.path("steps").path(told.path("steps").size() - 1).path("message").asString();
    List<Finding> attention =
        kind == Kind.DONE ? List.of() : findings(told.at("/status/attention"));
    return new BatchResult(plan, kind, message, id, attention, null);
  }

  boolean hasOnlyFindingsOf(Finding.Code code) {
    return !findings.isEmpty() && findings.stream().allMatch(finding -> finding.code() == code);
  }

  private static List<Finding> findings(JsonNode list) {
    return list.valueStream().map(item -> Json.MAPPER.treeToValue(item, Finding.class)).toList();
  }
}
