package io.fenceline.core.replication;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.kernel.RoutineCheck;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The attention items and warnings about replication. Nothing is decided by them. */
public final class ReplicationFindings {
  /** How long standbys get to follow a new owner, or a new setting, before they are missed. */
  private static final Duration SETTLING_TIME = Duration.ofSeconds(15);

  private final PlanContext context;
  private final ReplicationState replication;
  private final SiteEvidence owner;

  private ReplicationFindings(PlanContext context, SiteEvidence owner) {
    this.context = context;
    this.replication = context.state().replication();
    this.owner = owner;
  }

  /** Whether the owner's commits are waiting for a standby, and what gets past that. */
  public static Optional<Finding> blockedCommits(PlanContext context) {
    return ofActivePlan(context).flatMap(ReplicationFindings::blocked);
  }

  /** The attention items other than {@link #blockedCommits}. */
  public static List<Finding> attention(PlanContext context) {
    List<Finding> findings = new ArrayList<>();
    ofActivePlan(context)
        .ifPresent(
            active -> {
              active.tooFewInSync().ifPresent(findings::add);
              findings.addAll(active.ownersProblems());
              context.allSites().forEach(site -> findings.addAll(active.failedUpkeep(site)));
            });
    TimedMark relaxed = context.state().replication().relaxed();
    if (relaxed != null) {
      findings.add(relaxed(context, relaxed));
    }
    return findings;
  }

  /**
   * Warns if a strict plan would be left with too few standbys to confirm a commit.
   *
   * @param owner the owner by then
   * @param away a site that the operation takes out of service, if there is one
   */
  public static Optional<Finding> commitsWillWait(
      PlanContext context, SiteName owner, @Nullable SiteName away) {
    if (!RequiredStandbys.isManaged(context) || !RequiredStandbys.isStrict(context)) {
      return Optional.empty();
    }
    List<SiteEvidence> others = context.othersThan(owner);
    List<SiteName> missing =
        others.stream()
            .filter(site -> site.name().equals(away) || isDown(site))
            .map(SiteEvidence::name)
            .toList();
    long possible = others.stream().filter(site -> !site.isDecommissioned()).count();
    long needed = Math.max(1, Math.min(possible, context.plan().replication().standbys()));
    return others.size() - missing.size() >= needed
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Code.COMMITS_WAIT,
                owner,
                "replication.mode is strict, so commits at %s will wait until %s is back as a standby"
                    .formatted(
                        owner,
                        missing.stream().map(SiteName::value).collect(Collectors.joining(" or "))),
                Remedy.relax(context.name()).withAdvice("to let it write alone meanwhile: ")));
  }

  private static Optional<ReplicationFindings> ofActivePlan(PlanContext context) {
    return context
        .owner()
        .filter(owner -> context.state().phase() == Phase.ACTIVE)
        .map(owner -> new ReplicationFindings(context, owner));
  }

  /** A silent node is not enough, because its database may still be confirming commits. */
  private static boolean isDown(SiteEvidence site) {
    return site.isDecommissioned()
        || site.owesFence()
        || site.readsOff()
        || site.site().workloads(Ability.SYNCHRONOUS_COMMIT).stream()
            .map(site::of)
            .anyMatch(known -> known.reading().isStoppedStandby() || known.readsEmpty());
  }

  /** A reading is trusted only if the owner's database, or its probe, has answered since. */
  private static boolean isUnready(SiteEvidence site) {
    return site.site().workloads(Ability.SYNCHRONOUS_COMMIT).stream()
        .flatMap(workload -> Stream.ofNullable(site.of(workload).trusted()))
        .anyMatch(sample -> !sample.readiness().ready());
  }

  private Optional<Finding> blocked() {
    Set<SiteName> required = Objects.requireNonNullElse(replication.required(), Set.of());
    List<SiteName> down =
        context.nonOwners().stream()
            .filter(
                site ->
                    required.contains(site.name())
                        && (isDown(site) || (owner.nodeIsSilent() && isUnready(site))))
            .map(SiteEvidence::name)
            .toList();
    if (owner.nodeIsSilent()) {
      boolean wasBlocked = reports().anyMatch(CommitReport::blocked);
      return (down.isEmpty() && !wasBlocked) || owner.readsOff()
          ? Optional.empty()
          : Optional.of(
              blocked(
                  down,
                  "if it is still running; its node is silent, and cannot release them",
                  Remedy.serve(owner.site().node()),
                  RequiredStandbys.isManaged(context) ? relaxOnTheHost() : changeTheSetting()));
    }
    boolean strict = RequiredStandbys.isManaged(context) && RequiredStandbys.isStrict(context);
    if (!context.ownerIsServing()
        || !(reports().anyMatch(CommitReport::blocked) || (strict && !down.isEmpty()))) {
      return Optional.empty();
    }
    List<SiteName> awaited =
        required.stream()
            .filter(
                site ->
                    down.contains(site)
                        || reports().anyMatch(report -> !report.keepingUp().contains(site)))
            .toList();
    Remedy bringBack =
        wasJustPromoted()
                && awaited.stream()
                    .noneMatch(site -> context.at(site).owesFence() || context.at(site).readsOff())
            ? Remedy.manual("wait a few seconds, while the standbys connect to the new primary")
            : Remedy.standby(
                    context.name(),
                    awaited.isEmpty()
                        ? Destinations.insteadOf(context, owner.name())
                        : awaited.get(0))
                .withAdvice("bring the standby back: ");
    if (strict) {
      return Optional.of(
          blocked(
              awaited,
              "because replication.mode is strict",
              bringBack,
              Remedy.relax(context.name()).withAdvice("to write without it for a time: ")));
    }
    return Optional.of(
        RequiredStandbys.isManaged(context)
            ? blocked(
                awaited,
                "and its node has not released them yet",
                relaxOnTheHost().withAdvice("if that lasts, on the host of " + owner.name() + ": "))
            : blocked(
                awaited, "because of the database's own setting", bringBack, changeTheSetting()));
  }

  private Finding blocked(List<SiteName> awaited, String why, Remedy... remedies) {
    return new Finding(
        Code.COMMITS_BLOCKED,
        owner.name(),
        "commits at %s are waiting for %s, %s"
            .formatted(
                owner.name(),
                awaited.isEmpty() ? "a synchronous standby" : ReplicationStatus.names(awaited),
                why),
        remedies);
  }

  private Remedy relaxOnTheHost() {
    return Remedy.relaxLocally(context.name()).withAdvice("on the host of " + owner.name() + ": ");
  }

  private Remedy changeTheSetting() {
    return Remedy.manual("turn synchronous replication off in the database at " + owner.name());
  }

  private Stream<CommitReport> reports() {
    return replication.reports().values().stream().filter(CommitReport::running);
  }

  private Optional<Finding> tooFewInSync() {
    Set<SiteName> inSync = replication.inSync();
    int wanted = context.plan().replication().standbys();
    if (!RequiredStandbys.isManaged(context) || inSync.size() >= wanted || isSettling()) {
      return Optional.empty();
    }
    List<SiteName> outside =
        context.nonOwners().stream()
            .filter(site -> !site.isDecommissioned() && !inSync.contains(site.name()))
            .map(SiteEvidence::name)
            .toList();
    Remedy remedy =
        outside.isEmpty()
            ? Remedy.manual("add a site to the plan")
            : Remedy.standby(context.name(), outside.size() == 1 ? outside.get(0) : null)
                .withAdvice("a standby joins by itself once it has caught up; to repair one: ");
    return Optional.of(
        inSync.isEmpty()
            ? new Finding(
                Code.NONE_IN_SYNC,
                null,
                "no standby is in sync, so a failover could lose writes and would need consent",
                remedy)
            : new Finding(
                Code.TOO_FEW_IN_SYNC,
                null,
                "replication.standbys is %d, but the only sites in sync are: %s"
                    .formatted(wanted, ReplicationStatus.names(inSync)),
                remedy));
  }

  /** Whether the owner has only just been promoted, or a standby is about to join. */
  private boolean isSettling() {
    boolean joining =
        replication.reports().isEmpty()
            || reports().anyMatch(report -> !replication.inSync().containsAll(report.keepingUp()));
    return wasJustPromoted() || (joining && isRecent(replication.version()));
  }

  private boolean wasJustPromoted() {
    return owner.site().workloads().stream()
        .anyMatch(workload -> isRecent(owner.of(workload).ended(Action.UNFENCE)));
  }

  private boolean isRecent(Tick tick) {
    return !tick.equals(Tick.ZERO) && context.age(tick).compareTo(SETTLING_TIME) < 0;
  }

  /** An owner that is down cannot be read either, and has a finding of its own. */
  private List<Finding> ownersProblems() {
    if (!context.ownerIsServing() || owner.isDownForRestart()) {
      return List.of();
    }
    List<Finding> findings = new ArrayList<>();
    replication
        .reports()
        .forEach(
            (workload, report) -> {
              if (report.problem() != null) {
                findings.add(
                    failing(
                        owner,
                        "the synchronous replication of %s/%s cannot be %s: %s"
                            .formatted(
                                owner.name(),
                                workload,
                                report.running() ? "set" : "read",
                                report.problem())));
              }
            });
    return findings;
  }

  /** Where the upkeep no longer runs, its last failure is out of date. */
  private List<Finding> failedUpkeep(SiteEvidence site) {
    if (site.nodeIsSilent()) {
      return List.of();
    }
    return site.site().workloads(Ability.REPLICATION_UPKEEP).stream()
        .filter(workload -> RoutineCheck.upkeep(context.state(), site.site(), workload).isPresent())
        .flatMap(
            workload ->
                site.of(workload).attempt(Action.MAINTAIN_REPLICATION).stream()
                    .filter(
                        last -> !last.is(Outcome.Kind.DONE) && !last.is(Outcome.Kind.IN_PROGRESS))
                    .map(
                        last ->
                            failing(
                                site,
                                "the upkeep of replication at %s/%s is failing: %s"
                                    .formatted(
                                        site.name(), workload.name(), last.outcome().detail()))))
        .toList();
  }

  private static Finding failing(SiteEvidence site, String message) {
    return new Finding(
        Code.REPLICATION_FAILING,
        site.name(),
        message,
        Remedy.manual("fix that; Fenceline tries again by itself"));
  }

  /** The time is in whole minutes, so that the text does not change with every poll. */
  private static Finding relaxed(PlanContext context, TimedMark mark) {
    Duration left = Objects.requireNonNull(mark.length()).minus(context.age(mark.start()));
    return new Finding(
        Code.RELAXED,
        null,
        "%s has allowed the owner to write without its standbys (%d min left): %s"
            .formatted(
                mark.origin().who(),
                Math.max(1, left.plusSeconds(59).toMinutes()),
                mark.origin().why()),
        Remedy.endRelax(context.name()).withAdvice("to end that now: "));
  }
}
