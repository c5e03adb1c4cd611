package io.fenceline.api;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The body of a 202 response to a command.
 *
 * @param operation the id under which the history records it; null for the approval of a commit
 * @param warnings for a failover, the plans that it depends on and that do not serve at its
 *     destination
 */
public record CommandAccepted(
    @Nullable OperationId operation, String message, List<Finding> warnings) {
  public CommandAccepted {
    // A node of an earlier release does not send this.
    warnings = Objects.requireNonNullElse(warnings, List.of());
  }
}
