package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.TargetState;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import java.util.List;
import java.util.Objects;

/**
 * Resolves a host that reads off while its workload reads active. The older of the two is read
 * again; if both stand, the power target is wired to the wrong host.
 */
final class WiringRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      for (Target power : site.site().provers(Layer.POWER)) {
        TargetState known = site.of(power);
        if (known.miswired() && known.reads(FenceState.NOT_FENCED)) {
          draft.updateTarget(site.name(), power.name(), state -> state.withMiswired(false));
        } else if (!known.miswired() && known.reads(FenceState.FENCED) && !site.isChanging(power)) {
          site.site().workloads().stream()
              .filter(workload -> site.of(workload).reads(FenceState.NOT_FENCED))
              .findFirst()
              .or(() -> site.probeOutliving(power))
              .ifPresent(workload -> resolve(draft, site, power, workload));
        }
      }
    }
  }

  private static void resolve(Draft draft, SiteEvidence site, Target power, Target workload) {
    Evidence off = Objects.requireNonNull(site.of(power).evidence());
    Evidence active = Objects.requireNonNull(site.of(workload).evidence());
    if (workload.role() == Target.Role.PROBE && !site.mayBeActive()) {
      new Ledger(draft).doubt(site.name());
    }
    if (active.began().isBefore(off.since().max(site.of(power).lastChanged()))) {
      draft.want(site, workload, Action.CHECK);
    } else if (off.began().isBefore(active.recorded())) {
      draft.want(site, power, Action.CHECK);
    } else {
      draft.updateTarget(site.name(), power.name(), state -> state.withMiswired(true));
      draft.note(
          draft.originAt(site.name()),
          HistoryEntry.Event.MISWIRED,
          site.name(),
          site.name()
              + "/"
              + power.name()
              + " stayed off while the workload ran: it is wired to the wrong host",
          site.describe(List.of(power, workload)));
    }
  }
}
