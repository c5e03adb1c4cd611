package io.fenceline.core.failover;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Plan;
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
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts a failover when the owner is down, in a plan with {@code failover.automatic}.
 *
 * <p>The owner <em>looks down</em> when its workload has not read as running, or its node has sent
 * no heartbeat, for {@code detect_seconds}. The leader then makes a round of two probes, and during
 * the second also reads the fences and the standbys. If both probes fail, it starts a failover to
 * the best standby for which nothing would refuse or block it. Otherwise it records why, rests, and
 * begins another round. The round is stored as a {@link Detection}.
 */
public final class AutomaticFailoverRule implements Rule {
  /**
   * If the owner's node stops sending heartbeats, the probes start this much early, so that their
   * result is ready when {@code detect_seconds} expires. It is what two probes of a dead host take.
   */
  private static final Duration PROBE_HEAD_START = Duration.ofMillis(2500);

  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation != null && !operation.isPreparing()) {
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
    if (owner == null
        || probe == null
        || owner.isDownForRestart()
        || !looksDown(draft, owner, probe, PROBE_HEAD_START)) {
      setDetection(draft, null);
    } else if (detection == null) {
      setDetection(draft, new Detection(draft.now(), 0, false, List.of()));
    } else if (detection.preventedDestination() != null
        && looksDown(draft, owner, probe, Duration.ZERO)
        && mayLeaveWithOtherPlans(
            draft, owner, probe, detection.preventedDestination(), detection.mark())) {
      start(draft, owner, detection.preventedDestination());
    } else if (!detection.resting()) {
      probeOwner(draft, owner, probe, detection);
    } else if (hasRested(draft, owner, probe, detection)) {
      setDetection(draft, detection.nextProbe(draft.now(), detection.failedProbes()));
    }
  }

  /**
   * A round rests before its last probe until the detection time is over. The next round rests for
   * the retry time.
   */
  private static boolean hasRested(
      PlanContext context, SiteEvidence owner, Target probe, Detection detection) {
    if (detection.failedProbes() > 0) {
      return looksDown(context, owner, probe, Duration.ZERO);
    }
    Plan plan = context.plan();
    return context.timedOut(
        detection.mark(),
        Collections.min(List.of(plan.fencing().retry(), plan.failover().detect())));
  }

  /** Time during which this leader was not connected to the store does not count. */
  private static boolean looksDown(
      PlanContext context, SiteEvidence owner, Target probe, Duration headStart) {
    Duration detect = context.plan().failover().detect();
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
                        && context.timedOut(evidence.since(), detect));
    Duration needed = stopped ? detect : detect.minus(headStart);
    boolean silent =
        context.plan().needsNode(owner.site()) && context.isSilentFor(owner.site().node(), needed);
    return (stopped || silent) && context.hasReached(context.facts().storeConnectedFor(), needed);
  }

  private static void probeOwner(
      Draft draft, SiteEvidence owner, Target probe, Detection detection) {
    Tick mark = detection.mark();
    boolean lastProbe = detection.failedProbes() > 0;
    boolean fencesRead =
        lastProbe && awaitFenceReadings(draft, mark, detection.obstacles().isEmpty());
    boolean candidatesRead = lastProbe && awaitCandidates(draft, mark);
    if (!draft.awaitReadings(owner, List.of(probe), mark)) {
      return;
    }
    if (owner.of(probe).reads(FenceState.NOT_FENCED)
        || owner.of(probe).reading().isMisconfigured()) {
      setDetection(draft, new Detection(draft.now(), 0, true, List.of()));
    } else if (!lastProbe) {
      setDetection(draft, detection.nextProbe(draft.now(), 1));
    } else if (!looksDown(draft, owner, probe, Duration.ZERO)) {
      // The detection time is not over yet, so the last probe is repeated when it is.
      setDetection(draft, new Detection(draft.now(), 1, true, detection.obstacles()));
    } else if (fencesRead && candidatesRead) {
      startOrExplain(draft, owner, detection);
    }
  }

  /**
   * Reads the fences of every site that may be active, to tell whether a failover could get proof.
   * True once each site has a level that has just answered, or has been read whole. A BMC that
   * rejects the login is asked only in the first round, so that its account is not locked.
   */
  private static boolean awaitFenceReadings(Draft draft, Tick since, boolean firstRound) {
    boolean read = true;
    for (SiteEvidence site : draft.allSites()) {
      if (site.mayBeActive() && !site.isDecommissioned() && !hasArmedSelfFence(draft, site)) {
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

  private static boolean hasArmedSelfFence(PlanContext context, SiteEvidence site) {
    return context.plan().fencing().selfFence().backsFailover()
        && context
            .currentArming()
            .filter(arming -> arming.site().equals(site.name()))
            .flatMap(arming -> SelfFenceTimeout.of(context, arming))
            .isPresent();
  }

  /** Asks the standbys what they hold. True once they can be judged and ranked. */
  private static boolean awaitCandidates(Draft draft, Tick since) {
    List<Want> missing = new ArrayList<>(OtherStandbys.missingReads(draft, since));
    candidates(draft).forEach(site -> missing.addAll(LossLimit.missingReads(draft, site, since)));
    candidates(draft).forEach(site -> missing.addAll(missingSignsOfLife(draft, site, since)));
    return draft.await(missing);
  }

  /**
   * A site in the owner's zone is preferred, but may have died with the owner. If it has no
   * progress to be asked for, its workloads are checked instead.
   */
  private static List<Want> missingSignsOfLife(PlanContext context, SiteEvidence site, Tick since) {
    return site.site().sharesZoneWith(context.owner().orElseThrow().site())
            && site.site().workloads(Ability.REPLICATION).isEmpty()
            && context.nonOwners().size() > 1
        ? site.missingReadings(site.site().workloads(), since).stream()
            .map(OtherStandbys::withShortTimeout)
            .toList()
        : List.of();
  }

  private static Stream<SiteEvidence> candidates(PlanContext context) {
    return context.nonOwners().stream()
        .filter(
            site ->
                site.site().isAutomaticCandidate()
                    && !site.owesFence()
                    && site.state().preparing() == null
                    && site.exposure().driftSince() == null);
  }

  /**
   * In the order of {@link Destinations}, and then by how much of the owner's history they hold. A
   * standby that has just failed to say so may have died with the owner, and comes last.
   */
  private static List<SiteEvidence> candidatesBestFirst(PlanContext context, Tick since) {
    return candidates(context)
        .sorted(
            Comparator.comparing((SiteEvidence site) -> !gaveProgress(site, since))
                .thenComparing(Destinations.bySafety(context, false))
                .thenComparing(site -> -progress(site, since))
                .thenComparing(site -> StandbyReadiness.lagBytes(site).orElse(Long.MAX_VALUE)))
        .toList();
  }

  private static boolean gaveProgress(SiteEvidence site, Tick since) {
    return site.site().workloads(Ability.REPLICATION).stream()
        .allMatch(
            workload -> new OtherStandbys.Standby(site, workload).progress(since).isPresent());
  }

  private static long progress(SiteEvidence site, Tick since) {
    return site.site().workloads(Ability.REPLICATION).stream()
        .mapToLong(workload -> new OtherStandbys.Standby(site, workload).progress(since).orElse(0L))
        .sum();
  }

  /** The owner is down. Starts the failover, or records in the status why none can start. */
  private static void startOrExplain(Draft draft, SiteEvidence owner, Detection detection) {
    List<Finding> obstacles = new ArrayList<>(pauseOrCooldown(draft));
    brokenProbe(draft, owner).ifPresent(obstacles::add);
    boolean prevented = !obstacles.isEmpty();
    SiteName preventedDestination = null;
    // An owner that cannot be fenced blocks every candidate. That is said once, for the best.
    SiteName afterAttesting = Destinations.insteadOfAttested(draft, owner.name());
    for (SiteEvidence candidate : candidatesBestFirst(draft, detection.mark())) {
      DryRun dryRun =
          FailoverAssessment.of(draft, Command.Failover.to(candidate.name()), detection.mark());
      if (!prevented && isClear(dryRun)) {
        start(draft, owner, candidate.name());
        return;
      }
      if (!prevented
          && preventedDestination == null
          && isBlockedOnlyByOtherPlans(draft, owner, candidate.name(), dryRun)) {
        preventedDestination = candidate.name();
      }
      obstacles.addAll(dryRun.refusals());
      for (Finding blocker : dryRun.blockers()) {
        if (!owner.name().equals(blocker.site()) || blocker.code() == Code.SHARED_DEVICE) {
          obstacles.add(blocker);
        } else if (afterAttesting == null || afterAttesting.equals(candidate.name())) {
          obstacles.add(FailoverRefusals.ownerNeedsAttestation(blocker));
        }
      }
    }
    draft.nonOwners().stream()
        .filter(site -> !site.site().isAutomaticCandidate() && !site.isDecommissioned())
        .forEach(site -> obstacles.add(Findings.priorityZero(draft.name(), site.name())));
    obstacles.add(0, FailoverRefusals.ownerDown(draft, owner.name()));
    // If the other plans on the host are automatic too, they usually agree within a moment and the
    // failover starts. That short wait is not worth a history entry.
    boolean othersFollow =
        preventedDestination != null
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
    setDetection(
        draft,
        new Detection(
            draft.now(), 0, true, obstacles.stream().distinct().toList(), preventedDestination));
  }

  private static boolean isClear(DryRun dryRun) {
    return dryRun.allowed() && dryRun.blockers().isEmpty();
  }

  /** Whether the failover would go through if the other plans on the owner's host left it too. */
  private static boolean isBlockedOnlyByOtherPlans(
      PlanContext context, SiteEvidence owner, SiteName to, DryRun alone) {
    Set<PlanName> others =
        owner.site().sharedFences().stream()
            .flatMap(device -> owner.shared(device).others().staying().stream())
            .map(SharedDeviceUsage::plan)
            .collect(Collectors.toSet());
    return !others.isEmpty()
        && alone.blockers().stream().allMatch(blocker -> owner.name().equals(blocker.site()))
        && isClear(
            FailoverAssessment.of(
                new PlanContext(context.state(), context.facts().leavingTogether(others)),
                Command.Failover.to(to),
                context.now()));
  }

  /**
   * The last round found that only the other plans on the owner's host were in the way. Once the
   * last of them is ready to leave too, the failover starts without another round of probes.
   */
  private static boolean mayLeaveWithOtherPlans(
      PlanContext context, SiteEvidence owner, Target probe, SiteName to, Tick mark) {
    return pauseOrCooldown(context).isEmpty()
        && context.plan().sites().containsKey(to)
        && context.plan().site(to).isAutomaticCandidate()
        && !context.predatesOutage(mark)
        && !owner.of(probe).reads(FenceState.NOT_FENCED)
        && !owner.of(probe).reading().isMisconfigured()
        && isClear(FailoverAssessment.of(context, Command.Failover.to(to), mark));
  }

  /**
   * If the probe was already failing while the node still read the workload as running, the probe
   * is broken. Its failure then says nothing about this outage, and only the node may be down.
   */
  private static Optional<Finding> brokenProbe(PlanContext context, SiteEvidence owner) {
    Facts.NodeFacts node = context.facts().nodes().get(owner.site().node());
    if (node == null || !owner.nodeIsSilent() || owner.site().workloads().isEmpty()) {
      return Optional.empty();
    }
    Predicate<Target> failedBeforeSilence =
        target -> {
          Evidence evidence = owner.of(target).evidence();
          return evidence != null
              && evidence.reading().state() != FenceState.NOT_FENCED
              && context
                      .age(evidence.since())
                      .compareTo(node.heartbeatAge().plus(Facts.SILENT_AFTER))
                  > 0;
        };
    return Optional.ofNullable(owner.site().probe())
        .filter(failedBeforeSilence)
        .filter(
            probe ->
                owner.site().workloads().stream().noneMatch(failedBeforeSilence)
                    && !owner.readsOff())
        .map(probe -> FailoverRefusals.probeFailedEarlier(context, owner.name()));
  }

  private static List<Finding> pauseOrCooldown(PlanContext context) {
    AutomationState automation = context.state().automation();
    if (automation.pause() != null) {
      return List.of(Findings.paused(context.name(), automation.pause()));
    }
    return automation.cooldownSince() == null
        ? List.of()
        : List.of(FailoverRefusals.cooldown(context));
  }

  private static void start(Draft draft, SiteEvidence owner, SiteName to) {
    Origin origin =
        draft.ownOrigin(
            Origin.AUTOMATIC_PREFIX, owner.name() + " is down, and its probe failed twice");
    setDetection(draft, null);
    PrepareSteps.giveWayTo(draft, origin);
    draft.setOperation(
        Operation.begin(origin, Operation.Kind.FAILOVER, to, Consent.NONE, draft.now()));
    draft.note(
        origin,
        HistoryEntry.Event.STARTED,
        to,
        "automatic failover from " + owner.name() + " to " + to,
        owner.describe(owner.site().readableTargets()));
  }

  private static void setDetection(Draft draft, @Nullable Detection detection) {
    draft.updateAutomation(automation -> automation.withDetection(detection));
  }
}
