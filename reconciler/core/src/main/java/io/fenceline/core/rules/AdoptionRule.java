package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Adoption;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Consent;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.ShieldGuard;
import io.fenceline.core.state.Tick;
import java.util.Objects;

/** Gives a new plan to its initial owner, once every other site has just been read as fenced. */
final class AdoptionRule implements Rule {
  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() != Phase.PENDING) {
      return;
    }
    SiteName owner = draft.plan().initialOwner();
    Operation operation = draft.state().operation();
    if (!Adoption.obstacles(draft).isEmpty()) {
      draft.setOperation(null);
    } else if (operation == null
        || !operation.to().equals(owner)
        || draft.predatesOutage(operation.stageBegan())) {
      draft.setOperation(
          Operation.begin(
              draft.ownOrigin("adopt", "a new plan"),
              Operation.Kind.ADOPTION,
              owner,
              Consent.NONE,
              draft.now()));
    } else if (confirm(draft, operation) && !draft.at(owner).isBeingFenced()) {
      draft.endErrand(owner, HistoryEntry.Event.FAILED, "overtaken by the adoption");
      // A shield that is already up comes down by the same rule as any other.
      SiteEvidence site = draft.at(owner);
      if (site.site().shields().stream()
          .anyMatch(shield -> site.isUp(shield) && !ShieldGuard.AT_EASE.requires(shield))) {
        draft.update(state -> state.withGuard(ShieldGuard.ON_GUARD));
      }
      new Ledger(draft).grant(operation);
    }
  }

  private static boolean confirm(Draft draft, Operation operation) {
    SiteName owner = operation.to();
    Tick since = operation.stageBegan();
    Gate probes = PrimaryProbes.veto(draft, operation);
    draft.setOperation(operation.withObstacles(probes.obstacles()));
    boolean confirmed = draft.refresh(draft.at(owner), draft.plan().site(owner).shields(), since);
    for (SiteEvidence other : draft.othersThan(owner)) {
      confirmed &=
          draft.refresh(other, Objects.requireNonNull(other.verdict().level()).targets(), since);
    }
    return PrimaryProbes.read(draft, operation, since) && confirmed && probes.open();
  }
}
