package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers whether a standby could take over. It uses the trusted readiness reading, which {@link
 * ReadinessRule} chooses.
 */
public final class StandbyReadiness {
  private StandbyReadiness() {}

  public static boolean isReadyWithinMaxLag(Readiness readiness, Plan plan) {
    return readiness.ready()
        && (readiness.lagBytes() == null || readiness.lagBytes() <= plan.failover().maxLagBytes());
  }

  /**
   * Whether a reading shows that the standby held the owner's writes, to within the allowed lag.
   */
  public static boolean isInStep(Readiness readiness, Plan plan) {
    return wasCompared(readiness) && isReadyWithinMaxLag(readiness, plan);
  }

  public static boolean wasCompared(Readiness readiness) {
    return readiness.qualifier() != Readiness.Qualifier.NOT_COMPARED;
  }

  /** The lag in a sample, if it was measured against the owner. */
  public static @Nullable Long measuredLag(@Nullable ReadinessSample sample) {
    return sample != null && wasCompared(sample.readiness()) ? sample.readiness().lagBytes() : null;
  }

  /**
   * Whether a workload says that it is ready but reports no lag, which means that its driver cannot
   * measure one.
   */
  public static boolean measuresNoLag(@Nullable ReadinessSample sample) {
    // A reading that failed has no lag either, and says nothing about the driver.
    return sample != null && sample.readiness().ready() && sample.readiness().lagBytes() == null;
  }

  /** Whether a standby keeps its own copy of the data, which can be behind the owner's. */
  public static boolean canLoseWrites(Plan plan, Target standby, TargetState known) {
    return !plan.sharedStorage()
        && (standby.can(Ability.REPLICATION) || !measuresNoLag(known.trusted()));
  }

  /** Why promoting a site could fail or lose data; empty when it is ready. */
  public static List<Finding> problems(PlanContext context, SiteEvidence site) {
    Plan plan = context.plan();

    List<Finding> problems = new ArrayList<>();
    for (Target workload : site.site().workloads(Ability.READINESS)) {
      ReadinessSample trusted = site.of(workload).trusted();
      Readiness readiness =
          trusted == null
              ? Readiness.notReady("its readiness has not been checked since the owner changed")
              : trusted.readiness();
      Optional<Finding> unpromotable = cannotPromote(context, site, workload);
      if (unpromotable.isPresent()) {
        problems.add(unpromotable.get());
      } else if (!readiness.ready()) {
        problems.add(Findings.standbyNotReady(plan.name(), site.name(), workload, readiness));
      } else if (!isReadyWithinMaxLag(readiness, plan)) {
        problems.add(Findings.standbyLagging(plan, site.name(), readiness));
      }
    }
    return problems;
  }

  /**
   * The owner's death cannot cause this, so the latest reading counts. During a change of owner, or
   * while the node is silent, no reading would show that it has been fixed.
   */
  private static Optional<Finding> cannotPromote(
      PlanContext context, SiteEvidence site, Target workload) {
    return Optional.ofNullable(site.of(workload).latest())
        .map(ReadinessSample::readiness)
        .filter(readiness -> readiness.qualifier() == Readiness.Qualifier.CANNOT_PROMOTE)
        .filter(readiness -> context.state().phase().isSettled() && !site.nodeIsSilent())
        .filter(readiness -> !context.state().isOwner(site.name()))
        .map(readiness -> Findings.cannotPromote(context.name(), site.name(), workload, readiness));
  }

  /** A node unfences nothing unless its journal has recorded the generation. */
  public static List<Finding> journalProblems(PlanContext context, SiteEvidence site) {
    return journalProblems(context, site, "promoted");
  }

  /** The same, for another change that needs the journal. {@code prevented} follows "cannot be". */
  public static List<Finding> journalProblems(
      PlanContext context, SiteEvidence site, String prevented) {
    Stream<NodeName> own =
        Stream.of(site.site().node()).filter(node -> context.plan().needsNode(site.site()));
    Stream<NodeName> leader =
        Stream.ofNullable(context.facts().leader())
            .filter(
                node ->
                    site.site().requiredFences().stream()
                        .anyMatch(fence -> fence.unfenceOn() == Place.LEADER));
    return Stream.concat(own, leader)
        .distinct()
        .flatMap(
            node ->
                Stream.ofNullable(context.facts().nodes().get(node))
                    .filter(Facts.NodeFacts::isLive)
                    .flatMap(facts -> Stream.ofNullable(facts.journalProblem()))
                    .map(
                        problem ->
                            Findings.journalUnwritable(site.name(), prevented, node, problem)))
        .toList();
  }

  /** Why a standby is not ready, in a few words. Empty if its readings give no cause. */
  public static Optional<String> causeOfNotReady(PlanContext context, SiteEvidence site) {
    if (!journalProblems(context, site).isEmpty()) {
      return Optional.of("a node cannot write its journal");
    }
    return site.site().workloads(Ability.READINESS).stream()
        .map(
            workload ->
                cannotPromote(context, site, workload).isPresent()
                    ? site.of(workload).latest()
                    : site.of(workload).trusted())
        .flatMap(Stream::ofNullable)
        .map(ReadinessSample::readiness)
        .filter(readiness -> !isReadyWithinMaxLag(readiness, context.plan()))
        .map(readiness -> readiness.ready() ? "its lag is over max_lag_bytes" : readiness.detail())
        .findFirst();
  }

  public static boolean isStandbyReady(PlanContext context, SiteEvidence site) {
    return !site.mayBeActive()
        && !context.state().isOwner(site.name())
        && site.verdict().isFenced()
        && !site.nodeIsSilent()
        && journalProblems(context, site).isEmpty()
        && problems(context, site).isEmpty();
  }

  /**
   * Whether a site is fenced and was ready when last read. It uses the stored state alone, so other
   * plans on a shared host can ask it.
   */
  static boolean wasReady(PlanState state, Site site) {
    SiteState known = state.site(site.name());
    return !known.exposure().mayBeActive()
        && site.workloads(Ability.READINESS).stream()
            .map(workload -> known.target(workload.name()).trusted())
            .allMatch(
                sample -> sample != null && isReadyWithinMaxLag(sample.readiness(), state.plan()));
  }

  /** The largest lag that the site's workloads reported, if any did. */
  public static Optional<Long> lagBytes(SiteEvidence site) {
    return site.site().workloads(Ability.READINESS).stream()
        .flatMap(workload -> Stream.ofNullable(site.of(workload).trusted()))
        .flatMap(sample -> Stream.ofNullable(sample.readiness().lagBytes()))
        .max(Long::compare);
  }

  /** The targets that can show that the owner still serves. */
  public static List<Target> livenessTargets(Site owner) {
    return Stream.concat(owner.workloads().stream(), Stream.ofNullable(owner.probe())).toList();
  }

  public static boolean ownerAnsweredSince(SiteEvidence owner, Tick since) {
    return livenessTargets(owner.site()).stream()
        .anyMatch(target -> owner.readsSince(target, FenceState.NOT_FENCED, since));
  }

  /**
   * The tick from which the owner must have answered for a sample to be trusted. For "not ready",
   * the owner must have answered after the sample was recorded, because the owner's death would
   * itself cause that result.
   */
  public static Tick ownerMustAnswerSince(ReadinessSample sample, Plan plan) {
    return isReadyWithinMaxLag(sample.readiness(), plan) ? sample.began() : sample.recorded();
  }

  /**
   * The matching workload at another site: the only one with the same driver, or else the one with
   * the same name.
   */
  public static Optional<Target> counterpart(Target workload, Site other) {
    List<Target> alike =
        other.workloads().stream()
            .filter(target -> target.driver().equals(workload.driver()))
            .toList();
    return alike.size() == 1
        ? Optional.of(alike.get(0))
        : alike.stream().filter(target -> target.name().equals(workload.name())).findFirst();
  }
}
