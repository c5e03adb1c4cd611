package io.fenceline.core.decide;

import io.fenceline.core.calls.Want;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import java.util.List;

/**
 * Turns the readings of a silent node into UNKNOWN: once a recheck is missed, or as soon as a rule
 * needs one.
 */
final class Lapses {
  private Lapses() {}

  static void run(Draft draft, List<Want> wants) {
    for (SiteEvidence site : draft.allSites()) {
      if (!site.nodeIsSilent() || draft.state().phase() == Phase.RETIRED) {
        continue;
      }
      NodeName node = site.site().node();
      boolean missedRecheck = draft.isSilentFor(node, draft.plan().fencing().recheck());
      for (Target target : site.site().readable()) {
        boolean wanted =
            wants.stream()
                .anyMatch(want -> want.site().equals(site.name()) && want.target().equals(target));
        if (target.runOn() == Place.SITE && (missedRecheck || wanted)) {
          draft.updateTarget(site.name(), target.name(), known -> lapse(known, node, draft.now()));
        }
      }
    }
  }

  private static TargetState lapse(TargetState known, NodeName node, Tick now) {
    Evidence last = known.evidence();
    Reading silent = Reading.noAnswer("node " + node + " is silent");
    if (last != null && last.reading().equals(silent)) {
      return known;
    }
    return known.withEvidence(
        Evidence.following(last, silent, last == null ? Tick.ZERO : last.began(), now)
            .withOutdated(true));
  }
}
