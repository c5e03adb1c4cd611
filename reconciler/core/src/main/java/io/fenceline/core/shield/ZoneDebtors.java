package io.fenceline.core.shield;

import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.RefusedSites;
import io.fenceline.model.state.TargetState;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The sites of a zone share their clients, so within it a shield refuses only the address of a site
 * that owes a fence. That site replicates from the same address, and must get through again once it
 * is proven fenced. So a shield is raised anew whenever the debtors of its zone change.
 */
public final class ZoneDebtors {
  private ZoneDebtors() {}

  /** Records whom a site's shields must refuse now, and returns the site with that recorded. */
  static SiteEvidence record(Draft draft, SiteEvidence site) {
    if (site.site().shields().isEmpty() || draft.plan().observesOnly()) {
      return site;
    }
    Set<SiteName> debtors =
        draft.othersThan(site.name()).stream()
            .filter(other -> other.owesFence() && other.site().sharesZoneWith(site.site()))
            .map(SiteEvidence::name)
            .collect(Collectors.toSet());
    if (!debtors.equals(draft.at(site.name()).state().refusedSites())) {
      draft.updateSite(
          site.name(), state -> state.withRefused(new RefusedSites(debtors, draft.now())));
    }
    return draft.at(site.name());
  }

  /**
   * Whether the owner's shields have yet to be changed to let a former debtor through. An attempt
   * to follow the owner would fail until then.
   */
  public static boolean isStillRefused(PlanContext context, SiteEvidence site) {
    SiteEvidence owner = context.owner().orElse(null);
    RefusedSites refused = owner == null ? null : owner.state().refused();
    if (owner == null || refused == null || !owner.site().sharesZoneWith(site.site())) {
      return false;
    }
    return owner.site().shields().stream()
        .filter(shield -> owner.canReach(shield, Action.FENCE))
        .filter(shield -> context.state().guard().requires(shield))
        .map(owner::of)
        .filter(known -> !known.reads(FenceState.NOT_FENCED))
        .anyMatch(known -> refused.sites().contains(site.name()) || hasOldRules(known, refused));
  }

  private static boolean hasOldRules(TargetState shield, RefusedSites refused) {
    return shield.attemptSince(Action.FENCE, refused.since()).isEmpty();
  }
}
