package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.Waiver;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Judges each state of one plan that reaches the store. */
final class StatePromises {
  private record Answer(SiteName site, TargetName target, Tick began) {}

  private final GroundTruth truth;
  private final DeadmanPromises deadmen;
  private final WritePromises writes;
  private final CommitPromises commits;
  private final Set<Answer> readFenced = new HashSet<>();

  /** This plan's tick when a shared BMC last answered any plan with FENCED. */
  private final Map<SiteName, Tick> hostReadOff = new HashMap<>();

  /** Those that did so after a loss that no node saw, and before the next state. */
  private final Set<SiteName> readOffAtUnknownTick = new HashSet<>();

  private final Set<OperationId> ended = new HashSet<>();
  private final Set<OperationId> movesJudged = new HashSet<>();
  private Generation highest = Generation.NONE;
  private boolean storeLost;

  StatePromises(
      GroundTruth truth, DeadmanPromises deadmen, WritePromises writes, CommitPromises commits) {
    this.commits = commits;
    this.truth = truth;
    this.deadmen = deadmen;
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
      if (task.target().isRequiredFence() || task.target().isShared()) {
        truth.at(task.site()).lastAnsweredFenced = truth.now();
      }
    }
  }

  /** The last state stays the truth until the store has another. */
  void storeLost(boolean journaledByAll) {
    storeLost = true;
    ended.clear();
    movesJudged.clear();
    if (!journaledByAll) {
      truth.sites.forEach(siteTruth -> siteTruth.instance.waiveForBrokenAssumption());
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
    boolean restored = storeLost;
    storeLost = false;
    if (before != null && !before.generation().equals(Generation.NONE)) {
      Promise.GENERATIONS_ONLY_RISE.require(
          !next.generation().isBelow(highest),
          () -> truth.plan + " fell from " + highest + " to " + next.generation());
      if (restored) {
        checkAfterStoreLoss(before, next);
      } else {
        checkTransition(before, next);
      }
    }
    highest = next.generation();
    truth.setStoredState(next);
  }

  private void checkAfterStoreLoss(PlanState before, PlanState next) {
    boolean claimsNothing = next.phase() == Phase.FROZEN || next.phase() == Phase.RETIRED;
    // Readings may be lost unnoticed, and the same decision may follow from them again.
    boolean intact =
        truth.sites.stream()
            .allMatch(
                siteTruth ->
                    !siteTruth.owns
                        || next.isOwner(siteTruth.site())
                        || before.generation().isBelow(next.generation()));
    Promise.A_LOST_STORE_FREEZES.require(
        claimsNothing || intact,
        () -> truth.plan + " goes on as " + next.ownership() + ", and was " + before.ownership());
    if (!claimsNothing) {
      checkTransition(before, next);
    }
  }

  private void checkTransition(PlanState before, PlanState next) {
    if (before.generation().isBelow(next.generation())) {
      truth.revokedAt = truth.now();
    }
    for (GroundTruth.SiteTruth siteTruth : truth.sites) {
      SiteState was = before.sites().get(siteTruth.site());
      SiteState is = next.sites().get(siteTruth.site());
      if (is != null) {
        checkReadings(siteTruth, is, next.tick());
      }
      if (!next.isOwner(siteTruth.site())) {
        checkExposure(siteTruth, was, is);
      }
    }
    SiteName owner = next.ownership().owner();
    if (owner != null
        && !(before.isOwner(owner) && before.generation().equals(next.generation()))) {
      Promise.GENERATIONS_ONLY_RISE.require(
          before.ownership().owner() == null || before.generation().isBelow(next.generation()),
          () -> truth.plan + " has had two owners at generation " + next.generation());
      Operation operation = next.operation() == null ? before.operation() : next.operation();
      checkGrant(truth.at(owner), operation);
      if (operation != null) {
        commits.granted(truth.at(owner), operation, next);
      }
    }
  }

  private void checkReadings(GroundTruth.SiteTruth siteTruth, SiteState site, Tick tick) {
    site.targets()
        .forEach(
            (target, known) -> {
              Evidence evidence = known.evidence();
              Promise.SILENCE_PROVES_NOTHING.require(
                  evidence == null || evidence.began().isBefore(tick) || truth.waives(siteTruth),
                  () ->
                      "an old reading of "
                          + target
                          + " of "
                          + siteTruth.instance
                          + " would count as a later one");
              if (evidence != null
                  && evidence.recorded().equals(tick)
                  && known.reads(FenceState.FENCED)) {
                Promise.SILENCE_PROVES_NOTHING.require(
                    readFenced.contains(new Answer(siteTruth.site(), target, evidence.began()))
                        || (target.equals(PlanTemplate.BMC)
                            && hostReadOff
                                .getOrDefault(siteTruth.site(), new Tick(-1))
                                .isAtLeast(evidence.began())),
                    () ->
                        target
                            + " of "
                            + siteTruth.instance
                            + " is recorded as FENCED, and gave no such answer");
              }
            });
  }

  private void checkExposure(
      GroundTruth.SiteTruth siteTruth, @Nullable SiteState was, @Nullable SiteState is) {
    boolean doubted = was != null && was.exposure().mayBeActive();
    boolean stillDoubted = is != null && is.exposure().mayBeActive();
    if (siteTruth.owns) {
      siteTruth.doubtedSince = truth.now();
    }
    boolean proven = siteTruth.lastDurablyFenced >= siteTruth.doubtedSince;
    if (siteTruth.owes && (is == null || is.exposure().debt() == null)) {
      (is == null ? Promise.GIT_CANNOT_HURT : Promise.NO_WAIVER)
          .require(
              proven
                  || truth.waives(siteTruth)
                  || (siteTruth.instance.host().isMiswired()
                      && truth.waived(Waiver.BROKEN_ASSUMPTION)),
              () ->
                  "the debt of "
                      + siteTruth.instance
                      + " ended, and it has not been durably fenced");
    } else if (doubted && !stillDoubted) {
      (is == null ? Promise.GIT_CANNOT_HURT : Promise.SILENCE_PROVES_NOTHING)
          .require(
              proven
                  || truth.waives(siteTruth)
                  || (siteTruth.instance.host().isMiswired()
                      && truth.waived(Waiver.BROKEN_ASSUMPTION)),
              () ->
                  siteTruth.instance + " is taken to be harmless, and has not been durably fenced");
    } else if (!doubted && stillDoubted) {
      siteTruth.doubtedSince = truth.now();
    }
  }

  private void checkGrant(GroundTruth.SiteTruth owner, @Nullable Operation operation) {
    truth.lastUnsettled = truth.now();
    truth.grantedAt = truth.now();
    for (GroundTruth.SiteTruth other : truth.sites) {
      if (other.equals(owner)) {
        continue;
      }
      boolean attested = other.attested || other.decommissioned;
      boolean wasOwner = operation != null && other.site().equals(operation.from());
      boolean backed =
          wasOwner && deadmen.backs(other.site(), requireNonNull(operation).backedGrant());
      // No switch runs on a host that has booted since, so only a start gate keeps it from writing.
      boolean rebooted =
          backed
              && other.instance.host().hasBootedSinceArmed()
              && other.instance.mayBootAsPrimary();
      Promise.ONE_WRITER.require(
          other.lastNotWriting >= truth.revokedAt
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
              || other.lastLeased < truth.revokedAt
              || other.lastAnsweredFenced >= truth.revokedAt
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
    truth.sites.forEach(siteTruth -> siteTruth.attested = false);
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
      GroundTruth.SiteTruth site = truth.at(requireNonNull(entry.site()));
      Promise.ONE_WRITER.require(
          site.unusedAttestations > 0, () -> "nobody attested that " + site.instance + " is down");
      site.unusedAttestations--;
      site.attested = true;
    } else if (event == HistoryEntry.Event.MOVE_REFUSED) {
      movesJudged.add(operation);
    } else if (event == HistoryEntry.Event.STARTED && entry.who().equals("git")) {
      Promise.GIT_CANNOT_HURT.require(
          movesJudged.add(operation), () -> operation + " runs, and was judged before");
    }
  }
}
