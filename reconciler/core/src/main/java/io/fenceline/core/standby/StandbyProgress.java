package io.fenceline.core.standby;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Progress;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.SiteTask.ReportedProgress;
import java.util.stream.Stream;

/**
 * Copies what a driver reports of a long rejoin into the site's task. The status shows it, and the
 * task's time-out runs from the last advance. The history gets each activity and each tenth of it.
 */
final class StandbyProgress {
  /** A copy that starts again and again must not fill the history. */
  private static final int MAX_HISTORY_ENTRIES = 40;

  private StandbyProgress() {}

  /** Returns the task as it is afterwards. Of several workloads, the first one at work counts. */
  static SiteTask record(Draft draft, SiteEvidence site, SiteTask task) {
    Progress now =
        site.site().workloads(Ability.STANDBY).stream()
            .flatMap(each -> site.of(each).attemptSince(Action.STANDBY, task.stepBegan()).stream())
            .flatMap(attempt -> Stream.ofNullable(attempt.outcome().progress()))
            .findFirst()
            .orElse(null);
    ReportedProgress before = task.progress();
    if (now == null || (before != null && now.equals(before.last()))) {
      return task;
    }
    int entries = before == null ? 0 : before.historyEntries();
    if (entries < MAX_HISTORY_ENTRIES && (before == null || isMilestone(before.last(), now))) {
      draft.note(task.origin(), Event.PROGRESS, site.name(), now.describe());
      entries++;
    }
    SiteTask updated =
        task.withProgress(
            new ReportedProgress(
                now,
                before == null || now.isAheadOf(before.last()) ? draft.now() : before.advanced(),
                entries));
    draft.updateSite(site.name(), state -> state.withTask(updated));
    return updated;
  }

  private static boolean isMilestone(Progress before, Progress now) {
    return !now.activity().equals(before.activity()) || now.percent() / 10 > before.percent() / 10;
  }
}
