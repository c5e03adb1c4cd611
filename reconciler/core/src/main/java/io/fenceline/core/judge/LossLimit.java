package io.fenceline.core.judge;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.Consent;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PreviousWriter;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Judges a change of owner against {@code failover.max_loss_seconds}.
 *
 * <p>An owner that is cut off may go on taking its own clients' writes, so a standby that was ready
 * when it last saw the owner can fall behind without bound. The <em>loss window</em> is the time
 * from when the destination was last seen in step until the old owner is known to have stopped. The
 * destination's node keeps that moment in memory, so that measuring it costs no write to the store,
 * and is asked for it with {@link Action#LAST_IN_STEP}.
 */
public final class LossLimit {
  private LossLimit() {}

  /** The destination's workloads that replicate, and so can lose writes. */
  public static List<Target> measured(Situation situation, SiteEvidence destination) {
    return destination.site().workloads(Ability.READINESS).stream()
        .filter(
            workload ->
                Standing.canLoseWrites(situation.plan(), workload, destination.of(workload)))
        .filter(
            workload -> workload.can(Ability.REPLICATION) || !hasNothingToLose(situation, workload))
        .toList();
  }

  /**
   * A site that was only just the owner has no readiness of its own. Its counterpart at the last
   * writer may show that the driver keeps no data, or that it was never started there.
   */
  private static boolean hasNothingToLose(Situation situation, Target workload) {
    PreviousWriter writer = LastWriter.find(situation).orElse(null);
    if (writer == null || writer.granted() == null) {
      return false;
    }
    Tick granted = writer.granted();
    SiteEvidence source = situation.at(writer.site());
    return Standing.counterpart(workload, source.site())
        .map(source::of)
        .filter(
            known ->
                Standing.measuresNoLag(known.trusted())
                    || (known.reads(FenceState.FENCED)
                        && requireNonNull(known.evidence()).since().isBefore(granted)))
        .isPresent();
  }

  /** Whether writes could be lost, unless the old owner reports its final position. */
  public static boolean applies(Situation situation, Course course) {
    return course.source(situation).filter(source -> !course.sparesPower(source.site())).isPresent()
        && !measured(situation, situation.at(course.to())).isEmpty();
  }

  /** Whether a person has agreed to a loss of any length. */
  public static boolean isWaived(Situation situation, Course course, Consent consent) {
    return isWaived(
        situation,
        course,
        consent.acceptDataLoss() || consent.acceptUnknownLoss(),
        consent.attestations().keySet());
  }

  /** Whoever attests that the old owner is down also accepts losing its last writes. */
  public static boolean isWaived(
      Situation situation, Course course, boolean accepted, Collection<SiteName> attested) {
    return accepted
        || course
            .source(situation)
            .filter(source -> source.isDecommissioned() || attested.contains(source.name()))
            .isPresent();
  }

  /** Whether it is expected that some workload will have no final position to catch up to. */
  private static boolean appliesBeforehand(Situation situation, Course course) {
    return applies(situation, course)
        && !(course.expectsFinalPosition(situation)
            && measured(situation, situation.at(course.to())).stream()
                .allMatch(workload -> workload.can(Ability.REPLICATION)));
  }

  /** The node's last answer, unless this leader cannot tell how old it is. */
  public static Optional<Attempt> answer(
      Situation situation, SiteEvidence destination, Target workload) {
    return destination
        .of(workload)
        .attempt(Action.LAST_IN_STEP)
        .filter(attempt -> !situation.predatesOutage(attempt.ended()));
  }

  /**
   * The loss window if the old owner stopped now, or when it was found fenced. Empty if unknown.
   */
  public static Optional<Duration> window(Situation situation, Course course) {
    SiteEvidence destination = situation.at(course.to());
    Duration longest = Duration.ZERO;
    for (Target workload : measured(situation, destination)) {
      Attempt answer = answer(situation, destination, workload).orElse(null);
      if (answer == null || answer.value() == null) {
        return Optional.empty();
      }
      Duration age = situation.age(answer.ended()).plusMillis(Long.parseLong(answer.value()));
      longest = Collections.max(List.of(longest, age));
    }
    Duration stopped =
        course
            .source(situation)
            .map(source -> stoppedFor(situation, course, source))
            .orElse(Duration.ZERO);
    return Optional.of(atLeastZero(longest.minus(stopped)));
  }

  /** Why a failover may not start without consent, if that is so. */
  public static Optional<Finding> refusal(Situation situation, Course course) {
    if (!appliesBeforehand(situation, course)) {
      return Optional.empty();
    }
    Duration limit = limitBeforehand(situation, course);
    Optional<Duration> window = window(situation, course);
    return window.filter(length -> length.compareTo(limit) <= 0).isPresent()
        ? Optional.empty()
        : Optional.of(exceeded(situation, course, window));
  }

  /**
   * The refusal that a failover would meet, as far as the status can tell without asking the node:
   * the standby has been on record as out of step for longer than the limit.
   */
  public static Optional<Finding> foreseen(Situation situation, Course course) {
    SiteEvidence destination = situation.at(course.to());
    Optional<Duration> window =
        destination.site().workloads(Ability.READINESS).stream()
            .flatMap(workload -> Stream.ofNullable(destination.of(workload).latest()))
            .filter(sample -> !Standing.isGood(sample.readiness(), situation.plan()))
            .map(sample -> situation.age(sample.recorded()))
            .max(Comparator.naturalOrder())
            .filter(outOfStep -> appliesBeforehand(situation, course))
            .map(
                outOfStep ->
                    outOfStep.minus(
                        stoppedFor(situation, course, course.source(situation).orElseThrow())));
    return window
        .filter(length -> length.compareTo(limitBeforehand(situation, course)) > 0)
        .map(length -> exceeded(situation, course, window));
  }

  /** The owner of a backed failover may write on for the part of the wait that is still to come. */
  private static Duration limitBeforehand(Situation situation, Course course) {
    return situation
        .plan()
        .failover()
        .maxLoss()
        .plus(
            Backing.of(situation, course)
                .map(
                    backing ->
                        Collections.min(List.of(backing.length(), backing.silence(situation))))
                .orElse(Duration.ZERO));
  }

  public static Finding exceeded(Situation situation, Course course, Optional<Duration> window) {
    SiteName source = course.source(situation).orElseThrow().name();
    String limit = Seconds.of(situation.plan().failover().maxLoss());
    return new Finding(
        Finding.Code.UNKNOWN_LOSS,
        course.to(),
        // No figure, because a finding is stored and would change with every decision.
        window.isPresent()
            ? "%s may have kept writing for more than max_loss_seconds (%s) after %s was last in step with it"
                .formatted(source, limit, course.to())
            : "it is not known when %s was last in step with %s, so the loss may exceed max_loss_seconds (%s)"
                .formatted(course.to(), source, limit),
        "to lose those writes: " + Next.acceptUnknownLoss(situation.name(), course.to()));
  }

  /** States the window, for a dry run or a reply. */
  public static String describe(Situation situation, Course course) {
    SiteName source = course.source(situation).orElseThrow().name();
    return window(situation, course)
        .map(
            window ->
                "%s's writes of the last %s, since %s was last seen in step"
                    .formatted(source, Seconds.of(roundedUp(window)), course.to()))
        .orElse(
            "%s's writes of an unknown time, because %s has not been seen in step"
                .formatted(source, course.to()));
  }

  /** To a whole second, since the measurement is no finer. */
  public static Duration roundedUp(Duration window) {
    return Duration.ofSeconds(window.plusNanos(999_999_999).toSeconds());
  }

  /** How long a site has read as fenced without a break, or has been past its self-fence. */
  public static Duration stoppedFor(Situation situation, Course course, SiteEvidence source) {
    // The revoke makes these readings too old to be proof, but they still show since when.
    Optional<Duration> fenced =
        source.site().levels().stream()
            .filter(level -> !source.workloadIsActive() || source.verdict().isFenced())
            .filter(
                level ->
                    level.targets().stream()
                        .allMatch(target -> source.proves(target) || source.isInQuestion(target)))
            .map(
                level ->
                    level.targets().stream()
                        .map(
                            target ->
                                situation.age(requireNonNull(source.of(target).evidence()).since()))
                        .min(Comparator.naturalOrder())
                        .orElseThrow())
            .max(Comparator.naturalOrder());
    if (fenced.isPresent()) {
      return fenced.get();
    }
    Operation operation = situation.state().operation();
    return operation == null || operation.stage() != Operation.Stage.FENCE
        ? Duration.ZERO
        : Backing.of(situation, course)
            .filter(backing -> backing.site().equals(source.name()))
            .map(
                backing ->
                    atLeastZero(backing.waited(situation, operation).minus(backing.length())))
            .orElse(Duration.ZERO);
  }

  private static Duration atLeastZero(Duration length) {
    return length.isNegative() ? Duration.ZERO : length;
  }
}
