package io.fenceline.core.debt;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.FenceEscalation;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.stream.Stream;

/**
 * Finishes an {@link InterruptedFence}. This is the rest of a failover and no answer to drift, so
 * it ignores {@code on_drift}. It cuts no power.
 */
public final class InterruptedFenceRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      // A debt, and a return to standby, already fence the workload.
      if (site.owesFence()
          || site.state().isReturningToStandby()
          || !InterruptedFence.existsAtSite(draft.state(), site.site())) {
        continue;
      }
      Tick powerChanged =
          site.site().requiredFences(Layer.POWER).stream()
              .flatMap(power -> Stream.ofNullable(site.of(power).evidence()))
              .map(Evidence::since)
              .reduce(site.exposure().proofFloor(), Tick::max);
      if (hostIsBack(draft, site, powerChanged)) {
        FenceEscalation.of(site.site(), powerChanged)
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
  private static boolean hostIsBack(Draft draft, SiteEvidence site, Tick since) {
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
