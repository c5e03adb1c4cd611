package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SharedPower;
import io.fenceline.core.evidence.Sharers;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Share;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows what other plans do with a shared power device: reads it after their changes, and goes on
 * guard before any of them switches the host on.
 */
final class SharingRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (Site site : draft.plan().sites().values()) {
      for (Target device : site.sharedFences()) {
        hear(draft, draft.at(site), device);
        reread(draft, draft.at(site), device);
        guard(draft, draft.at(site), device);
      }
    }
  }

  private static void hear(Draft draft, SiteEvidence site, Target device) {
    Sharers others = site.shared(device).others();
    Sharers.Change change = others.change();
    Share share = site.of(device).share();
    String lateCalls =
        "+" + others.stakes().stream().mapToLong(stake -> stake.configured().value()).sum();
    boolean told = change != null && (!change.open() || change.outcome() != null);
    String earlier = share == null ? "" : share.heard().substring(0, share.heard().indexOf('+'));
    String call =
        change == null || !told
            ? earlier
            : change.plan() + "@" + change.issued() + (change.open() ? " silent" : " over");
    if (share == null) {
      set(draft, site, device, Share.from(call + lateCalls));
    } else if (!share.heard().equals(call + lateCalls)) {
      Outcome fence =
          change == null || call.equals(earlier) ? share.theirFence() : outcomeOfFence(change);
      set(draft, site, device, share.hearing(call + lateCalls, draft.now(), fence));
    }
  }

  private static @Nullable Outcome outcomeOfFence(Sharers.Change change) {
    Outcome outcome = change.outcome();
    return outcome == null || change.action() != Action.FENCE
        ? null
        : new Outcome(
            outcome.kind(),
            "for plan "
                + change.plan()
                + (outcome.detail().isEmpty() ? "" : ": " + outcome.detail()));
  }

  /** Another plan's fence counts as an attempt of this one, so that all of them share one pace. */
  private static void reread(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    Share share = power.share();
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
                  .withAttempt(Action.FENCE, new Attempt(share.heardAt(), draft.now(), fence, null))
                  .withShare(share.hearing(share.heard(), share.heardAt(), null)));
    }
  }

  private static boolean wasFencedAlready(SiteEvidence site, Target device) {
    TargetState known = site.of(device);
    return known.evidence() != null
        && known.attempt(Action.FENCE).filter(last -> last.is(Outcome.Kind.DONE)).isPresent()
        && known.ended(Action.FENCE).isAtLeast(known.evidence().since());
  }

  private static void guard(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    Share share = power.share();
    Tick since = share.guardSince();
    boolean owner = draft.state().isOwner(site.name());
    if (!yields(draft, site, device)) {
      if (since != null) {
        set(draft, site, device, share.guarding(null, false));
        if (!owner) {
          new Ledger(draft).voidProofs(site.name());
        }
      }
    } else if (since == null) {
      set(draft, site, device, share.guarding(draft.now(), false));
      if (!owner) {
        new Ledger(draft).doubt(site.name());
      }
    } else {
      boolean ready = owner || takeCover(draft, site, power, since);
      set(draft, site, device, share.guarding(since, ready && draft.state().isEnforced()));
    }
  }

  private static boolean yields(Draft draft, SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    Sharers others = power.others();
    if (others.isChanging(Action.UNFENCE) || site.isBeingUnfenced(device)) {
      return true;
    }
    return (power.share().releasing() || others.any(Stake::releasing))
        && draft.state().isEnforced()
        && !others.any(Stake::isBlind)
        && !needsItOff(draft.state(), site, power.share());
  }

  /** A failover that is getting on keeps its proof. One that is stuck must not hold the others. */
  private static boolean needsItOff(PlanState state, SiteEvidence site, Share share) {
    Operation operation = state.operation();
    Tick guarding = share.guardSince();
    return operation != null
        && operation.stage() != Operation.Stage.RAISE
        && operation.obstacles().isEmpty()
        && !operation.leadsTo(site.name())
        && (guarding == null || guarding.isBefore(operation.stageBegan()));
  }

  /** Does what a return to standby would before its power-on; true once that is done. */
  private static boolean takeCover(Draft draft, SiteEvidence site, SharedPower power, Tick since) {
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null || !draft.state().isEnforced()) {
      return true;
    }
    boolean active = draft.state().phase() == Phase.ACTIVE;
    boolean ready =
        active
            ? Raising.run(draft, owner, since).up()
            : owner.site().workloads().stream().noneMatch(owner::isBeingUnfenced);
    // Shields first, or one that is coming down would do so with a fence owed. A plan that came
    // too late to hold the power back cannot wait for them.
    if (active && !ready && !power.others().isChanging(Action.UNFENCE)) {
      return false;
    }
    String askers =
        Stream.concat(
                Stream.of(draft.name()).filter(self -> power.share().releasing()),
                power.others().which(Stake::releasing).stream().map(Stake::plan))
            .findFirst()
            .filter(first -> !first.equals(draft.name()))
            .map(plan -> " for plan " + plan)
            .orElse("");
    new Ledger(draft)
        .releasePower(site.name(), draft.originAt(site.name()), "its power was released" + askers);
    return ready;
  }

  private static void set(Draft draft, SiteEvidence site, Target device, Share share) {
    draft.updateTarget(site.name(), device.name(), known -> known.withShare(share));
  }
}
