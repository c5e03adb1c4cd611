package io.fenceline.core.whatif;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Optional;

/** A preview calls no driver, so it takes each target with new settings to be in good order. */
final class Assumptions {
  private static final String DETAIL = "assumed";

  private Assumptions() {}

  /** As {@code SITE/TARGET}. */
  static List<String> unread(Plan before, Plan after) {
    return after.sites().values().stream()
        .flatMap(
            site ->
                site.targets().stream()
                    .filter(target -> isNew(before, site, target))
                    .map(target -> site.name() + "/" + target.name()))
        .toList();
  }

  static PlanState answering(Plan before, PlanState state) {
    PlanState assumed = state;
    for (Site site : state.plan().sites().values()) {
      for (Target target : site.readableTargets()) {
        TargetState known = state.site(site.name()).target(target.name());
        if (known.evidence() == null
            && (site.trials().contains(target) || isNew(before, site, target))) {
          boolean standby = target.layer() == Layer.WORKLOAD && !state.isOwner(site.name());
          assumed =
              assumed.withSite(
                  site.name(),
                  assumed
                      .site(site.name())
                      .withTarget(target.name(), inOrder(known, standby, state.tick())));
        }
      }
    }
    return assumed;
  }

  private static TargetState inOrder(TargetState known, boolean standby, Tick now) {
    Reading reading = standby ? Reading.fenced(true, DETAIL) : Reading.notFenced(DETAIL);
    return known
        .withEvidence(Evidence.afterReading(null, reading, now, now))
        .withTrusted(
            standby ? new ReadinessSample(new Readiness(true, null, DETAIL), now, now) : null);
  }

  private static boolean isNew(Plan before, Site site, Target target) {
    return Optional.ofNullable(before.sites().get(site.name()))
        .flatMap(earlier -> earlier.target(target.name()))
        .filter(
            earlier ->
                earlier.device().equals(target.device())
                    && earlier.role() == target.role()
                    && earlier.runOn() == target.runOn()
                    && earlier.settings().equals(target.settings()))
        .isEmpty();
  }
}
