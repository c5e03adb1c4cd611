package io.fenceline.cli.action;

import io.fenceline.cli.view.Exit;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of a command for one plan; in a dry run, what would.
 *
 * @param findings why it was refused, or what needs attention after it went wrong, and any warnings
 */
record ActionResult(
    Kind result,
    String message,
    @Nullable OperationId operation,
    List<Finding> findings,
    @Nullable DryRun dryRun) {

  /** An {@link Exit}, with its success split into done, accepted and skipped. */
  enum Kind {
    DONE(Exit.DONE),
    ACCEPTED(Exit.DONE),
    SKIPPED(Exit.DONE),
    REFUSED(Exit.NO),
    NOT_RUN(Exit.COULD_NOT_RUN),
    BLOCKED(Exit.BLOCKED),
    FAILED(Exit.FAILED),
    UNKNOWN(Exit.UNKNOWN);

    private final Exit exit;

    Kind(Exit exit) {
      this.exit = exit;
    }

    static Kind of(Exit exit) {
      return Stream.of(values()).filter(kind -> kind.exit == exit).findFirst().orElseThrow();
    }
  }

  static ActionResult of(Kind kind, String message) {
    return of(kind, message, List.of());
  }

  static ActionResult of(Kind kind, String message, List<Finding> findings) {
    return new ActionResult(kind, message, null, findings, null);
  }

  ActionResult withWarnings(List<Finding> warnings) {
    List<Finding> all = Stream.concat(findings.stream(), warnings.stream()).toList();
    return new ActionResult(result, message, operation, all, dryRun);
  }

  Exit exit() {
    return result.exit;
  }
}
