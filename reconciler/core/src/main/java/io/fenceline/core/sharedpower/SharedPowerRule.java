package io.fenceline.core.sharedpower;

import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.OtherDeviceUsers;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SharedPower;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows what other plans do with a shared power device. It has the device read after each of
 * their calls, and puts this plan on guard before any plan powers the host on.
 */
public final class SharedPowerRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (Site site : draft.plan().sites().values()) {
      for (Target device : site.sharedFences()) {
        noteOtherPlansCalls(draft, draft.at(site), device);
        readAfterOtherPlansCall(draft, draft.at(site), device);
        updateGuard(draft, draft.at(site), device);
      }
    }
  }

  /**
   * Notes the tick at which this plan learns of another plan's call, because earlier readings are
   * then no longer proof. {@code heard} is a text that changes with each such call: {@code
   * PLAN@TICK over+N}, where N rises whenever a call of another plan has ended late. It also says
   * whether a power-on is pending.
   */
  private static void noteOtherPlansCalls(Draft draft, SiteEvidence site, Target device) {
    OtherDeviceUsers others = site.shared(device).others();
    OtherDeviceUsers.PowerCall powerCall = others.lastCall();
    SharedDeviceState share = site.of(device).share();
    String lateCalls =
        "+"
            + others.usages().stream().mapToLong(usage -> usage.lateCallTick().value()).sum()
            + (others.any(SharedDeviceUsage::powerOnPending) ? " pending" : "");
    boolean resultKnown = powerCall != null && (!powerCall.open() || powerCall.outcome() != null);
    String earlier =
        share == null ? "" : share.othersChange().substring(0, share.othersChange().indexOf('+'));
    String call =
        powerCall == null || !resultKnown
            ? earlier
            : powerCall.plan()
                + "@"
                + powerCall.issued()
                + (powerCall.open() ? " silent" : " over");
    if (share == null) {
      setShare(draft, site, device, SharedDeviceState.from(call + lateCalls));
    } else if (!share.othersChange().equals(call + lateCalls)) {
      Outcome fence =
          powerCall == null || call.equals(earlier)
              ? share.theirFence()
              : outcomeOfFence(powerCall);
      setShare(draft, site, device, share.withOthersChange(call + lateCalls, draft.now(), fence));
    }
  }

  private static @Nullable Outcome outcomeOfFence(OtherDeviceUsers.PowerCall powerCall) {
    Outcome outcome = powerCall.outcome();
    return outcome == null || powerCall.action() != Action.FENCE
        ? null
        : new Outcome(
            outcome.kind(),
            "for plan "
                + powerCall.plan()
                + (outcome.detail().isEmpty() ? "" : ": " + outcome.detail()));
  }

  /**
   * Reads the device after another plan's call. That plan's fence then counts as this plan's
   * attempt too, so a host with forty debts gets one call per retry interval and not forty.
   */
  private static void readAfterOtherPlansCall(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    SharedDeviceState share = power.share();
    Outcome fence = share.theirFence();
    if (!power.isUpToDate()) {
      draft.want(site, device, Action.CHECK);
    } else if (fence != null) {
      boolean fenced = site.of(device).reads(FenceState.FENCED);
      if (fenced && fence.kind() == Outcome.Kind.DONE && !wasFencedAlready(site, device)) {
        draft.note(
            draft.originAt(site.name()),
            Event.FENCED,
            site.name(),
            "fence %s/%s: done (%s); reads %s"
                .formatted(
                    site.name(),
                    device.name(),
                    fence.detail(),
                    SiteEvidence.describe(site.of(device).reading())));
      }
      draft.updateTarget(
          site.name(),
          device.name(),
          known ->
              known
                  .withAttempt(
                      Action.FENCE, new Attempt(share.othersChangeSeen(), draft.now(), fence, null))
                  .withShare(
                      share.withOthersChange(
                          share.othersChange(), share.othersChangeSeen(), null)));
    }
  }

  private static boolean wasFencedAlready(SiteEvidence site, Target device) {
    TargetState known = site.of(device);
    return known.evidence() != null
        && known.attempt(Action.FENCE).filter(last -> last.is(Outcome.Kind.DONE)).isPresent()
        && known.ended(Action.FENCE).isAtLeast(known.evidence().since());
  }

  /** Moves the plan between off guard, preparing and on guard. See the package's diagram. */
  private static void updateGuard(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    SharedDeviceState share = power.share();
    Tick since = share.guardSince();
    boolean owner = draft.state().isOwner(site.name());
    if (!acceptsPowerOn(draft, site, device)) {
      if (since != null) {
        setShare(draft, site, device, share.withPowerOnGuard(null, false));
        if (!owner) {
          new Ledger(draft).voidProofs(site.name());
        }
      }
    } else if (since == null) {
      setShare(draft, site, device, share.withPowerOnGuard(draft.now(), false));
      if (!owner) {
        new Ledger(draft).markMayBeActive(site.name());
      }
    } else {
      boolean ready = owner || prepareForPowerOn(draft, site, power, since);
      setShare(
          draft, site, device, share.withPowerOnGuard(since, ready && draft.state().isEnforced()));
    }
  }

  /** Whether a power-on is in flight, or is wanted and this plan has no reason to delay it. */
  private static boolean acceptsPowerOn(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    OtherDeviceUsers others = power.others();
    if (others.isChanging(Action.UNFENCE) || site.isBeingUnfenced(device)) {
      return true;
    }
    return (power.share().wantsPowerOn() || others.any(SharedDeviceUsage::wantsPowerOn))
        && draft.state().isEnforced()
        && !others.any(SharedDeviceUsage::isUnmanaged)
        && !needsHostOff(draft.state(), site, power.share());
  }

  /**
   * Whether a failover of this plan relies on the host being off. One that is making progress
   * finishes first. One that is blocked gives way, or it could keep the other plans down for ever.
   */
  private static boolean needsHostOff(PlanState state, SiteEvidence site, SharedDeviceState share) {
    Operation operation = state.operation();
    Tick guarding = share.guardSince();
    return operation != null
        && !operation.precedesRevoke()
        && operation.obstacles().isEmpty()
        && !operation.leadsTo(site.name())
        && (guarding == null || guarding.isBefore(operation.stageBegan()));
  }

  /**
   * The site's workload may start when the host does. So this raises the owner's shields, and
   * records that the site owes a fence. Returns whether that is done.
   */
  private static boolean prepareForPowerOn(
      Draft draft, SiteEvidence site, SharedPower power, Tick since) {
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null || !draft.state().isEnforced()) {
      return true;
    }
    boolean active = draft.state().phase() == Phase.ACTIVE;
    boolean ready =
        active
            ? ShieldRaiser.raise(draft, owner, since).up()
            : owner.site().workloads().stream().noneMatch(owner::isBeingUnfenced);
    // The debt is recorded only once the shields are up. Otherwise a shield that is being lowered
    // would come down while a fence is owed. But if the power-on is already in flight, the debt
    // cannot wait.
    if (active && !ready && !power.others().isChanging(Action.UNFENCE)) {
      return false;
    }
    String forPlan =
        Stream.concat(
                Stream.of(draft.name()).filter(self -> power.share().wantsPowerOn()),
                power.others().matching(SharedDeviceUsage::wantsPowerOn).stream()
                    .map(SharedDeviceUsage::plan))
            .findFirst()
            .filter(first -> !first.equals(draft.name()))
            .map(plan -> " for plan " + plan)
            .orElse("");
    new Ledger(draft)
        .recordDebtBeforePowerOn(
            site.name(),
            draft.originAt(site.name()),
            "its host is being powered on again" + forPlan);
    return ready;
  }

  private static void setShare(
      Draft draft, SiteEvidence site, Target device, SharedDeviceState share) {
    draft.updateTarget(site.name(), device.name(), known -> known.withShare(share));
  }
}
