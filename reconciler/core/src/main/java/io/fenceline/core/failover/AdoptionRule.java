package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.Tick;
import java.util.Objects;

/** Gives a new plan to its initial owner, once every other site has just been read as fenced. */
public final class AdoptionRule implements Rule {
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
      draft.endTask(owner, HistoryEntry.Event.FAILED, "overtaken by the adoption");
      // A shield that is already up comes down by the same rule as any other.
      SiteEvidence site = draft.at(owner);
      if (site.site().shields().stream()
          .anyMatch(shield -> site.isUp(shield) && !ShieldGuard.NOT_NEEDED.requires(shield))) {
        draft.update(state -> state.withGuard(ShieldGuard.NEEDED));
      }
      new Ledger(draft).grant(operation);
    }
  }

  private static boolean confirm(Draft draft, Operation operation) {
    SiteName owner = operation.to();
    Tick since = operation.stageBegan();
    StepResult probes = PrimaryProbes.veto(draft, operation);
    draft.setOperation(operation.withObstacles(probes.obstacles()));
    boolean confirmed =
        draft.awaitReadings(draft.at(owner), draft.plan().site(owner).shields(), since);
    for (SiteEvidence other : draft.othersThan(owner)) {
      confirmed &=
          draft.awaitReadings(
              other, Objects.requireNonNull(other.verdict().level()).targets(), since);
    }
    return PrimaryProbes.read(draft, operation, since) && confirmed && probes.done();
  }
}
