package io.fenceline.core.whatif;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.FailoverSteps;
import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.core.failover.LossLimit;
import io.fenceline.core.failover.OtherStandbys;
import io.fenceline.core.failover.OwnerChange;
import io.fenceline.core.failover.RecoveryAssessment;
import io.fenceline.core.failover.SelfFenceTimeout;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SharedPowerFindings;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.DryRun.Kind;
import io.fenceline.model.command.DryRun.Step;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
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
  private final PlanContext context;
  private final OwnerChange change;
  private final Set<SiteName> attested;
  private final SiteEvidence destination;
  private final Tick fresh;
  private final List<Step> steps = new ArrayList<>();
  private final List<SiteName> debts = new ArrayList<>();

  private Forecast(PlanContext context, OwnerChange change, Set<SiteName> attested, Tick fresh) {
    this.context = context;
    this.change = change;
    this.destination = context.at(change.to());
    this.attested = new TreeSet<>(attested);
    context.allSites().stream()
        .filter(SiteEvidence::isDecommissioned)
        .forEach(site -> this.attested.add(site.name()));
    this.fresh = fresh;
  }

  public static DryRun of(PlanContext context, Command.Failover failover, Tick fresh) {
    return of(context, failover, fresh, List.of());
  }

  /** The same, where someone has agreed to some of the refusals. */
  public static DryRun of(
      PlanContext context, Command.Failover failover, Tick fresh, List<Finding> waived) {
    List<Finding> refusals = new ArrayList<>(Eligibility.refusalsByState(context, failover));
    refusals.addAll(Eligibility.refusalsByReadings(context, failover, fresh));
    refusals.removeAll(waived);
    Set<SiteName> attested = new TreeSet<>(failover.attested());
    Operation current = context.state().operation();
    boolean revoked = false;
    if (current != null && Eligibility.amends(context.state(), failover)) {
      attested.addAll(current.consent().attestations().keySet());
      revoked = current.stage() != Operation.Stage.RAISE;
    }
    Forecast forecast =
        new Forecast(context, OwnerChange.of(context.state(), failover), attested, fresh);
    return forecast.run(
        revoked ? null : context.state().generation().next(),
        forecast.dataAtRisk(),
        refusals,
        List.of());
  }

  public static DryRun of(
      PlanContext context, RecoveryAssessment assessment, Generation generation) {
    SiteName owner = assessment.owner().orElse(null);
    if (owner == null) {
      return new DryRun(
          "a recovery of " + context.name() + " would be refused",
          false,
          assessment.readings(),
          List.of(),
          "",
          assessment.refusals(),
          List.of(),
          List.of());
    }
    Forecast forecast = new Forecast(context, OwnerChange.recovery(owner), Set.of(), context.now());
    forecast.steps.addAll(assessment.readings());
    return forecast.run(
        generation,
        assessment.dataAtRisk(owner),
        assessment.refusals(),
        assessment.warnings(owner));
  }

  /** The generation is that of the revoke: null for a failover that is already past it. */
  private DryRun run(
      @Nullable Generation generation,
      String dataAtRisk,
      List<Finding> refusals,
      List<Finding> warnings) {
    if (generation != null) {
      if (change.steps().requires(Precondition.DESTINATION_READY)) {
        raiseShields();
      }
      add(
          Kind.REVOKE,
          Objects.requireNonNullElse(change.from(), change.to()),
          null,
          "revoke the plan at generation " + generation + "; every lease answer becomes inactive");
    }
    change.sitesToFence(context).forEach(this::fence);
    catchUp();
    add(Kind.GRANT, change.to(), null, "grant the plan to " + change.to());
    promote();
    List<Finding> blockers = new ArrayList<>(Eligibility.blockers(context, change, attested));
    blockers.addAll(Eligibility.failingShields(context, destination));
    blockers.removeAll(refusals);
    String outcome =
        !refusals.isEmpty() ? "be refused" : !blockers.isEmpty() ? "be held up" : "go through";
    return new DryRun(
        "a %s of %s to %s would %s"
            .formatted(
                change.steps().has(FailoverSteps.Step.REVOKE_ALL_SITES) ? "recovery" : "failover",
                context.name(),
                change.to(),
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
                    change.to(),
                    shield,
                    "raise the shield " + change.to() + "/" + shield.name()));
  }

  private void fence(SiteEvidence site) {
    if (site.isDecommissioned()) {
      add(Kind.CHECK, site.name(), null, "pass " + site.name() + ", which is decommissioned");
      debts.add(site.name());
      return;
    }
    if (change.onlyVerifies(site.name())) {
      add(Kind.CHECK, site.name(), null, "confirm that " + site.name() + " is still fenced");
      return;
    }
    boolean stopsItself =
        change.expectsFinalPosition(context)
            && LastWriter.of(context).equals(Optional.of(site.name()));
    Optional<Level> proof = stopsItself ? site.site().workloadLevel() : change.likelyProof(site);
    int first = proof.map(Level::number).orElse(0);
    for (Level level : change.levels(site.site())) {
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
                              SharedPowerFindings.sharedWithSuffix(site, target),
                              when)));
    }
    site.site().optionalFences(true).stream()
        .filter(target -> !change.sparesPower(site.site()) || target.layer() == Layer.WORKLOAD)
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
    Optional<SelfFenceTimeout> backing =
        SelfFenceTimeout.of(context, change)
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
    boolean shielded = change.steps().requires(Precondition.DESTINATION_READY);
    for (List<Target> layer : change.unfenceOrder(context.plan())) {
      if (!shielded && layer.get(0).layer() != Layer.POWER) {
        raiseShields();
        shielded = true;
      }
      layer.forEach(
          target ->
              add(
                  Kind.UNFENCE,
                  change.to(),
                  target,
                  "unfence %s/%s (%s)%s"
                      .formatted(
                          change.to(),
                          target.name(),
                          target.driver(),
                          change.steps().has(FailoverSteps.Step.REVOKE_ALL_SITES)
                                  && destination.of(target).reads(FenceState.NOT_FENCED)
                              ? ", which restarts nothing: it is not fenced"
                              : "")));
    }
    if (!shielded) {
      raiseShields();
    }
    for (SiteEvidence other : context.othersThan(change.to())) {
      if (!other.mayBeActive() || change.handsOver(other.name())) {
        other
            .site()
            .workloads(Ability.STANDBY)
            .forEach(
                workload ->
                    add(
                        Kind.FOLLOW,
                        other.name(),
                        workload,
                        "point " + other.name() + "/" + workload.name() + " at " + change.to()));
      }
    }
  }

  private void catchUp() {
    SiteName to = change.to();
    List<Target> standbys = destination.site().workloads(Ability.REPLICATION);
    if (change.expectsFinalPosition(context)) {
      add(
          Kind.CATCH_UP,
          to,
          null,
          "wait for "
              + to
              + " to reach "
              + change.source(context).orElseThrow().name()
              + "'s last position");
    } else if (change.steps().has(FailoverSteps.Step.REVOKE_ALL_SITES)
        && !standbys.isEmpty()
        && !destination.workloadIsActive()) {
      add(
          Kind.CATCH_UP,
          to,
          null,
          "wait for " + to + " to reach the last position of every site that can be read");
    } else if (change.source(context).isPresent()) {
      standbys.stream()
          .flatMap(standby -> OtherStandbys.ahead(context, to, standby, fresh).stream().limit(1))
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
    SiteName to = change.to();
    SiteName source = change.source(context).map(SiteEvidence::name).orElse(null);
    if (source == null && !change.steps().requires(Precondition.DESTINATION_READY)) {
      return "none: " + to + " was the last owner";
    }
    boolean planned = change.steps().has(FailoverSteps.Step.STOP_OLD_OWNER);
    boolean catchesUp = change.expectsFinalPosition(context);
    if (planned && catchesUp) {
      return "none: " + to + " is promoted only once it has everything that " + source + " wrote";
    }
    if (planned
        && destination.site().workloads(Ability.REPLICATION).isEmpty()
        && StandbyReadiness.lagBytes(destination).isPresent()) {
      return "none, if " + to + " reports its lag truly: it is promoted once that is 0";
    }
    String unless =
        catchesUp
            ? "none if " + source + "'s workload is fenced and gives its last position; otherwise "
            : "";
    if (!change.steps().requires(Precondition.DESTINATION_READY)) {
      return unless + "whatever " + source + " has accepted since it was granted the plan";
    }
    Optional<Long> lag = StandbyReadiness.lagBytes(destination);
    if (!LossLimit.applies(context, change)) {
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
        + LossLimit.describe(context, change)
        + lag.map(
                bytes ->
                    ", and its lag then (%d bytes when last recorded; a lag of up to %d bytes is not recorded)"
                        .formatted(bytes, context.plan().failover().maxLagBytes()))
            .orElse("");
  }

  private void add(Kind kind, SiteName site, @Nullable Target target, String text) {
    steps.add(new Step(kind, site, target == null ? null : target.name(), text));
  }
}
