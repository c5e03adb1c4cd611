package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PreviousWriter;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.TargetState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The only class that changes who owns a plan, its generation, its debts, and whether a site may be
 * active. Rules decide when a change is due and then call one method here, so every change that
 * bears on the one-writer promise can be read in this file.
 */
public final class Ledger {
  /**
   * A lost store may have granted generations that no surviving journal saw. A recovery skips this
   * many, so that its generation is higher than any of them.
   */
  private static final long GENERATIONS_SKIPPED_BY_RECOVERY = 1_000;

  private static final String DECOMMISSIONED = "it was decommissioned, not proven fenced";

  private final Draft draft;

  public Ledger(Draft draft) {
    this.draft = draft;
  }

  /** The generation that a plan gets when it is recovered from the given frozen generation. */
  public static Generation afterRecovery(Generation frozen) {
    return new Generation(frozen.value() + GENERATIONS_SKIPPED_BY_RECOVERY);
  }

  /**
   * Takes the plan from its owner and raises the generation. Every site that may be active must now
   * be proven fenced by a reading that begins after this commit.
   */
  public void revoke(Operation operation) {
    revoke(operation, false);
  }

  /** The revoke of a frozen plan, in which any site may be active and no site is the last owner. */
  public void revokeAllSites(Operation operation) {
    revoke(operation, true);
  }

  private void revoke(Operation operation, boolean recovery) {
    Ownership before = draft.state().ownership();
    Operation replaced = operation.replaces();
    PreviousWriter writer = LastWriter.find(draft).orElse(null);

    Generation generation =
        recovery ? afterRecovery(before.generation()) : before.generation().next();
    SiteName from =
        before.owner() != null
            ? before.owner()
            : replaced != null ? replaced.from() : operation.from();
    if (replaced != null) {
      draft.note(
          replaced.origin(),
          Event.FAILED,
          replaced.to(),
          "replaced by operation " + operation.origin().id() + ", to " + operation.to());
    }
    setOwnership(
        new Ownership(Phase.FENCING, generation, null, recovery ? null : before.lastOwner()));
    // A failover may wait for a self-fence only if that was armed for the grant being revoked.
    // If the plan is revoked already, that is the grant which the replaced operation took.
    Generation backedGrant =
        before.owner() != null
            ? before.generation()
            : replaced != null ? replaced.backedGrant() : operation.backedGrant();

    draft.setOperation(
        operation
            .withFrom(from)
            .withWriter(writer)
            .withBackedGrant(backedGrant)
            .entering(Operation.Stage.FENCE, draft.now()));
    for (SiteEvidence site : draft.allSites()) {
      if (recovery || site.mayBeActive()) {
        markMayBeActive(site.name());
      }
      if (site.name().equals(operation.to()) || site.state().isReturningToStandby()) {
        draft.endTask(site.name(), Event.FAILED, "superseded by a failover to " + operation.to());
      }
    }
    draft.note(
        operation.origin(),
        Event.REVOKED,
        before.owner(),
        "generation " + generation + ": no site holds the plan");
    draft.markMilestone(Milestone.Kind.REVOKED, null);
  }

  /**
   * Marks a revoked plan as BLOCKED, which tells operators that it needs help, or back as FENCING.
   */
  public void setBlocked(boolean blocked) {
    setPhase(blocked ? Phase.BLOCKED : Phase.FENCING);
  }

  /**
   * Gives the plan to the operation's destination, and records what the other sites owe.
   *
   * @param handedOver whether a site stopped for a planned failover, so that its debt cuts no power
   */
  public void grant(Operation operation, Predicate<SiteName> handedOver) {
    Ownership before = draft.state().ownership();
    boolean adoption = before.phase() == Phase.PENDING;
    SiteName to = operation.to();
    List<String> evidence = new ArrayList<>();
    for (SiteEvidence other : draft.othersThan(to)) {
      Level proof = other.verdict().level();
      evidence.addAll(
          other.describe(proof == null ? other.site().requiredFences() : proof.targets()));
      if (proof == null && other.state().preparing() != null) {
        draft.updateSite(other.name(), site -> site.withPreparing(null));
        draft.note(
            operation.origin(),
            Event.MARK_ENDED,
            other.name(),
            other.name()
                + " is no longer marked as being prepared, because a failover went ahead without proof that it is fenced");
      }
      if (!adoption && other.mayBeActive() && !other.verdict().durable() && !other.owesFence()) {

        recordDebt(
            other.name(),
            operation.origin(),
            new Exposure.Debt(
                operation.stageBegan(),
                draft.facts().wallClock(),
                causeOfDebt(operation, other),
                handedOver.test(other.name())));
      }
    }
    SiteEvidence destination = draft.at(to);
    evidence.addAll(destination.describe(destination.site().shields()));
    if (destination.owesFence()) {
      draft.note(
          operation.origin(),
          Event.DEBT_CLEARED,
          to,
          to + " no longer owes a fence, because it is being promoted");
    }
    draft.updateSite(
        to,
        site ->
            site.withExposure(new Exposure(true, draft.now(), null, null, null))
                .withPreparing(null)
                .withDecommission(null)
                .withRepointSince(null));
    destination
        .site()
        .workloads()
        .forEach(
            workload ->
                draft.updateTarget(
                    to,
                    workload.name(),
                    target ->
                        target
                            .withAttempt(Action.POSITION, null)
                            .withAttempt(Action.STANDBY, null)
                            .withAttempt(Action.START_STANDBY, null)
                            .withLastFenced(null)
                            .withLatest(null)
                            // Keep the fact that this driver measures no lag. An abort needs it.
                            .withTrusted(
                                StandbyReadiness.measuresNoLag(target.trusted())
                                    ? target.trusted()
                                    : null)));
    // Each standby's last time in step was measured against the previous owner, so drop it.
    for (SiteEvidence site : draft.allSites()) {
      site.site()
          .workloads()
          .forEach(
              workload ->
                  draft.updateTarget(
                      site.name(),
                      workload.name(),
                      target -> target.withAttempt(Action.LAST_IN_STEP, null)));
    }
    setOwnership(
        new Ownership(
            Phase.PROMOTING,
            adoption ? before.generation().next() : before.generation(),
            to,
            before.lastOwner()));
    restartReplication(RequiredStandbys.initial(draft, to));
    draft.setOperation(operation.entering(Operation.Stage.UNFENCE, draft.now()));
    draft.note(
        operation.origin(),
        Event.GRANTED,
        to,
        to + " holds the plan at generation " + draft.state().generation(),
        evidence);
  }

  private static String causeOfDebt(Operation operation, SiteEvidence site) {
    if (site.verdict().isFenced()) {
      return "its fence would not survive a power cycle";
    }
    if (site.isDecommissioned()) {
      return DECOMMISSIONED;
    }
    return operation.consent().attestations().containsKey(site.name())
        ? "it was attested down, not proven fenced"
        : "its self-fence was due, but has not been confirmed";
  }

  /** Ends a promotion: the new owner is running, and the plan is ACTIVE. */
  public void activate(SiteName owner) {
    setOwnership(new Ownership(Phase.ACTIVE, draft.state().generation(), owner, owner));
    draft.setOperation(null);
    if (draft.plan().site(owner).probe() != null) {
      draft.updateTarget(owner, Target.PROBE, TargetState::outdated);
    }
  }

  /**
   * Marks the plan STOPPED when its owner is found durably fenced, and ACTIVE when it runs again.
   */
  public void setStopped(boolean stopped) {
    setPhase(stopped ? Phase.STOPPED : Phase.ACTIVE);
  }

  /**
   * Updates what is recorded about a non-owner from its fence verdict. A site that reads as not
   * fenced may be active. A site that is durably fenced is not, and its debt ends. Apart from the
   * site's own promotion, this is the only way for a debt to end.
   */
  public void applyVerdict(SiteEvidence site) {
    FenceVerdict verdict = site.verdict();
    Level proof = verdict.level();
    if (verdict.state() == FenceState.NOT_FENCED) {
      updateExposure(site.name(), exposure -> exposure.withMayBeActive(true));
    } else if (proof != null) {
      updateExposure(
          site.name(), exposure -> exposure.withProvedBy(proof.number()).withDriftSince(null));
      if (verdict.durable()) {
        Operation operation = draft.state().operation();
        // The site's node stops its dead-man switch once it is durably fenced. The operation
        // can then no longer count on a self-fence there.
        if (operation != null) {
          draft.setOperation(operation.withoutSelfFenceOf(site.name()));
        }
        updateExposure(
            site.name(),
            exposure -> exposure.withMayBeActive(site.state().preparing() != null).withDebt(null));
        if (site.owesFence()) {
          Map<TargetName, Reading> readings = new TreeMap<>();
          proof.targets().forEach(target -> readings.put(target.name(), site.of(target).reading()));
          draft.recordProof(site.name(), new Draft.Proof(readings));
          draft.note(
              draft.originAt(site.name()),
              Event.DEBT_CLEARED,
              site.name(),
              site.name() + " is durably fenced, and no longer owes a fence",
              site.describe(proof.targets()));
        }
      }
    }
  }

  /**
   * Records that the site may be accepting writes. Only a reading that begins after this commit can
   * prove otherwise.
   */
  public void markMayBeActive(SiteName site) {
    updateExposure(site, exposure -> exposure.withMayBeActive(true).withProofFloor(draft.now()));
  }

  /**
   * Stops earlier readings of a site from counting as proof. Call it after anything that may have
   * unfenced a part of the site.
   */
  public void voidProofs(SiteName site) {
    updateExposure(site, exposure -> exposure.withProofFloor(draft.now()));
  }

  public void markDrift(SiteName site, boolean drifted) {
    updateExposure(site, exposure -> exposure.withDriftSince(drifted ? draft.now() : null));
  }

  /**
   * Records a debt for a non-owner that is about to be powered on. It may boot as a primary, so it
   * owes a fence until its workload is proven fenced.
   */
  public void recordDebtBeforePowerOn(SiteName site, @Nullable Origin origin, String cause) {
    if (!draft.at(site).owesFence()) {
      markMayBeActive(site);
      recordDebt(
          site, origin, new Exposure.Debt(draft.now(), draft.facts().wallClock(), cause, false));
    }
  }

  /** Records the debt of a site that ran after the grant, and has been attested down since. */
  public void recordAttestedDebt(SiteName site, Origin origin) {
    recordDebt(
        site,
        origin,
        new Exposure.Debt(
            draft.now(),
            draft.facts().wallClock(),
            "it was attested down, not proven fenced",
            false));
  }

  /** Records the debt of a decommissioned site that may be active and owes nothing yet. */
  public void recordDecommissionedDebt(SiteName site) {
    recordDebt(
        site,
        null,
        new Exposure.Debt(draft.now(), draft.facts().wallClock(), DECOMMISSIONED, false));
  }

  /** Stops all changes, because the store cannot be trusted to know the owner. */
  public void freeze(Generation remembered, String cause) {
    for (Operation operation = draft.state().operation();
        operation != null;
        operation = operation.replaces()) {
      draft.note(operation.origin(), Event.FAILED, operation.to(), "the plan is frozen");
    }
    draft
        .plan()
        .sites()
        .keySet()
        .forEach(site -> draft.endTask(site, Event.FAILED, "the plan is frozen"));
    RestartProgress restart = draft.state().restart();
    if (restart != null) {
      draft.note(restart.origin(), Event.FAILED, restart.site(), "the plan is frozen");
      draft.update(state -> state.withRestart(null));
    }
    draft.setOperation(null);
    clearOwner(Phase.FROZEN, remembered);
    draft
        .state()
        .sites()
        .forEach(
            (name, site) ->
                site.targets()
                    .keySet()
                    .forEach(target -> draft.updateTarget(name, target, TargetState::outdated)));
    draft.note(Event.FROZEN, null, cause);
  }

  /** Raises a frozen plan's generation to one that an admin says it has had. */
  public void raiseFrozenGeneration(Generation seen) {
    clearOwner(Phase.FROZEN, seen);
  }

  /** Brings back a debt from a backup. Only fence attempts from now on count towards it. */
  public void restoreDebt(SiteName site, Origin origin, Exposure.Debt saved) {
    recordDebt(
        site,
        origin,
        new Exposure.Debt(draft.now(), saved.recordedAt(), saved.cause(), saved.sparesPower()));
  }

  /** Keeps a name retired through a restore, with the highest generation that it has had. */
  public void stayRetired(Generation seen) {
    clearOwner(Phase.RETIRED, seen);
  }

  public void retire() {
    draft
        .plan()
        .sites()
        .keySet()
        .forEach(site -> draft.endTaskOfDroppedSite(site, "the plan is retired"));
    clearOwner(Phase.RETIRED, Generation.NONE);
    draft.note(Event.RETIRED, null, "retired; no workload was touched");
  }

  private void recordDebt(SiteName site, @Nullable Origin origin, Exposure.Debt debt) {
    updateExposure(site, exposure -> exposure.withDebt(debt).withDriftSince(null));
    draft.note(origin, Event.DEBT_RECORDED, site, site + " owes a fence: " + debt.cause());
  }

  private void updateExposure(SiteName site, UnaryOperator<Exposure> change) {
    Exposure before = draft.state().site(site).exposure();
    Exposure after = change.apply(before);
    if (!after.equals(before)) {
      draft.updateSite(site, state -> state.withExposure(after));
    }
  }

  private void clearOwner(Phase phase, Generation atLeast) {
    setOwnership(new Ownership(phase, atLeast.max(draft.state().generation()), null, null));
    restartReplication(null);
  }

  /** Empties the in-sync set, which says nothing of what another owner acknowledges. */
  private void restartReplication(@Nullable Set<SiteName> required) {
    ReplicationState before = draft.state().replication();
    if (required != null || !before.equals(ReplicationState.UNMANAGED)) {
      draft.update(state -> state.withReplication(before.restarted(required, draft.now())));
    }
  }

  private void setPhase(Phase phase) {
    setOwnership(draft.state().ownership().withPhase(phase));
  }

  private void setOwnership(Ownership ownership) {
    draft.update(state -> state.withOwnership(ownership));
  }
}
