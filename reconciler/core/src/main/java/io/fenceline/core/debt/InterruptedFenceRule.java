package io.fenceline.core.debt;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceEscalation;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.stream.Stream;

/**
 * Fences the workload of a site with an {@link InterruptedFence}, once its host is back. This
 * completes a failover, so {@code on_drift} does not apply. It never cuts the power.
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
      if (awaitHostReturn(draft, site, powerChanged)) {
        FenceEscalation.of(site.site(), powerChanged)
            .within(site.site().workloadLevel().stream().toList())
            .untilDurable(true)
            .run(draft, site);
      }
    }
  }

  /**
   * Has the workloads read again, and returns true once that shows the host to be back. Heartbeats
   * are not enough, because a node counts as live for a few seconds after its host has lost power.
   */
  private static boolean awaitHostReturn(Draft draft, SiteEvidence site, Tick since) {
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
