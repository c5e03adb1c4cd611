package io.fenceline.core.restart;

import io.fenceline.core.failover.FailoverPreflight;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.RoleProbes;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Optional;

/** Answers {@code restart}, and an {@code abort} of one. {@link RestartRule} carries it out. */
public final class RestartCommands {

  private RestartCommands() {}

  /** Empty while the answer waits for readings. */
  public static Optional<Reply> restart(Draft draft, Origin origin, Command.Restart command) {
    List<Finding> refusals = RestartAssessment.refusalsByState(draft, command);
    if (!refusals.isEmpty()) {
      return Optional.of(
          command.dryRun()
              ? Reply.of(DryRun.assessed(subject(draft, command), "", refusals, List.of()))
              : Reply.refused(refusals));
    }
    Preflight preflight = Preflight.begin(draft, origin.id());
    if (!awaitReads(draft, command, preflight)) {
      return Optional.empty();
    }
    RestartAssessment assessment = new RestartAssessment(draft, command, preflight.since());
    refusals = assessment.refusals();
    if (command.dryRun()) {
      return Optional.of(
          Reply.of(
              DryRun.assessed(subject(draft, command), assessment.dataAtRisk(), refusals, List.of())
                  .withWarnings(assessment.warnings())));
    }
    if (!refusals.isEmpty()) {
      return Optional.of(Reply.refused(refusals));
    }
    RestartProgress restart =
        new RestartProgress(
            origin,
            command.timeout(),
            List.of(),
            assessment.sites(),
            assessment.destination().orElse(null),
            RestartProgress.Step.RESTART,
            draft.now());
    String message = RestartFindings.started(restart);
    draft.note(origin, HistoryEntry.Event.STARTED, restart.site(), message);
    assessment
        .warnings()
        .forEach(
            warning ->
                draft.note(origin, HistoryEntry.Event.PROGRESS, warning.site(), warning.message()));
    draft.update(state -> state.withRestart(restart));
    return Optional.of(Reply.accepted(origin.id(), message));
  }

  /** Empty unless there is a restart and no failover. During the switchover, that is aborted. */
  public static Optional<Reply> abort(Draft draft, Origin origin) {
    RestartProgress restart = draft.state().restart();
    if (restart == null || draft.state().operation() != null) {
      return Optional.empty();
    }
    String message =
        "the restart is cancelled"
            + (draft.at(restart.site()).isDownForRestart()
                ? ", but " + restart.site() + " has begun to restart and will finish that"
                : "");
    RestartRule.fail(
        draft, restart, RestartFindings.interrupted(restart, "aborted by " + origin.who()));
    draft.note(origin, HistoryEntry.Event.COMPLETED, restart.site(), message);
    return Optional.of(Reply.accepted(origin.id(), message));
  }

  private static String subject(PlanContext context, Command.Restart command) {
    return command.site() == null
        ? "a rolling restart of " + context.name()
        : "a restart of " + context.name() + " at " + command.site();
  }

  /** Every site is asked, because the other sites' settings decide whether one may restart. */
  private static boolean awaitReads(Draft draft, Command.Restart command, Preflight preflight) {
    Tick since = preflight.since();
    boolean read = true;
    for (SiteEvidence site : draft.allSites()) {
      if (site.isDecommissioned()) {
        continue;
      }
      read &= draft.awaitReadings(site, site.site().workloads(), since);
      read &= draft.await(RestartAssessment.missingChecks(site, since));
      if (!draft.state().isOwner(site.name())) {
        read &= draft.awaitProbe(site, RoleProbes.of(site).stream().toList(), since);
        if (command.site() == null) {
          read &=
              FailoverPreflight.awaitReads(
                  draft, RestartAssessment.switchover(site.name()), preflight);
        }
      }
    }
    return read || draft.timedOut(since, Preflight.SLOW_READ_TIMEOUT);
  }
}
