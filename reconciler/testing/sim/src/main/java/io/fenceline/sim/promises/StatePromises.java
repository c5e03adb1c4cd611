package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Waiver;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Judges each state of one plan that reaches the store. */
final class StatePromises {
  private record Answer(SiteName site, TargetName target, Tick began) {}

  private final Truth truth;
  private final SwitchPromises switches;
  private final WritePromises writes;
  private final Set<Answer> readFenced = new HashSet<>();

  /** This plan's tick when a shared BMC last answered any plan with FENCED. */
  private final Map<SiteName, Tick> hostReadOff = new HashMap<>();

  /** Those that did so after a loss that no node saw, and before the next state. */
  private final Set<SiteName> readOffAtUnknownTick = new HashSet<>();

  private final Set<OperationId> ended = new HashSet<>();
  private final Set<OperationId> movesJudged = new HashSet<>();
  private Generation highest = Generation.NONE;
  private boolean lost;

  StatePromises(Truth truth, SwitchPromises switches, WritePromises writes) {
    this.truth = truth;
    this.switches = switches;
    this.writes = writes;
  }

  void read(Devices.Task task, Reading reading) {
    if (reading.state() == FenceState.FENCED) {
      if (task.plan().equals(truth.plan)) {
        readFenced.add(new Answer(task.site(), task.target().name(), task.began()));
      }
      if (task.target().isShared()) {
        if (truth.state == null) {
          readOffAtUnknownTick.add(task.site());
        } else {
          hostReadOff.put(task.site(), truth.state.tick());
        }
      }
      if (task.target().proves() || task.target().isShared()) {
        truth.at(task.site()).answeredFenced = truth.now();
      }
    }
  }

  /** The last state stays the truth until the store has another. */
  void storeLost(boolean witnessed) {
    lost = true;
    ended.clear();
    movesJudged.clear();
    if (!witnessed) {
      truth.sites.forEach(past -> past.instance.excuse());
      truth.state = null;
      highest = Generation.NONE;
    }
  }

  boolean hasEnded(OperationId operation) {
    return ended.contains(operation);
  }

  void stored(PlanState next) {
    truth.observe();
    readOffAtUnknownTick.forEach(site -> hostReadOff.put(site, next.tick()));
    readOffAtUnknownTick.clear();
    PlanState before = truth.state;
    boolean restored = lost;
    lost = false;
    if (before != null && !before.generation().equals(Generation.NONE)) {
      Promise.GENERATIONS_ONLY_RISE.require(
          !next.generation().isBelow(highest),
          () -> truth.plan + " fell from " + highest + " to " + next.generation());
      if (restored) {
        afterLoss(before, next);
      } else {
        following(before, next);
      }
    }
    highest = next.generation();
    truth.adopt(next);
  }

  private void afterLoss(PlanState before, PlanState next) {
    boolean claimsNothing = next.phase() == Phase.FROZEN || next.phase() == Phase.RETIRED;
    // Readings may be lost unnoticed, and the same decision may follow from them again.
    boolean intact =
        truth.sites.stream()
            .allMatch(
                past ->
                    !past.owns
                        || next.isOwner(past.site())
                        || before.generation().isBelow(next.generation()));
    Promise.A_LOST_STORE_FREEZES.require(
        claimsNothing || intact,
        () -> truth.plan + " goes on as " + next.ownership() + ", and was " + before.ownership());
    if (!claimsNothing) {
      following(before, next);
    }
  }

  private void following(PlanState before, PlanState next) {
    if (before.generation().isBelow(next.generation())) {
      truth.revoked = truth.now();
    }
    for (Truth.Past past : truth.sites) {
      SiteState was = before.sites().get(past.site());
      SiteState is = next.sites().get(past.site());
      if (is != null) {
        readings(past, is, next.tick());
      }
      if (!next.isOwner(past.site())) {
        exposure(past, was, is);
      }
    }
    SiteName owner = next.ownership().owner();
    if (owner != null
        && !(before.isOwner(owner) && before.generation().equals(next.generation()))) {
      Promise.GENERATIONS_ONLY_RISE.require(
          before.ownership().owner() == null || before.generation().isBelow(next.generation()),
          () -> truth.plan + " has had two owners at generation " + next.generation());
      granted(truth.at(owner), next.operation() == null ? before.operation() : next.operation());
    }
  }

  private void readings(Truth.Past past, SiteState site, Tick tick) {
    site.targets()
        .forEach(
            (target, known) -> {
              Evidence evidence = known.evidence();
              Promise.SILENCE_PROVES_NOTHING.require(
                  evidence == null || evidence.began().isBefore(tick) || truth.waives(past),
                  () ->
                      "an old reading of "
                          + target
                          + " of "
                          + past.instance
                          + " would count as a later one");
              if (evidence != null
                  && evidence.recorded().equals(tick)
                  && known.reads(FenceState.FENCED)) {
                Promise.SILENCE_PROVES_NOTHING.require(
                    readFenced.contains(new Answer(past.site(), target, evidence.began()))
                        || (target.equals(Blueprint.BMC)
                            && hostReadOff
                                .getOrDefault(past.site(), new Tick(-1))
                                .isAtLeast(evidence.began())),
                    () ->
                        target
                            + " of "
                            + past.instance
                            + " is recorded as FENCED, and gave no such answer");
              }
            });
  }

  private void exposure(Truth.Past past, @Nullable SiteState was, @Nullable SiteState is) {
    boolean doubted = was != null && was.exposure().mayBeActive();
    boolean stillDoubted = is != null && is.exposure().mayBeActive();
    if (past.owns) {
      past.doubted = truth.now();
    }
    boolean proven = past.durablyFenced >= past.doubted;
    if (past.owes && (is == null || is.exposure().debt() == null)) {
      (is == null ? Promise.GIT_CANNOT_HURT : Promise.NO_WAIVER)
          .require(
              proven
                  || truth.waives(past)
                  || (past.instance.host().isMiswired() && truth.waived(Waiver.BROKEN_ASSUMPTION)),
              () -> "the debt of " + past.instance + " ended, and it has not been durably fenced");
    } else if (doubted && !stillDoubted) {
      (is == null ? Promise.GIT_CANNOT_HURT : Promise.SILENCE_PROVES_NOTHING)
          .require(
              proven
                  || truth.waives(past)
                  || (past.instance.host().isMiswired() && truth.waived(Waiver.BROKEN_ASSUMPTION)),
              () -> past.instance + " is taken to be harmless, and has not been durably fenced");
    } else if (!doubted && stillDoubted) {
      past.doubted = truth.now();
    }
  }

  private void granted(Truth.Past owner, @Nullable Operation operation) {
    truth.unsettled = truth.now();
    truth.granted = truth.now();
    for (Truth.Past other : truth.sites) {
      if (other.equals(owner)) {
        continue;
      }
      boolean attested = other.attested || other.decommissioned;
      boolean wasOwner = operation != null && other.site().equals(operation.from());
      boolean backed =
          wasOwner && switches.backs(other.site(), requireNonNull(operation).backedGrant());
      // No switch runs on a host that has booted since, so only a start gate keeps it from writing.
      boolean rebooted =
          backed && other.instance.host().isSwitchLost() && other.instance.mayBootAsPrimary();
      Promise.ONE_WRITER.require(
          other.quiet >= truth.revoked
              || attested
              || truth.waives(other)
              || (rebooted && truth.waived(Waiver.BOOTED_WITHOUT_GATE)),
          () ->
              owner.instance
                  + " is granted the plan, and "
                  + other.site()
                  + " has been accepting writes since before the revoke");
      Promise.ONE_WRITER.require(
          !wasOwner
              || other.leased < truth.revoked
              || other.answeredFenced >= truth.revoked
              || attested
              || truth.waives(other)
              || (backed && truth.waived(Waiver.ARMED_SELF_FENCE)),
          () ->
              owner.instance
                  + " is granted the plan, and no device of "
                  + other.site()
                  + " has answered FENCED since the revoke");
    }
    if (operation != null) {
      writes.granted(owner, operation);
    }
    truth.sites.forEach(past -> past.attested = false);
  }

  void recorded(HistoryEntry entry) {
    OperationId operation = entry.operation();
    if (operation == null) {
      return;
    }
    HistoryEntry.Event event = entry.event();
    if (event == HistoryEntry.Event.COMPLETED || event == HistoryEntry.Event.FAILED) {
      Promise.AN_OPERATION_ENDS_ONCE.require(
          ended.add(operation), () -> operation + " of " + truth.plan + " ended again");
    } else if (event == HistoryEntry.Event.ATTESTED) {
      Truth.Past site = truth.at(requireNonNull(entry.site()));
      Promise.ONE_WRITER.require(
          site.offered > 0, () -> "nobody attested that " + site.instance + " is down");
      site.offered--;
      site.attested = true;
    } else if (event == HistoryEntry.Event.MOVE_REFUSED) {
      movesJudged.add(operation);
    } else if (event == HistoryEntry.Event.STARTED && entry.who().equals("git")) {
      Promise.GIT_CANNOT_HURT.require(
          movesJudged.add(operation), () -> operation + " runs, and was judged before");
    }
  }
}
