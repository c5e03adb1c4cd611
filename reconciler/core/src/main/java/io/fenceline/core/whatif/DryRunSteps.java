package io.fenceline.core.whatif;

import io.fenceline.core.failover.SelfFenceTimeout;
import io.fenceline.core.standby.StandbyAssessment;
import io.fenceline.core.whatif.WhatIf.Round;
import io.fenceline.core.whatif.WhatIf.Trace;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.DryRun.Kind;
import io.fenceline.model.command.DryRun.Step;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteHold;
import io.fenceline.model.state.Tick;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Words what happened in a {@link WhatIf} run as the steps of a dry run, in the order in which it
 * happened. Every call that is not a plain read becomes a step.
 */
final class DryRunSteps {
  private final PlanContext start;
  private final Tick fresh;
  private final Set<Step> steps = new LinkedHashSet<>();

  private DryRunSteps(PlanContext start, Tick fresh) {
    this.start = start;
    this.fresh = fresh;
  }

  /** A call that is repeated is listed once. A refused command has no steps. */
  static List<Step> of(Trace trace, Tick fresh) {
    DryRunSteps list = new DryRunSteps(trace.rounds().get(0).before(), fresh);
    if (trace.wasAccepted()) {
      trace.rounds().forEach(list::add);
    }
    return List.copyOf(list.steps);
  }

  private void add(Round round) {
    PlanContext after = new PlanContext(round.decision().state(), round.before().facts());
    addRouteSteps(round.before().state(), after.state());
    for (HistoryEntry entry : round.decision().history()) {
      SiteName site = Objects.requireNonNullElse(entry.site(), after.state().upstream());
      switch (entry.event()) {
        case REVOKED ->
            add(
                Kind.REVOKE,
                site,
                "revoke the plan at generation %s; every lease answer becomes inactive"
                    .formatted(entry.generation()));
        case GRANTED -> {
          after.othersThan(site).forEach(other -> addPassedSite(round.before(), other));
          add(Kind.GRANT, site, "grant the plan to " + site);
        }
        case COMPLETED -> {
          if (round.before().at(site).state().isReturningToStandby()) {
            add(Kind.CHECK, site, "read " + site + "'s readiness");
          }
        }
        default -> {}
      }
    }
    for (DeviceCall call : round.calls()) {
      if (!call.action().onlyReads() || call.action() == Action.CATCH_UP) {
        call.targetIn(after.state()).ifPresent(target -> steps.add(describe(after, call, target)));
      }
    }
  }

  /** The routes' own nodes make these calls, when they see the change of state. */
  private void addRouteSteps(PlanState before, PlanState after) {
    boolean activated = after.phase() == Phase.ACTIVE && before.phase() != Phase.ACTIVE;
    SiteName owner = after.upstream();
    for (ClientRoute route : after.isEnforced() ? after.plan().routes() : List.<ClientRoute>of()) {
      String label = "the route %s (%s)".formatted(route.name(), route.driver());
      boolean wasHeld = route.canHold() && isHolding(before);
      boolean isHeld = route.canHold() && isHolding(after);
      if (isHeld && !wasHeld) {
        steps.add(
            new Step(
                Kind.HOLD_ROUTE,
                owner,
                route.name(),
                "hold clients at %s, for at most %s"
                    .formatted(label, SecondsText.format(route.holdLimit()))));
      }
      if (activated) {
        steps.add(
            new Step(Kind.POINT_ROUTE, owner, route.name(), "point " + label + " at " + owner));
      }
      if (wasHeld && !isHeld) {
        steps.add(
            new Step(Kind.RELEASE_ROUTE, owner, route.name(), "release the clients at " + label));
      }
    }
  }

  private static boolean isHolding(PlanState state) {
    RouteHold hold = state.routing().hold();
    return hold != null && !hold.ended();
  }

  /** Says why the grant could pass a site that may have been active, if no fence call does. */
  private void addPassedSite(PlanContext beforeGrant, SiteEvidence site) {
    SiteName name = site.name();
    Operation operation = beforeGrant.state().operation();
    if (operation == null || !(site.mayBeActive() || start.at(name).mayBeActive())) {
      return;
    }
    if (site.isDecommissioned()) {
      add(Kind.CHECK, name, "go ahead without fencing " + name + ", which is decommissioned");
    } else if (site.verdict().isFenced()) {
      if (steps.stream().noneMatch(step -> step.kind() == Kind.FENCE && step.site().equals(name))) {
        add(Kind.CHECK, name, "confirm that " + name + " is still fenced");
      }
    } else if (!operation.consent().attestations().containsKey(name)) {
      Optional.ofNullable(beforeGrant.facts().arming())
          .flatMap(arming -> SelfFenceTimeout.of(beforeGrant, arming))
          .ifPresent(
              timeout ->
                  add(
                      Kind.WAIT,
                      name,
                      "wait "
                          + timeout.describe()
                          + ". The cost of relying on the self-fence: while the witness is down, a broken link between the sites stops the owner"));
    }
  }

  private void add(Kind kind, SiteName site, String text) {
    steps.add(new Step(kind, site, null, text));
  }

  private Step describe(PlanContext context, DeviceCall call, Target target) {
    SiteEvidence site = context.at(call.site());
    String label = AssumedDevices.label(site.site(), target);
    boolean returning = site.state().isReturningToStandby();
    BiFunction<Kind, String, Step> step =
        (kind, text) -> new Step(kind, call.site(), target.name(), text);
    // There is no default, so that a new action does not compile until it has a wording.
    return switch (call.action()) {
      case FENCE ->
          step.apply(
              target.isShield() ? Kind.RAISE_SHIELD : Kind.FENCE, fence(site, target, label));
      case UNFENCE -> step.apply(Kind.UNFENCE, unfence(context, site, target, label));
      case SEAL_EMPTY ->
          step.apply(
              Kind.FENCE, "seal the empty " + label + ", so that it can only become a standby");
      case CATCH_UP -> new Step(Kind.CATCH_UP, call.site(), null, catchUp(context, call));
      case STANDBY ->
          returning
              ? rejoin(site, target, label, call.discardDiverged())
              : step.apply(Kind.FOLLOW, "point " + label + " at " + context.state().upstream());
      case RESTART ->
          step.apply(
              DryRun.Kind.RESTART,
              context.state().isOwner(site.name())
                  ? "restart %s; automatic failover waits for it, for at most %s"
                      .formatted(label, SecondsText.format(call.timeout()))
                  : "restart %s, and wait until it is a ready standby".formatted(label));
      case START_STANDBY -> step.apply(Kind.START, "start " + label + " as a standby");
      case RESTORE_POLICY ->
          step.apply(Kind.RESTORE_POLICY, "put back the restore policy of " + label);
      case PREPARE_SWITCHOVER ->
          step.apply(
              Kind.PREPARE_SWITCHOVER,
              "prepare " + label + " for a quick stop, while it goes on serving");
      case FINISH_ARCHIVING ->
          step.apply(Kind.FINISH_ARCHIVING, "archive any log that " + label + " left unarchived");
      case CHECK,
          CHECK_SWITCHOVER,
          READINESS,
          POSITION,
          PROGRESS,
          ROUTE,
          CHECK_RESTART,
          LAST_IN_STEP,
          WATCH_COMMITS,
          READ_COMMITS,
          APPLY_REQUIRED,
          MAINTAIN_REPLICATION,
          WATCH_DRILL,
          MEASURE_LAG,
          MAKE_COPY,
          PROMOTE_COPY,
          CHECK_COPY,
          REMOVE_COPY,
          WATCH_ROUTE,
          READ_ROUTE,
          POINT_ROUTE,
          WITHDRAW_ROUTE,
          HOLD_ROUTE,
          RELEASE_ROUTE,
          ARM,
          RENEW,
          DISARM,
          INSTALL_GATE,
          PERMIT_STANDBY,
          PERMIT_PRIMARY,
          REMOVE_GATE ->
          throw new IllegalArgumentException("a dry run does not list " + call.action());
    };
  }

  private String fence(SiteEvidence site, Target target, String label) {
    if (target.isShield()) {
      return "raise the shield " + label;
    } else if (site.state().isReturningToStandby()) {
      return (target.layer() == Layer.STORAGE ? "confirm the storage fence: " : "make a standby: ")
          + label;
    } else if (!target.required()) {
      return "fence " + label + " (optional: it does not count as proof)";
    }
    boolean unreadable =
        target.runOn() != Place.SITE
            && start.state().site(site.name()).target(target.name()).evidence() != null
            && start.at(site.name()).of(target).reads(FenceState.UNKNOWN);
    return "fence %s (%s, level %d%s)%s"
        .formatted(
            label,
            target.driver(),
            target.level(),
            SharedPowerFindings.sharedWithSuffix(site, target),
            unreadable ? ", which is not expected to answer" : "");
  }

  private String unfence(PlanContext context, SiteEvidence site, Target target, String label) {
    if (target.isShield()) {
      return "lower the shield " + label;
    } else if (context.state().isOwner(site.name())) {
      boolean running =
          start.state().phase() == Phase.FROZEN
              && start.at(site.name()).of(target).reads(FenceState.NOT_FENCED);
      return "unfence %s (%s)%s"
          .formatted(
              label, target.driver(), running ? ", which restarts nothing: it is not fenced" : "");
    } else if (target.layer() != Layer.POWER) {
      return "release the network fence: " + label;
    }
    List<SharedDeviceUsage> others = site.shared(target).others().usages();
    return (others.isEmpty()
            ? ""
            : "protect "
                + SharedPowerFindings.planNames(others)
                + " against the host's return too, ")
        + "record that the site owes a fence, and power on: "
        + label;
  }

  private static String catchUp(PlanContext context, DeviceCall call) {
    boolean fromStandby =
        LastWriter.of(context).filter(writer -> !writer.equals(call.source())).isPresent();
    return fromStandby
        ? "wait for %s to catch up from %s, which holds more".formatted(call.site(), call.source())
        : "wait for %s to reach %s's last position".formatted(call.site(), call.source());
  }

  /** The step's kind names the route, even if the command lacks the consent to take it. */
  private Step rejoin(SiteEvidence site, Target workload, String label, boolean mayDiscard) {
    StandbyRoute route = StandbyAssessment.route(site, workload, fresh);
    Kind kind =
        switch (route.kind()) {
          case REJOIN -> Kind.REJOIN;
          case REWIND -> Kind.REWIND;
          case REBUILD -> Kind.REBUILD;
          case BUILD -> Kind.BUILD;
          case UNKNOWN, BLOCKED -> Kind.FOLLOW;
        };
    String verb = kind.name().toLowerCase(Locale.ROOT);
    String text;
    if (route.kind() == StandbyRoute.Kind.BLOCKED) {
      text = "stop, because " + label + " cannot be made a standby";
    } else if (kind == Kind.FOLLOW) {
      text =
          mayDiscard
              ? "rejoin, rewind or rebuild " + label
              : "rejoin " + label + ", or stop if it has diverged";
    } else if (!StandbyAssessment.discardsHistory(route) || mayDiscard) {
      text = verb + " " + label;
    } else {
      text =
          "stop, because %s has diverged and a %s needs --discard-diverged".formatted(label, verb);
    }
    return new Step(kind, site.name(), workload.name(), text + ": " + route.detail());
  }
}
