package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SharedDeviceUsage;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.whatif.Forecast;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.AutomationState.Detection;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts a failover when the owner looks down, its probe agrees twice, and the dry run passes. */
public final class AutomaticFailoverRule implements Rule {
  /** What two probes of a dead host take. They run during the end of the silence, not after it. */
  private static final Duration HEAD_START = Duration.ofMillis(2500);

  @Override
  public void apply(Draft draft) {
    if (draft.state().operation() != null) {
      return;
    }
    SiteEvidence owner =
        draft
            .owner()
            .filter(
                site -> draft.plan().failover().automatic() && draft.state().phase().isSettled())
            .orElse(null);
    Target probe = owner == null ? null : owner.site().probe();
    Detection detection = draft.state().automation().detection();
    if (owner == null || probe == null || !looksDown(draft, owner, probe, HEAD_START)) {
      set(draft, null);
    } else if (detection == null) {
      set(draft, new Detection(draft.now(), 0, false, List.of()));
    } else if (detection.poisedFor() != null
        && looksDown(draft, owner, probe, Duration.ZERO)
        && mayGoTogether(draft, owner, probe, detection.poisedFor(), detection.mark())) {
      start(draft, owner, detection.poisedFor());
    } else if (!detection.resting()) {
      investigate(draft, owner, probe, detection);
    } else if (detection.failedProbes() > 0) {
      if (looksDown(draft, owner, probe, Duration.ZERO)) {
        set(draft, detection.nextProbe(draft.now(), 1));
      }
    } else if (draft.timedOut(
        detection.mark(),
        Collections.min(
            List.of(draft.plan().fencing().retry(), draft.plan().failover().detect())))) {
      set(draft, detection.nextProbe(draft.now(), 0));
    }
  }

  private static boolean looksDown(
      Draft draft, SiteEvidence owner, Target probe, Duration headStart) {
    Duration detect = draft.plan().failover().detect();
    List<Target> watched =
        owner.site().workloads().isEmpty() ? List.of(probe) : owner.site().workloads();
    boolean stopped =
        watched.stream()
            .map(target -> owner.of(target).evidence())
            .anyMatch(
                evidence ->
                    evidence != null
                        && evidence.reading().state() != FenceState.NOT_FENCED
                        && !evidence.reading().isMisconfigured()
                        && draft.timedOut(evidence.since(), detect));
    Duration needed = stopped ? detect : detect.minus(headStart);
    boolean silent =
        draft.plan().needsNode(owner.site()) && draft.isSilentFor(owner.site().node(), needed);
    return (stopped || silent) && draft.hasReached(draft.facts().storeConnectedFor(), needed);
  }

  private static void investigate(
      Draft draft, SiteEvidence owner, Target probe, Detection detection) {
    Tick mark = detection.mark();
    boolean lastProbe = detection.failedProbes() > 0;
    boolean devicesRead = lastProbe && readDevices(draft, mark, detection.obstacles().isEmpty());
    boolean compared = lastProbe && FailoverCandidates.compare(draft, mark);
    if (!draft.awaitReadings(owner, List.of(probe), mark)) {
      return;
    }
    if (owner.of(probe).reads(FenceState.NOT_FENCED)
        || owner.of(probe).reading().isMisconfigured()) {
      set(draft, new Detection(draft.now(), 0, true, List.of()));
    } else if (!lastProbe) {
      set(draft, detection.nextProbe(draft.now(), 1));
    } else if (!looksDown(draft, owner, probe, Duration.ZERO)) {
      // Too early to count as the last word, so it is asked again when the time has run.
      set(draft, new Detection(draft.now(), 1, true, detection.obstacles()));
    } else if (devicesRead && compared) {
      conclude(draft, owner, detection);
    }
  }

  /**
   * Reads the fences of every site that may be active, until each has a level that has just
   * answered.
   */
  private static boolean readDevices(Draft draft, Tick since, boolean firstRound) {
    boolean read = true;
    for (SiteEvidence site : draft.allSites()) {
      if (site.mayBeActive() && !site.isDecommissioned() && !isBacked(draft, site)) {
        boolean answered =
            OwnerChange.likelyProof(site, site.site().levels())
                .filter(
                    level ->
                        level.targets().stream()
                            .allMatch(target -> site.of(target).readSince(since)))
                .isPresent();
        List<Target> asked =
            site.site().requiredFences().stream()
                .filter(target -> firstRound || !site.mayBeLockedOut(target))
                .toList();
        read &= answered || draft.awaitReadings(site, asked, since);
      }
    }
    return read;
  }

  private static boolean isBacked(Draft draft, SiteEvidence site) {
    return draft.plan().fencing().selfFence().backsFailover()
        && draft
            .currentArming()
            .filter(arming -> arming.site().equals(site.name()))
            .flatMap(arming -> SelfFenceTimeout.of(draft, arming))
            .isPresent();
  }

  private static void conclude(Draft draft, SiteEvidence owner, Detection detection) {
    List<Finding> obstacles = new ArrayList<>(holds(draft));
    brokenProbe(draft, owner).ifPresent(obstacles::add);
    boolean held = !obstacles.isEmpty();
    SiteName poisedFor = null;
    for (SiteEvidence candidate : FailoverCandidates.bestFirst(draft, detection.mark())) {
      DryRun dryRun =
          Forecast.of(draft, Command.Failover.unplanned(candidate.name()), detection.mark());
      if (!held && isClear(dryRun)) {
        start(draft, owner, candidate.name());
        return;
      }
      if (!held && poisedFor == null && awaitsOnlySharers(draft, owner, candidate.name(), dryRun)) {
        poisedFor = candidate.name();
      }
      obstacles.addAll(dryRun.refusals());
      dryRun
          .blockers()
          .forEach(
              blocker ->
                  obstacles.add(
                      owner.name().equals(blocker.site()) && blocker.code() != Code.SHARED_DEVICE
                          ? new Finding(
                              Code.NEEDS_ATTESTATION,
                              blocker.site(),
                              "no fence can prove that the owner has stopped, so it is left alone: "
                                  + blocker.message(),
                              blocker.next())
                          : blocker));
    }
    obstacles.add(
        0,
        new Finding(
            Code.OWNER_DOWN,
            owner.name(),
            "the owner " + owner.name() + " looks down, and no automatic failover can start",
            "fenceline failover " + draft.name() + " --to SITE --dry-run"));
    // The others usually come to the same conclusion within a moment, which is worth no entry.
    boolean othersFollow =
        poisedFor != null
            && !owner.anyShared(
                power -> power.others().any(usage -> usage.whyNoAutomaticFailover() != null));
    if (detection.obstacles().isEmpty() && !othersFollow) {
      draft.note(
          null,
          HistoryEntry.Event.PROGRESS,
          owner.name(),
          obstacles.get(0).message(),
          obstacles.stream().skip(1).map(Finding::message).toList());
    }
    set(
        draft,
        new Detection(draft.now(), 0, true, obstacles.stream().distinct().toList(), poisedFor));
  }

  private static boolean isClear(DryRun dryRun) {
    return dryRun.allowed() && dryRun.blockers().isEmpty();
  }

  /** Whether the failover would go through if the other plans on the owner's host left it too. */
  private static boolean awaitsOnlySharers(
      Draft draft, SiteEvidence owner, SiteName to, DryRun alone) {
    Set<PlanName> others =
        owner.site().sharedFences().stream()
            .flatMap(device -> owner.shared(device).others().staying().stream())
            .map(SharedDeviceUsage::plan)
            .collect(Collectors.toSet());
    return !others.isEmpty()
        && alone.blockers().stream().allMatch(blocker -> owner.name().equals(blocker.site()))
        && isClear(
            Forecast.of(
                new PlanContext(draft.state(), draft.facts().leavingTogether(others)),
                Command.Failover.unplanned(to),
                draft.now()));
  }

  /** Once the last of them is ready to go, none waits for another round of probes. */
  private static boolean mayGoTogether(
      Draft draft, SiteEvidence owner, Target probe, SiteName to, Tick mark) {
    return holds(draft).isEmpty()
        && draft.plan().sites().containsKey(to)
        && !draft.predatesOutage(mark)
        && !owner.of(probe).reads(FenceState.NOT_FENCED)
        && !owner.of(probe).reading().isMisconfigured()
        && isClear(Forecast.of(draft, Command.Failover.unplanned(to), mark));
  }

  /**
   * A probe that was failing while the node still reported a running workload says nothing of the
   * outage.
   */
  private static Optional<Finding> brokenProbe(Draft draft, SiteEvidence owner) {
    Facts.NodeFacts node = draft.facts().nodes().get(owner.site().node());
    if (node == null || !owner.nodeIsSilent() || owner.site().workloads().isEmpty()) {
      return Optional.empty();
    }
    Predicate<Target> failedBeforeSilence =
        target -> {
          Evidence evidence = owner.of(target).evidence();
          return evidence != null
              && evidence.reading().state() != FenceState.NOT_FENCED
              && draft.age(evidence.since()).compareTo(node.heartbeatAge().plus(Facts.SILENT_AFTER))
                  > 0;
        };
    return Optional.ofNullable(owner.site().probe())
        .filter(failedBeforeSilence)
        .filter(
            probe ->
                owner.site().workloads().stream().noneMatch(failedBeforeSilence)
                    && !owner.readsOff())
        .map(
            probe ->
                new Finding(
                    Code.PROBE_FAILING,
                    owner.name(),
                    owner.name()
                        + "'s probe was failing before its node fell silent, so only the node may be down",
                    "if "
                        + owner.name()
                        + " is not serving: fenceline failover "
                        + draft.name()
                        + " --to SITE"));
  }

  private static List<Finding> holds(Draft draft) {
    AutomationState automation = draft.state().automation();
    if (automation.pause() != null) {
      return List.of(Findings.paused(draft.name(), automation.pause()));
    }
    return automation.cooldownSince() == null
        ? List.of()
        : List.of(
            new Finding(
                Code.COOLDOWN,
                null,
                "the cooldown after the last failover has not run out",
                "fenceline failover " + draft.name() + " --to SITE"));
  }

  private static void start(Draft draft, SiteEvidence owner, SiteName to) {
    Origin origin =
        draft.ownOrigin(
            Origin.AUTOMATIC_PREFIX, owner.name() + " is down, and its probe failed twice");
    set(draft, null);
    draft.setOperation(
        Operation.begin(origin, Operation.Kind.FAILOVER, to, Consent.NONE, draft.now()));
    draft.note(
        origin,
        HistoryEntry.Event.STARTED,
        to,
        "automatic failover from " + owner.name() + " to " + to,
        owner.describe(owner.site().readableTargets()));
  }

  private static void set(Draft draft, @Nullable Detection detection) {
    draft.updateAutomation(automation -> automation.withDetection(detection));
  }
}
