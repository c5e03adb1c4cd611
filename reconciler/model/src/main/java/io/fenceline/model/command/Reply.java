package io.fenceline.model.command;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a request. It is sent only once what it says is durable.
 *
 * @param operation whose history to follow until an entry ends it; present when accepted
 * @param refusals every reason, when refused or not found
 * @param dryRun present for a dry run, whether or not the real thing would be refused
 */
public record Reply(
    Kind kind,
    String message,
    @Nullable OperationId operation,
    List<Finding> refusals,
    @Nullable DryRun dryRun) {
  /** Whether the request was accepted. */
  public enum Kind {
    ACCEPTED,
    DRY_RUN,
    REFUSED,
    NOT_FOUND
  }

  public static Reply accepted(OperationId operation, String message) {
    return new Reply(Kind.ACCEPTED, message, operation, List.of(), null);
  }

  public static Reply of(DryRun dryRun) {
    return new Reply(Kind.DRY_RUN, dryRun.summary(), null, List.of(), dryRun);
  }

  public static Reply refused(List<Finding> refusals) {
    return new Reply(
        Kind.REFUSED,
        refusals.stream().map(Finding::message).collect(Collectors.joining("; ")),
        null,
        refusals,
        null);
  }

  public static Reply refused(Finding refusal) {
    return refused(List.of(refusal));
  }

  public static Reply notFound(Finding missing) {
    return new Reply(Kind.NOT_FOUND, missing.message(), null, List.of(missing), null);
  }
}
