package io.fenceline.core.debt;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A device that has accepted a power-on can go on reading "off", and start the host later. So if a
 * power-on ends without the host being seen on, "off" is no proof until it has been seen on or the
 * request is too old to act. The mark is in the plan's state, so it binds every node and driver.
 */
public final class PendingPowerOnRule implements Rule {
  private static final Duration SHORTEST_WAIT = Duration.ofSeconds(60);
  private static final Duration POLL = Duration.ofSeconds(1);

  /** Notes an unfence that may have reached its device. Even one that failed may yet be obeyed. */
  public static void unfenceEnded(Draft draft, DeviceCall call, @Nullable Reading readBack) {
    SiteEvidence site = draft.at(call.site());
    Target target = site.site().target(call.target()).orElse(null);
    if (target == null
        || target.layer() != Layer.POWER
        || (readBack != null && readBack.state() == FenceState.NOT_FENCED)) {
      return;
    }
    if (site.of(target).powerOnPending() == null
        && readBack != null
        && readBack.state() == FenceState.FENCED) {
      draft.note(
          Event.PROGRESS,
          site.name(),
          "%s/%s may still power the host on, so for %s its \"off\" is no proof"
              .formatted(site.name(), target.name(), SecondsText.format(waitFor(target))));
    }
    mark(draft, site, target, draft.now());
  }

  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      for (Target target : site.site().targets()) {
        Tick since = site.of(target).powerOnPending();
        if (since != null) {
          follow(draft, site, target, since);
        }
      }
    }
  }

  private static void follow(Draft draft, SiteEvidence site, Target target, Tick since) {
    TargetState known = site.of(target);
    Evidence evidence = known.evidence();
    if (site.readsSince(target, FenceState.NOT_FENCED, since)
        || site.workloadSeenActiveSince(since)
        || draft.timedOut(since, waitFor(target))) {
      mark(draft, site, target, null);
      requireNewReadings(draft, site, target);
    } else if (evidence != null
        && known.reads(FenceState.FENCED)
        && !site.isChanging(target)
        && draft.timedOut(evidence.recorded(), POLL)) {
      draft.want(site, target, Action.CHECK);
    }
  }

  /** An "off" that was read during the wait must not become proof when the wait ends. */
  private static void requireNewReadings(Draft draft, SiteEvidence site, Target target) {
    if (!site.of(target).reads(FenceState.NOT_FENCED)) {
      new Ledger(draft).voidProofs(site.name());
      draft.updateTarget(site.name(), target.name(), TargetState::outdated);
    }
  }

  private static Duration waitFor(Target target) {
    return Collections.max(List.of(SHORTEST_WAIT, target.timeout()));
  }

  private static void mark(Draft draft, SiteEvidence site, Target target, @Nullable Tick since) {
    draft.updateTarget(site.name(), target.name(), known -> known.withPowerOnPending(since));
  }
}
