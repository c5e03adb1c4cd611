package io.fenceline.api;

import io.fenceline.model.command.OperationId;
import org.jspecify.annotations.Nullable;

/**
 * The body of a 202 response to a command.
 *
 * @param operation the id under which the history records it; null for the approval of a commit
 */
public record CommandAccepted(@Nullable OperationId operation, String message) {}
