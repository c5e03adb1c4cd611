package io.fenceline.core.judge;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.DryRun.Kind;
import io.fenceline.core.command.DryRun.Step;
import io.fenceline.core.command.Finding;
import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The dry run of a change of owner: the same refusals as the real one, and the steps of its course.
 */
public final class Forecast {
  private final Situation situation;
  private final Course course;
  private final Set<SiteName> attested;
  private final SiteEvidence destination;
  private final Tick fresh;
  private final List<Step> steps = new ArrayList<>();
  private final List<SiteName> debts = new ArrayList<>();

  private Forecast(Situation situation, Course course, Set<SiteName> attested, Tick fresh) {
    this.situation = situation;
    this.course = course;
    this.destination = situation.at(course.to());
    this.attested = new TreeSet<>(attested);
    situation.allSites().stream()
        .filter(SiteEvidence::isDecommissioned)
        .forEach(site -> this.attested.add(site.name()));
    this.fresh = fresh;
  }

  public static DryRun of(Situation situation, Command.Failover failover, Tick fresh) {
    return of(situation, failover, fresh, List.of());
  }

  /** The same, where someone has agreed to some of the refusals. */
  public static DryRun of(
      Situation situation, Command.Failover failover, Tick fresh, List<Finding> waived) {
    List<Finding> refusals = new ArrayList<>(Eligibility.byState(situation, failover));
    refusals.addAll(Eligibility.byEvidence(situation, failover, fresh));
    refusals.removeAll(waived);
    Set<SiteName> attested = new TreeSet<>(failover.attested());
    Operation current = situation.state().operation();
    boolean revoked = false;
    if (current != null && Eligibility.amends(situation.state(), failover)) {
      attested.addAll(current.consent().attestations().keySet());
      revoked = current.stage() != Operation.Stage.RAISE;
    }
    Forecast forecast =
        new Forecast(situation, Course.of(situation.state(), failover), attested, fresh);
    return forecast.run(
        revoked ? null : situation.state().generation().next(),
        forecast.dataAtRisk(),
        refusals,
        List.of());
  }

  public static DryRun of(Situation situation, Recovery recovery, Generation generation) {
    SiteName owner = recovery.owner().orElse(null);
    if (owner == null) {
      return new DryRun(
          "a recovery of " + situation.name() + " would be refused",
          false,
          recovery.readings(),
          List.of(),
          "",
          recovery.refusals(),
          List.of(),
          List.of());
    }
    Forecast forecast =
        new Forecast(
            situation, new Course(Operation.Kind.RECOVERY, owner, null), Set.of(), situation.now());
    forecast.steps.addAll(recovery.readings());
    return forecast.run(
        generation, recovery.dataAtRisk(owner), recovery.refusals(), recovery.warnings(owner));
  }

  /** The generation is that of the revoke: null for a failover that is already past it. */
  private DryRun run(
      @Nullable Generation generation,
      String dataAtRisk,
      List<Finding> refusals,
      List<Finding> warnings) {
    if (generation != null) {
      if (course.kind().promotesStandby()) {
        raiseShields();
      }
      add(
          Kind.REVOKE,
          Objects.requireNonNullElse(course.from(), course.to()),
          null,
          "revoke the plan at generation " + generation + "; every lease answer becomes inactive");
    }
    course.toFence(situation).forEach(this::fence);
    catchUp();
    add(Kind.GRANT, course.to(), null, "grant the plan to " + course.to());
    promote();
    List<Finding> blockers = new ArrayList<>(Eligibility.blockers(situation, course, attested));
    blockers.addAll(Eligibility.doubtfulShields(situation, destination));
    blockers.removeAll(refusals);
    String outcome =
        !refusals.isEmpty() ? "be refused" : !blockers.isEmpty() ? "be held up" : "go through";
    return new DryRun(
        "a %s of %s to %s would %s"
            .formatted(
                course.recovers() ? "recovery" : "failover",
                situation.name(),
                course.to(),
                outcome),
        refusals.isEmpty(),
        steps,
        debts,
        dataAtRisk,
        refusals,
        blockers,
        warnings);
  }

  private void raiseShields() {
    destination
        .site()
        .shields()
        .forEach(
            shield ->
                add(
                    Kind.RAISE_SHIELD,
                    course.to(),
                    shield,
                    "raise the shield " + course.to() + "/" + shield.name()));
  }

  private void fence(SiteEvidence site) {
    if (site.isDecommissioned()) {
      add(Kind.CHECK, site.name(), null, "pass " + site.name() + ", which is decommissioned");
      debts.add(site.name());
      return;
    }
    if (course.leavesAlone(site.name())) {
      add(Kind.CHECK, site.name(), null, "confirm that " + site.name() + " is still fenced");
      return;
    }
    boolean stopsItself =
        course.expectsFinalPosition(situation)
            && LastWriter.of(situation).equals(Optional.of(site.name()));
    Optional<Level> proof = stopsItself ? site.site().workloadLevel() : course.likelyProof(site);
    int first = proof.map(Level::number).orElse(0);
    for (Level level : course.levels(site.site())) {
      String when =
          level.number() < first
              ? ", which is not expected to answer"
              : first > 0 && level.number() > first ? ", only if no lower level is proof" : "";
      level
          .targets()
          .forEach(
              target ->
                  add(
                      Kind.FENCE,
                      site.name(),
                      target,
                      "fence %s/%s (%s, level %d%s)%s"
                          .formatted(
                              site.name(),
                              target.name(),
                              target.driver(),
                              level.number(),
                              Sharing.alongWith(site, target),
                              when)));
    }
    site.site().optionalFences(true).stream()
        .filter(target -> !course.sparesPower(site.site()) || target.layer() == Layer.WORKLOAD)
        .forEach(
            target ->
                add(
                    Kind.FENCE,
                    site.name(),
                    target,
                    "fence "
                        + site.name()
                        + "/"
                        + target.name()
                        + " (optional: it proves nothing)"));
    boolean knownTransient = site.verdict().isFenced() && !site.verdict().durable();
    Optional<Backing> backing =
        Backing.of(situation, course)
            .filter(found -> found.site().equals(site.name()) && !attested.contains(site.name()));
    backing.ifPresent(
        found ->
            add(
                Kind.WAIT,
                site.name(),
                null,
                (proof.isEmpty() ? "wait " : "only if no level is proof, wait ")
                    + found.describe()
                    + ". The cost of this backing: while the witness is down, a broken link between the sites stops the owner"));
    if (knownTransient
        || (proof.isEmpty() && (attested.contains(site.name()) || backing.isPresent()))) {
      debts.add(site.name());
    }
  }

  private void promote() {
    boolean shielded = course.kind().promotesStandby();
    for (List<Target> layer : course.unfenceOrder(situation.plan())) {
      if (!shielded && layer.get(0).layer() != Layer.POWER) {
        raiseShields();
        shielded = true;
      }
      layer.forEach(
          target ->
              add(
                  Kind.UNFENCE,
                  course.to(),
                  target,
                  "unfence %s/%s (%s)%s"
                      .formatted(
                          course.to(),
                          target.name(),
                          target.driver(),
                          course.recovers() && destination.of(target).reads(FenceState.NOT_FENCED)
                              ? ", which restarts nothing: it is not fenced"
                              : "")));
    }
    if (!shielded) {
      raiseShields();
    }
    for (SiteEvidence other : situation.othersThan(course.to())) {
      if (!other.mayBeActive() || course.handsOver(other.name())) {
        other
            .site()
            .workloads(Ability.STANDBY)
            .forEach(
                workload ->
                    add(
                        Kind.FOLLOW,
                        other.name(),
                        workload,
                        "point " + other.name() + "/" + workload.name() + " at " + course.to()));
      }
    }
  }

  private void catchUp() {
    SiteName to = course.to();
    List<Target> standbys = destination.site().workloads(Ability.REPLICATION);
    if (course.expectsFinalPosition(situation)) {
      add(
          Kind.CATCH_UP,
          to,
          null,
          "wait for "
              + to
              + " to reach "
              + course.source(situation).orElseThrow().name()
              + "'s last position");
    } else if (course.recovers() && !standbys.isEmpty() && !destination.workloadIsActive()) {
      add(
          Kind.CATCH_UP,
          to,
          null,
          "wait for " + to + " to reach the last position of every site that can be read");
    } else if (course.source(situation).isPresent()) {
      standbys.stream()
          .flatMap(standby -> OtherStandbys.ahead(situation, to, standby, fresh).stream().limit(1))
          .forEach(
              other ->
                  add(
                      Kind.CATCH_UP,
                      to,
                      null,
                      "wait for "
                          + to
                          + " to catch up from "
                          + other.site().name()
                          + ", which holds more"));
    }
  }

  private String dataAtRisk() {
    SiteName to = course.to();
    SiteName source = course.source(situation).map(SiteEvidence::name).orElse(null);
    if (source == null && !course.kind().promotesStandby()) {
      return "none: " + to + " was the last owner";
    }
    boolean planned = course.kind() == Operation.Kind.PLANNED;
    boolean catchesUp = course.expectsFinalPosition(situation);
    if (planned && catchesUp) {
      return "none: " + to + " is promoted only once it has everything that " + source + " wrote";
    }
    if (planned
        && destination.site().workloads(Ability.REPLICATION).isEmpty()
        && Standing.lagBytes(destination).isPresent()) {
      return "none, if " + to + " reports its lag truly: it is promoted once that is 0";
    }
    String unless =
        catchesUp
            ? "none if " + source + "'s workload is fenced and gives its last position; otherwise "
            : "";
    if (!course.kind().promotesStandby()) {
      return unless + "whatever " + source + " has accepted since it was granted the plan";
    }
    Optional<Long> lag = Standing.lagBytes(destination);
    if (!LossLimit.applies(situation, course)) {
      return unless
          + lag.map(
                  bytes ->
                      bytes
                          + " bytes when last recorded, and whatever has not reached "
                          + to
                          + " since")
              .orElse("unknown: " + to + " has not reported its lag");
    }
    return unless
        + LossLimit.describe(situation, course)
        + lag.map(
                bytes ->
                    ", and its lag then (%d bytes when last recorded; a lag of up to %d bytes is not recorded)"
                        .formatted(bytes, situation.plan().failover().maxLagBytes()))
            .orElse("");
  }

  private void add(Kind kind, SiteName site, @Nullable Target target, String text) {
    steps.add(new Step(kind, site, target == null ? null : target.name(), text));
  }
}
