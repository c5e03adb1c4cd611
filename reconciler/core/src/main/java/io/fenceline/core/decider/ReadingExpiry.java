package io.fenceline.core.decider;

import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;

/**
 * Replaces the readings of a silent node's targets with UNKNOWN, because nobody is refreshing them.
 * This happens when a recheck has been missed, or earlier if a rule asks for a call to the target.
 */
final class ReadingExpiry {
  private ReadingExpiry() {}

  static void apply(Draft draft, List<Want> wants) {
    for (SiteEvidence site : draft.allSites()) {
      if (!site.nodeIsSilent() || draft.state().phase() == Phase.RETIRED) {
        continue;
      }
      NodeName node = site.site().node();
      boolean missedRecheck = draft.isSilentFor(node, draft.plan().fencing().recheck());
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
