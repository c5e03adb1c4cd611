package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.InterruptedFence;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import java.util.stream.Stream;

/**
 * Finishes an {@link InterruptedFence}. This is the rest of a failover and no answer to drift, so
 * it ignores {@code on_drift}. It cuts no power.
 */
final class InterruptedFenceRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      // A debt, and a return to standby, already fence the workload.
      if (site.owesFence()
          || site.state().isReturningToStandby()
          || !InterruptedFence.isAt(draft.state(), site.site())) {
        continue;
      }
      Tick powerChanged =
          site.site().provers(Layer.POWER).stream()
              .flatMap(power -> Stream.ofNullable(site.of(power).evidence()))
              .map(Evidence::since)
              .reduce(site.exposure().proofFloor(), Tick::max);
      if (isBack(draft, site, powerChanged)) {
        Climb.of(site.site(), powerChanged)
            .within(site.site().workloadLevel().stream().toList())
            .untilDurable(true)
            .run(draft, site);
      }
    }
  }

  /**
   * A node counts as live for a few seconds after its host has lost power, so only a new reading
   * shows that it is back. A workload that the leader reads must also have answered.
   */
  private static boolean isBack(Draft draft, SiteEvidence site, Tick since) {
    boolean back = true;
    for (Target workload : site.site().workloads()) {
      TargetState known = site.of(workload);
      if (!known.readSince(since)) {
        draft.updateTarget(site.name(), workload.name(), TargetState::outdated);
      }
      back &=
          known.readSince(since)
              && site.canReach(workload, Action.FENCE)
              && (workload.runOn() == Place.SITE || known.reading().answered());
    }
    return back;
  }
}
