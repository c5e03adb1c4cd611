package io.fenceline.kernel;

import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;

/**
 * Replaces the readings of a silent node's targets with UNKNOWN, because nobody is refreshing them.
 * This happens when a recheck has been missed, or earlier if a rule asks for a call to the target.
 */
public final class ReadingExpiry {
  private ReadingExpiry() {}

  public static void apply(Draft draft, List<Want> wants) {
    apply(draft, wants, draft.plan().fencing().recheck());
  }

  /** The state as a status shows it: a silent node's readings have expired without any wait. */
  public static PlanState atOnce(PlanState state, Facts facts) {
    Draft draft = new Draft(state, facts);
    apply(draft, List.of(), Duration.ZERO);
    return draft.state();
  }

  private static void apply(Draft draft, List<Want> wants, Duration after) {
    for (SiteEvidence site : draft.allSites()) {
      if (!site.nodeIsSilent() || draft.state().phase() == Phase.RETIRED) {
        continue;
      }
      NodeName node = site.site().node();
      boolean missedRecheck = draft.isSilentFor(node, after);
      for (Target target : site.site().readableTargets()) {
        boolean wanted =
            wants.stream()
                .anyMatch(want -> want.site().equals(site.name()) && want.target().equals(target));
        if (target.runOn() == Place.SITE && (missedRecheck || wanted)) {
          draft.updateTarget(site.name(), target.name(), known -> expire(known, node, draft.now()));
        }
      }
    }
  }

  private static TargetState expire(TargetState known, NodeName node, Tick now) {
    Evidence last = known.evidence();
    Reading silent = Reading.noAnswer("node " + node + " is silent");
    if (last != null && last.reading().equals(silent)) {
      return known;
    }
    return known.withEvidence(
        Evidence.afterReading(last, silent, last == null ? Tick.ZERO : last.began(), now)
            .withOutdated(true));
  }
}
