package io.fenceline.core.decider;

import io.fenceline.core.failover.OwnerChange;
import io.fenceline.core.standby.StandbyAssessment;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.RoleProbes;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TimedMark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Handles the commands about one site: {@code fence}, {@code check}, {@code standby}, {@code
 * prepare} and {@code decommission}. The first three start a {@link SiteTask}, which rules then
 * carry out.
 */
final class SiteCommands {
  private SiteCommands() {}

  static Reply fence(Draft draft, Request request, Command.FenceSite fence) {
    SiteEvidence site = draft.at(fence.site());
    Optional<Finding> refusal =
        ownerRefusal(draft, site, "fenced by hand")
            .or(() -> missingLevelRefusal(draft, site, fence.level()))
            .or(() -> SharedPowerFindings.heldByOtherPlans(site, site.site().levels(fence.level())))
            .or(
                () ->
                    Optional.of(Findings.observing(draft.name()))
                        .filter(observing -> draft.plan().observesOnly()));
    if (refusal.isPresent()) {
      return Reply.refused(refusal.get());
    }
    // A fence is urgent, so it replaces the site's running task. Other commands are refused.
    draft.endTask(
        site.name(), Event.FAILED, "superseded by a fence from " + request.origin().who());
    return beginTask(draft, request, site, "fencing " + site.name());
  }

  static Reply check(Draft draft, Request request, Command.CheckSite check) {
    SiteEvidence site = draft.at(check.site());
    return missingLevelRefusal(draft, site, check.level())
        .or(() -> busyRefusal(draft, site))
        .map(Reply::refused)
        .orElseGet(() -> beginTask(draft, request, site, "checking " + site.name()));
  }

  static Optional<Reply> standby(Draft draft, Request request, Command.ReturnToStandby standby) {
    SiteEvidence site = draft.at(standby.site());
    if (standby.dryRun()) {
      Preflight preflight = Preflight.begin(draft, request.origin().id());
      boolean ready = draft.state().isOwner(site.name()) || preflight.awaitRoutes(draft, site);
      return ready
          ? Optional.of(Reply.of(StandbyAssessment.assess(draft, site, standby, preflight.since())))
          : Optional.empty();
    }
    List<Finding> refusals = StandbyAssessment.refusals(draft, standby);

    if (!refusals.isEmpty()) {
      return Optional.of(Reply.refused(refusals));
    }
    return Optional.of(
        beginTask(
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
                  : state.withPreparing(new TimedMark(origin, draft.now(), Duration.ZERO)));
      return PlanCommands.completed(
          draft, origin, name, name + " is no longer marked as being prepared");
    }
    Optional<Finding> refusal =
        ownerRefusal(draft, site, "prepared").or(() -> busyRefusal(draft, site));
    if (refusal.isPresent()) {
      return Reply.refused(refusal.get());
    }
    if (site.owesFence() && !site.verdict().isFenced()) {
      return Reply.refused(CommandRefusals.debtorNotFenced(draft.name(), site));
    }
    draft.updateSite(
        name, state -> state.withPreparing(new TimedMark(origin, draft.now(), prepare.length())));
    new Ledger(draft).markMayBeActive(name);
    new Ledger(draft).markDrift(name, false);
    return PlanCommands.completed(
        draft,
        origin,
        name,
        name + " is marked as being prepared for " + SecondsText.format(prepare.length()));
  }

  /** Empty until the site's workload and probe have had the chance to answer. */
  static Optional<Reply> decommission(Draft draft, Origin origin, Command.Decommission command) {
    SiteEvidence site = draft.at(command.site());
    SiteName name = site.name();
    Optional<Finding> refusal =
        decommissionRefusal(draft, site, command).or(() -> busyRefusal(draft, site));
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
                  + " is already durably fenced, so it can simply be removed from the plan in Git"));
    }
    Preflight preflight = Preflight.begin(draft, origin.id());
    if (!preflight.awaitSignsOfLife(draft, site)) {
      return Optional.empty();
    }
    if (site.workloadSeenActiveSince(preflight.since())
        || (!site.isDecommissioned()
            && RoleProbes.primaryAnswerSince(site, preflight.since()).isPresent())) {
      return Optional.of(Reply.refused(Findings.seenActive(draft.name(), name)));
    }
    DecommissionRecord earlier = site.state().decommission();
    Set<String> released = new TreeSet<>(command.releasedNetworks());
    released.addAll(earlier == null ? List.of() : earlier.releasedNetworks());
    DecommissionRecord decommission =
        earlier == null
            ? new DecommissionRecord(
                origin.who(),
                origin.why(),
                draft.facts().wallClock(),
                preflight.since(),
                List.copyOf(released))
            : new DecommissionRecord(
                earlier.who(),
                earlier.reason(),
                earlier.at(),
                earlier.made(),
                List.copyOf(released));
    draft.updateSite(name, state -> state.withDecommission(decommission).withPreparing(null));
    String networks =
        command.releasedNetworks().isEmpty()
            ? ""
            : "; shields no longer block " + String.join(", ", command.releasedNetworks());
    draft.note(
        origin,
        Event.DECOMMISSIONED,
        name,
        origin.who() + " declares that " + name + " will never return" + networks,
        site.describe(site.site().requiredFences()));
    return Optional.of(
        PlanCommands.completed(
            draft,
            origin,
            name,
            name
                + " is decommissioned, and can be removed from the plan in Git. Fenceline still tries to fence it"
                + networks));
  }

  private static Optional<Finding> decommissionRefusal(
      Draft draft, SiteEvidence site, Command.Decommission command) {
    PlanState state = draft.state();
    Operation operation = state.operation();
    SiteName name = site.name();
    if (state.phase() == Phase.PENDING) {
      return Optional.of(CommandRefusals.decommissionBeforeAdoption(draft.name(), name));
    }
    if (state.isOwner(name)) {
      return Optional.of(CommandRefusals.decommissionOfOwner(draft, name));
    }
    if (operation != null
        && (operation.leadsTo(name) || OwnerChange.of(operation).handsOver(name))) {
      return Optional.of(Findings.busy(draft.name(), operation));
    }
    SiteName nextOwner = operation != null ? operation.to() : state.ownership().owner();
    if (site.mayBeActive()
        && nextOwner != null
        && draft.plan().site(nextOwner).shields().isEmpty()) {
      return Optional.of(Findings.noShield(nextOwner));
    }
    List<String> releasable = new ArrayList<>(site.site().networks());
    Optional.ofNullable(site.state().decommission())
        .ifPresent(earlier -> releasable.addAll(earlier.releasedNetworks()));
    return command.releasedNetworks().stream()
        .filter(network -> !releasable.contains(network))
        .findFirst()
        .map(network -> CommandRefusals.noSuchNetwork(draft.name(), site, network));
  }

  private static Optional<Finding> ownerRefusal(Draft draft, SiteEvidence site, String verb) {
    PlanState state = draft.state();
    Operation operation = state.operation();
    if (state.phase() == Phase.FROZEN) {
      return Optional.of(Findings.frozen(draft.name()));
    }
    if (state.isOwner(site.name())
        || (state.phase() == Phase.PENDING && site.name().equals(draft.plan().initialOwner()))) {
      return Optional.of(CommandRefusals.isOwner(draft, site.name(), verb));
    }
    return operation != null && operation.leadsTo(site.name())
        ? Optional.of(Findings.busy(draft.name(), operation))
        : Optional.empty();
  }

  private static Optional<Finding> missingLevelRefusal(
      Draft draft, SiteEvidence site, @Nullable Integer level) {
    return site.site().levels(level).isEmpty()
        ? Optional.of(CommandRefusals.noSuchLevel(draft.name(), site, level))
        : Optional.empty();
  }

  private static Optional<Finding> busyRefusal(Draft draft, SiteEvidence site) {
    return Optional.ofNullable(site.state().task())
        .map(task -> Findings.siteBusy(draft.name(), site.name(), task.origin()));
  }

  private static Reply beginTask(Draft draft, Request request, SiteEvidence site, String message) {
    draft.updateSite(site.name(), state -> state.withTask(SiteTask.begin(request, draft.now())));
    draft.note(request.origin(), Event.STARTED, site.name(), message);
    return Reply.accepted(request.origin().id(), message);
  }
}
