package io.fenceline.core.requests;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Request;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Sharing;
import io.fenceline.core.judge.StandbyCourse;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Decommission;
import io.fenceline.core.state.Errand;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Window;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands about one site. */
final class SiteCommands {
  private SiteCommands() {}

  static Reply fence(Draft draft, Request request, Command.FenceSite fence) {
    SiteEvidence site = draft.at(fence.site());
    Optional<Finding> refusal =
        ownership(draft, site, "fenced by hand")
            .or(() -> missingLevel(draft, site, fence.level()))
            .or(() -> Sharing.held(site, site.site().levels(fence.level())))
            .or(
                () ->
                    Optional.of(Troubles.observing(draft.name()))
                        .filter(observing -> draft.plan().observesOnly()));
    if (refusal.isPresent()) {
      return Reply.refused(refusal.get());
    }
    // Stopping a site is the one thing that never waits for another errand.
    draft.endErrand(
        site.name(), Event.FAILED, "overtaken by a fence from " + request.origin().who());
    return begin(draft, request, site, "fencing " + site.name());
  }

  static Reply check(Draft draft, Request request, Command.CheckSite check) {
    SiteEvidence site = draft.at(check.site());
    return missingLevel(draft, site, check.level())
        .or(() -> busy(draft, site))
        .map(Reply::refused)
        .orElseGet(() -> begin(draft, request, site, "checking " + site.name()));
  }

  static Optional<Reply> standby(Draft draft, Request request, Command.ReturnToStandby standby) {
    SiteEvidence site = draft.at(standby.site());
    if (standby.dryRun()) {
      Preflight preflight = new Preflight(draft, request.origin().id());
      boolean ready = draft.state().isOwner(site.name()) || preflight.hasRoutes(site);
      return ready
          ? Optional.of(Reply.of(StandbyCourse.forecast(draft, site, standby, preflight.since())))
          : Optional.empty();
    }
    List<Finding> refusals =
        Stream.concat(StandbyCourse.refusals(draft, standby).stream(), busy(draft, site).stream())
            .toList();
    if (!refusals.isEmpty()) {
      return Optional.of(Reply.refused(refusals));
    }
    return Optional.of(
        begin(
            draft,
            request,
            site,
            "returning "
                + site.name()
                + " to standby"
                + (standby.discardDiverged() ? ", discarding any diverged history" : "")));
  }

  static Reply prepare(Draft draft, Origin origin, Command.Prepare prepare) {
    SiteEvidence site = draft.at(prepare.site());
    SiteName name = site.name();
    if (prepare.length().isZero()) {
      draft.updateSite(
          name,
          state ->
              state.preparing() == null
                  ? state
                  : state.withPreparing(new Window(origin, draft.now(), Duration.ZERO)));
      return PlanCommands.completed(draft, origin, name, name + "'s mark is lifted");
    }
    Optional<Finding> refusal = ownership(draft, site, "prepared").or(() -> busy(draft, site));
    if (refusal.isPresent()) {
      return Reply.refused(refusal.get());
    }
    if (site.owesFence() && !site.verdict().isFenced()) {
      return Reply.refused(
          new Finding(
              Code.OWES_FENCE,
              name,
              name
                  + " owes a fence and reads "
                  + site.verdict().state()
                  + "; a debtor can be marked only while it reads FENCED",
              Next.fence(draft.name(), name)));
    }
    draft.updateSite(
        name, state -> state.withPreparing(new Window(origin, draft.now(), prepare.length())));
    new Ledger(draft).doubt(name);
    new Ledger(draft).markDrift(name, false);
    return PlanCommands.completed(
        draft,
        origin,
        name,
        name + " is marked as being prepared for " + Seconds.of(prepare.length()));
  }

  /** Empty until the site's workload and probe have had the chance to answer. */
  static Optional<Reply> decommission(Draft draft, Origin origin, Command.Decommission command) {
    SiteEvidence site = draft.at(command.site());
    SiteName name = site.name();
    Optional<Finding> refusal =
        decommissionRefusal(draft, site, command).or(() -> busy(draft, site));
    if (refusal.isPresent()) {
      return Optional.of(Reply.refused(refusal.get()));
    }
    if (!site.mayBeActive()) {
      return Optional.of(
          PlanCommands.completed(
              draft,
              origin,
              name,
              name
                  + " is durably fenced and owes nothing, so it can be dropped from Git as it is"));
    }
    Preflight preflight = new Preflight(draft, origin.id());
    if (!preflight.hasAsked(site)) {
      return Optional.empty();
    }
    if (site.workloadSeenActiveSince(preflight.since())
        || site.probeSaysPrimarySince(preflight.since()).isPresent()) {
      return Optional.of(Reply.refused(Troubles.seenActive(draft.name(), name)));
    }
    Decommission earlier = site.state().decommission();
    Set<String> released = new TreeSet<>(command.releasedNetworks());
    released.addAll(earlier == null ? List.of() : earlier.releasedNetworks());
    Decommission decommission =
        earlier == null
            ? new Decommission(
                origin.who(),
                origin.why(),
                draft.facts().wallClock(),
                preflight.since(),
                List.copyOf(released))
            : new Decommission(
                earlier.who(),
                earlier.reason(),
                earlier.at(),
                earlier.made(),
                List.copyOf(released));
    draft.updateSite(name, state -> state.withDecommission(decommission).withPreparing(null));
    String networks =
        command.releasedNetworks().isEmpty()
            ? ""
            : "; shields no longer refuse " + String.join(", ", command.releasedNetworks());
    draft.note(
        origin,
        Event.DECOMMISSIONED,
        name,
        origin.who() + " declares that " + name + " will never return" + networks,
        site.describe(site.site().provers()));
    return Optional.of(
        PlanCommands.completed(
            draft,
            origin,
            name,
            name
                + " is decommissioned, and can be dropped from Git. Its fences are still tried"
                + networks));
  }

  private static Optional<Finding> decommissionRefusal(
      Draft draft, SiteEvidence site, Command.Decommission command) {
    PlanState state = draft.state();
    Operation operation = state.operation();
    SiteName name = site.name();
    if (state.phase() == Phase.PENDING) {
      return Optional.of(
          new Finding(
              Code.WRONG_STATE,
              name,
              draft.name() + " is not adopted yet, so " + name + " owes it nothing",
              "commit the plan without " + name));
    }
    if (state.isOwner(name)) {
      return Optional.of(
          new Finding(
              Code.IS_OWNER,
              name,
              name + " owns the plan, and the owner is never decommissioned",
              "move the plan away first: fenceline failover "
                  + draft.name()
                  + " --to SITE --attest "
                  + name
                  + " --reason TEXT"));
    }
    if (operation != null && (operation.leadsTo(name) || Course.of(operation).handsOver(name))) {
      return Optional.of(Troubles.busy(draft.name(), operation));
    }
    SiteName heir = operation != null ? operation.to() : state.ownership().owner();
    if (site.mayBeActive() && heir != null && draft.plan().site(heir).shields().isEmpty()) {
      return Optional.of(Troubles.noShield(heir));
    }
    List<String> releasable = new ArrayList<>(site.site().networks());
    Optional.ofNullable(site.state().decommission())
        .ifPresent(earlier -> releasable.addAll(earlier.releasedNetworks()));
    return command.releasedNetworks().stream()
        .filter(network -> !releasable.contains(network))
        .findFirst()
        .map(
            network ->
                new Finding(
                    Code.WRONG_STATE,
                    name,
                    "%s is not one of %s's networks, which are %s"
                        .formatted(network, name, site.site().networks()),
                    Next.decommission(draft.name(), name) + " --release-network CIDR"));
  }

  private static Optional<Finding> ownership(Draft draft, SiteEvidence site, String verb) {
    PlanState state = draft.state();
    Operation operation = state.operation();
    if (state.phase() == Phase.FROZEN) {
      return Optional.of(Troubles.frozen(draft.name()));
    }
    if (state.isOwner(site.name())
        || (state.phase() == Phase.PENDING && site.name().equals(draft.plan().initialOwner()))) {
      return Optional.of(
          new Finding(
              Code.IS_OWNER,
              site.name(),
              site.name() + " owns the plan, and the owner is never " + verb,
              "move the plan away first: fenceline failover " + draft.name() + " --to SITE"));
    }
    return operation != null && operation.leadsTo(site.name())
        ? Optional.of(Troubles.busy(draft.name(), operation))
        : Optional.empty();
  }

  private static Optional<Finding> missingLevel(
      Draft draft, SiteEvidence site, @Nullable Integer level) {
    return site.site().levels(level).isEmpty()
        ? Optional.of(
            new Finding(
                Code.NO_SUCH_LEVEL,
                site.name(),
                site.name()
                    + " has no level "
                    + level
                    + "; it has "
                    + site.site().levels().stream().map(Level::number).toList(),
                Next.status(draft.name())))
        : Optional.empty();
  }

  private static Optional<Finding> busy(Draft draft, SiteEvidence site) {
    return Optional.ofNullable(site.state().errand())
        .map(
            errand ->
                new Finding(
                    Code.BUSY,
                    site.name(),
                    "operation "
                        + errand.origin().id()
                        + " of "
                        + errand.origin().who()
                        + " is under way at "
                        + site.name(),
                    "wait for it: fenceline history " + draft.name()));
  }

  private static Reply begin(Draft draft, Request request, SiteEvidence site, String message) {
    draft.updateSite(site.name(), state -> state.withErrand(Errand.begin(request, draft.now())));
    draft.note(request.origin(), Event.STARTED, site.name(), message);
    return Reply.accepted(request.origin().id(), message);
  }
}
