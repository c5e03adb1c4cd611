package io.fenceline.core.kernel;

import io.fenceline.driver.Reading;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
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
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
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

/** A decision in the making: the state so far, its history, and the calls that the rules want. */
public final class Draft extends PlanContext {
  /** A dead host drops packets, and an outage cannot wait for a probe of it to time out. */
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

  public void want(Want want) {
    wants.add(want);
  }

  public void want(SiteEvidence site, Target target, Action action) {
    want(Want.of(site.site(), target, action));
  }

  /** Wants a check of each target that has not been read since a tick; true once none is left. */
  public boolean awaitReadings(SiteEvidence site, List<Target> targets, Tick since) {
    List<Target> unread =
        targets.stream().filter(target -> !site.isReadOrUnreachableSince(target, since)).toList();
    unread.forEach(target -> want(site, target, Action.CHECK));
    return unread.isEmpty();
  }

  /**
   * Wants a site's probe read since a timer; true once it has been, or has had the time that an
   * answer takes.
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

  /** Hands over the wants so far, and starts a new list. */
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

  /** Records something that nobody asked for. */
  public void note(HistoryEntry.Event event, @Nullable SiteName site, String message) {
    note(null, event, site, message);
  }

  public void note(
      @Nullable Origin origin, HistoryEntry.Event event, @Nullable SiteName site, String message) {
    note(origin, event, site, message, List.of());
  }

  public void note(
      @Nullable Origin origin,
      HistoryEntry.Event event,
      @Nullable SiteName site,
      String message,
      List<String> evidence) {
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
            null));
  }

  /** Makes a milestone of the entry that was noted last. */
  public void markMilestone(Milestone.Kind kind, @Nullable DataAtRisk risk) {
    NodeName leader = facts().leader();
    Facts.NodeFacts process = leader == null ? null : facts().nodes().get(leader);
    String incarnation = process == null ? "" : process.incarnation();
    Milestone milestone = new Milestone(kind, leader, incarnation, facts().monotonic(), risk);
    int last = history.size() - 1;
    history.set(last, history.get(last).withMilestone(milestone));
  }

  /** The origin of an operation that Fenceline starts by itself. */
  public Origin ownOrigin(String kind, String why) {
    return new Origin(new OperationId(kind + "-" + name() + "-" + now()), SELF, why);
  }

  /** The errand or operation that explains what happens at a site now. */
  public @Nullable Origin originAt(SiteName site) {
    SiteTask task = state().site(site).errand();
    Operation operation = state().operation();
    return task != null ? task.origin() : operation != null ? operation.origin() : null;
  }

  /** When that errand, or that operation's present stage, began. */
  public Tick stepBeganAt(SiteName site) {
    SiteTask task = state().site(site).errand();
    Operation operation = state().operation();
    return task != null ? task.began() : operation != null ? operation.stageBegan() : Tick.ZERO;
  }

  /** Ends a site's errand, if it has one. */
  public void endTask(SiteName site, HistoryEntry.Event ending, String message) {
    SiteEvidence evidence = at(site);
    SiteTask task = evidence.state().errand();
    if (task != null) {
      updateSite(site, state -> state.withErrand(null));
      note(task.origin(), ending, site, message, evidence.describe(evidence.site().targets()));
    }
  }

  /**
   * Ends the errand of a site that is no longer looked after. A fence or check whose own proof let
   * a held change through has not failed.
   */
  public void endTaskOfDroppedSite(SiteName site, String cause) {
    SiteEvidence evidence = at(site);
    SiteTask task = evidence.state().errand();
    boolean proven =
        task != null
            && (task.command().equals(new Command.FenceSite(site, null))
                || task.command().equals(new Command.CheckSite(site, null)))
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

  /** Whether the state is still an earlier one. */
  public boolean isUnchangedFrom(PlanState earlier) {
    return Objects.equals(state(), earlier);
  }
}
