package io.fenceline.core.decider;

import io.fenceline.core.planchange.PlanChanges;
import io.fenceline.core.selffence.Disarming;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Preflight;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Handles {@code pause}, {@code resume} and {@code approve}. */
public final class PlanCommands {
  private static final Duration DISARM_TIMEOUT = Duration.ofSeconds(8);

  private PlanCommands() {}

  /** Empty until the owner's node has disarmed its self-fence. */
  static Optional<Reply> pause(Draft draft, Origin origin, @Nullable Duration length) {
    Tick since = Preflight.begin(draft, origin.id()).since();
    if (since.equals(draft.now())) {
      draft.updateAutomation(
          automation -> automation.withPause(new TimedMark(origin, since, length)));
    }
    String paused =
        "automatic failover and moves are paused "
            + (length == null ? "until resumed" : "for " + SecondsText.format(length));
    if (draft.state().automation().pause() == null || Disarming.isDone(draft, since)) {
      return Optional.of(
          completed(
              draft,
              origin,
              null,
              paused + (Disarming.isNeeded(draft) ? ", and self-fencing is disarmed" : "")));
    }
    if (!draft.timedOut(since, DISARM_TIMEOUT)) {
      return Optional.empty();
    }
    Finding armed = Disarming.stillArmed(draft);
    Finding refusal = armed.withMessage(paused + ", but " + armed.message());
    draft.note(origin, HistoryEntry.Event.FAILED, refusal);
    return Optional.of(Reply.refused(refusal));
  }

  static Reply resume(Draft draft, Origin origin) {
    boolean paused = draft.state().automation().pause() != null;
    draft.updateAutomation(automation -> automation.withPause(null));
    return completed(
        draft,
        origin,
        null,
        paused ? "automatic failover and moves are resumed" : "the plan was not paused");
  }

  static Reply approve(Draft draft, Origin origin, @Nullable String commit) {
    Facts.Desired desired = draft.facts().desired();
    GitSyncState sync = draft.state().sync();
    if (desired == null || (sync.held().isEmpty() && sync.unapprovedFences().isEmpty())) {
      return Reply.refused(CommandRefusals.nothingToApprove(draft.name()));
    }
    if (commit != null && !desired.commit().startsWith(commit)) {
      return Reply.refused(
          CommandRefusals.otherCommitAccepted(draft.name(), desired.commit(), commit));
    }
    if (sync.held().isEmpty()) {
      draft.updateSync(before -> before.withUnapprovedFences(Set.of()));
      String sites =
          sync.unapprovedFences().stream().map(SiteName::value).collect(Collectors.joining(", "));
      return completed(
          draft, origin, null, "the fences of " + sites + " are approved for committed moves");
    }
    List<Finding> holds = PlanChanges.approve(draft, desired);
    String effect =
        draft.state().sync().approval() == null
            ? " and applied"
            : ", and is applied once a check with the new settings finds the owner running";
    return holds.isEmpty()
        ? completed(
            draft,
            origin,
            null,
            "the held change of commit " + desired.commit() + " is approved" + effect)
        : Reply.refused(holds);
  }

  public static Reply completed(
      Draft draft, Origin origin, @Nullable SiteName site, String message) {
    draft.note(origin, HistoryEntry.Event.COMPLETED, site, message);
    return Reply.accepted(origin.id(), message);
  }
}
