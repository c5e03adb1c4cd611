package io.fenceline.kernel;

import io.fenceline.driver.Reading;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A decision while it is being made. Rules change the state through it, write history entries, and
 * ask for device calls, which are called wants. Nothing takes effect until the leader commits the
 * finished decision.
 *
 * <p>Code that only asks questions takes a {@link PlanContext}, so that it cannot change anything.
 */
public final class Draft extends PlanContext {
  /**
   * How long a failover waits for a probe. A dead host drops packets, so its probe fails only by
   * timing out, and that is too long to wait during an outage.
   */
  private static final Duration PROBE_WAIT = Duration.ofMillis(300);

  private static final String SELF = "fenceline";

  private final List<HistoryEntry> history = new ArrayList<>();
  private final List<Want> wants = new ArrayList<>();
  private final List<DeviceCall> closed = new ArrayList<>();
  private final Map<SiteName, Proof> proofs = new TreeMap<>();
  private @Nullable Reply reply;

  /** The readings that ended a debt, as they were at that moment. */
  public record Proof(Map<TargetName, Reading> readings) {}

  public Draft(PlanState state, Facts facts) {
    super(state, facts);
  }

  public void update(UnaryOperator<PlanState> change) {
    setState(change.apply(state()));
  }

  public void updateSite(SiteName site, UnaryOperator<SiteState> change) {
    updatePart(state().site(site), change, (state, changed) -> state.withSite(site, changed));
  }

  public void updateTarget(SiteName site, TargetName target, UnaryOperator<TargetState> change) {
    updateSite(site, state -> state.withTarget(target, change.apply(state.target(target))));
  }

  public void updateAutomation(UnaryOperator<AutomationState> change) {
    updatePart(state().automation(), change, PlanState::withAutomation);
  }

  public void updateSync(UnaryOperator<GitSyncState> change) {
    updatePart(state().sync(), change, PlanState::withSync);
  }

  public void setOperation(@Nullable Operation operation) {
    setState(state().withOperation(operation));
  }

  /**
   * Asks for a device call. A rule must ask again in every decision for as long as it needs the
   * call.
   */
  public void want(Want want) {
    wants.add(want);
  }

  public void want(SiteEvidence site, Target target, Action action) {
    want(Want.of(site.site(), target, action));
  }

  /**
   * Asks for a check of each target that has not been read since the tick. Returns true once every
   * one has been read or is out of reach.
   */
  public boolean awaitReadings(SiteEvidence site, List<Target> targets, Tick since) {
    return await(site.missingReadings(targets, since));
  }

  /** Wants the calls whose results are still missing; true once there are none. */
  public boolean await(List<Want> missing) {
    wants.addAll(missing);
    return missing.isEmpty();
  }

  /**
   * Asks for a check of the site's probe. Returns true once it has been read since the tick, or
   * {@link #PROBE_WAIT} has passed.
   */
  public boolean awaitProbe(SiteEvidence site, Tick since) {
    return awaitProbe(site, site.probeUnlessStandby().stream().toList(), since);
  }

  /** The same for any probes. */
  public boolean awaitProbe(SiteEvidence site, List<Target> probes, Tick since) {
    return awaitReadings(site, probes, since) || timedOut(since, PROBE_WAIT);
  }

  public int wantCount() {
    return wants.size();
  }

  /** Returns the wants so far, and starts a new list. */
  public List<Want> takeWants() {
    List<Want> taken = List.copyOf(wants);
    wants.clear();
    return taken;
  }

  /** Removes a call from the store, provided that its record has not changed meanwhile. */
  public void close(OpenCall call) {
    removeOpenCall(call);
    closed.add(call.call());
  }

  public List<DeviceCall> closed() {
    return List.copyOf(closed);
  }

  void recordProof(SiteName site, Proof proof) {
    proofs.put(site, proof);
  }

  /**
   * What ended a site's debt in this decision. The state may no longer show it: a reading can
   * expire, and a held change can drop the site, in the same decision.
   */
  public Optional<Proof> proofAt(SiteName site) {
    return Optional.ofNullable(proofs.get(site));
  }

  public void answer(Reply answer) {
    reply = answer;
  }

  public @Nullable Reply reply() {
    return reply;
  }

  /** Writes a history entry that belongs to no operation. */
  public void note(HistoryEntry.Event event, @Nullable SiteName site, String message) {
    note(null, event, site, message);
  }

  public void note(
      @Nullable Origin origin, HistoryEntry.Event event, @Nullable SiteName site, String message) {
    note(origin, event, site, message, List.of());
  }

  /** Writes a history entry about an obstacle or a failure, with what gets past it. */
  public void note(Origin origin, HistoryEntry.Event event, Finding finding) {
    addEntry(origin, event, finding.site(), finding.text(), List.of(), finding);
  }

  public void note(
      @Nullable Origin origin,
      HistoryEntry.Event event,
      @Nullable SiteName site,
      String message,
      List<String> evidence) {
    addEntry(origin, event, site, message, evidence, null);
  }

  private void addEntry(
      @Nullable Origin origin,
      HistoryEntry.Event event,
      @Nullable SiteName site,
      String message,
      List<String> evidence,
      @Nullable Finding finding) {
    Facts.Desired desired = facts().desired();
    history.add(
        new HistoryEntry(
            now(),
            facts().wallClock(),
            event,
            message,
            site,
            origin == null ? SELF : origin.who(),
            origin == null ? "" : origin.why(),
            origin == null ? null : origin.id(),
            origin == null ? "" : origin.tag(),
            desired == null ? state().sync().commit() : desired.commit(),
            state().generation(),
            evidence,
            null,
            finding,
            null));
  }

  /** Marks the last history entry as a turning point of a failover, for the audit report. */
  public void markMilestone(Milestone.Kind kind, @Nullable DataAtRisk risk) {
    NodeName leader = facts().leader();
    Facts.NodeFacts process = leader == null ? null : facts().nodes().get(leader);
    String incarnation = process == null ? "" : process.incarnation();
    Milestone milestone = new Milestone(kind, leader, incarnation, facts().monotonic(), risk);
    int last = history.size() - 1;
    history.set(last, history.get(last).withMilestone(milestone));
  }

  /** Adds a drill's result to the last history entry, for the audit report. */
  public void attach(DrillResult result) {
    int last = history.size() - 1;
    history.set(last, history.get(last).withDrill(result));
  }

  /** The origin of an operation that Fenceline starts by itself. */
  public Origin ownOrigin(String kind, String why) {
    return new Origin(new OperationId(kind + "-" + name() + "-" + now()), SELF, why);
  }

  /**
   * The origin of the site's task or restart, or else of the plan's operation. History entries
   * about the site are filed under it.
   */
  public @Nullable Origin originAt(SiteName site) {
    SiteTask task = state().site(site).task();
    Operation operation = state().operation();
    RestartProgress restart = state().restart();
    if (task == null && restart != null && state().isRestarting(site)) {
      return restart.origin();
    }
    return task != null ? task.origin() : operation != null ? operation.origin() : null;
  }

  /** When the site's task began, or else the present step of its restart or of the operation. */
  public Tick taskOrStageBeganAt(SiteName site) {
    SiteTask task = state().site(site).task();
    Operation operation = state().operation();
    RestartProgress restart = state().restart();
    if (task == null && restart != null && state().isRestarting(site)) {
      return restart.stepBegan();
    }
    return task != null ? task.began() : operation != null ? operation.stageBegan() : Tick.ZERO;
  }

  /** Ends the site's task, if it has one, with a history entry. */
  public void endTask(SiteName site, HistoryEntry.Event ending, String message) {
    endTask(site, ending, message, null);
  }

  public void endTask(SiteName site, HistoryEntry.Event ending, Finding cause) {
    endTask(site, ending, cause.text(), cause);
  }

  private void endTask(
      SiteName site, HistoryEntry.Event ending, String message, @Nullable Finding finding) {
    SiteEvidence evidence = at(site);
    SiteTask task = evidence.state().task();
    if (task != null) {
      updateSite(site, state -> state.withTask(null));
      addEntry(
          task.origin(),
          ending,
          site,
          message,
          evidence.describe(evidence.site().targets()),
          finding);
    }
  }

  /**
   * Ends the task of a site that is leaving the plan. It normally counts as failed. But a fence or
   * check may have produced the very proof that let the site be dropped, and then it has succeeded.
   */
  public void endTaskOfDroppedSite(SiteName site, String cause) {
    SiteEvidence evidence = at(site);
    SiteTask task = evidence.state().task();
    boolean proven =
        task != null
            && (task.command().equals(Command.FenceSite.allLevels(site))
                || task.command().equals(Command.CheckSite.allLevels(site)))
            && evidence.verdict().isFenced()
            && evidence.verdict().durable();
    if (proven) {
      endTask(site, HistoryEntry.Event.COMPLETED, site + " is fenced durably; " + cause);
    } else {
      endTask(site, HistoryEntry.Event.FAILED, cause);
    }
  }

  public List<HistoryEntry> history() {
    return List.copyOf(history);
  }

  /**
   * Most updates change nothing. The state then stays the same object, which is quick to compare.
   */
  private <T> void updatePart(
      T part, UnaryOperator<T> change, BiFunction<PlanState, T, PlanState> with) {
    T changed = change.apply(part);
    if (!Objects.equals(changed, part)) {
      setState(with.apply(state(), changed));
    }
  }

  /** Whether the state equals an earlier one. */
  public boolean isUnchangedFrom(PlanState earlier) {
    return Objects.equals(state(), earlier);
  }
}
