package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.promises.DrillPromises;
import io.fenceline.sim.promises.EvacuationPromises;
import io.fenceline.sim.promises.PlanPromises;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.store.StoreFault;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.SimDevices;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimRepository;
import io.fenceline.sim.world.SimWorld;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Watches the store and the devices from outside the nodes. It passes each event to the promise
 * checks, and keeps the trace, the history and the coverage counts.
 */
public final class SimMonitor implements Store.Watcher {
  /** Counted, with the action after it, when a shared BMC is switched. */
  public static final String SHARED_BMC_PREFIX = "a shared ";

  private static final Duration HEARTBEAT_OVERDUE = Duration.ofMillis(1500);
  private static final int READ_BACK_EVERY_NTH_VALUE = 97;
  private static final int MAX_STEPS_PER_SECOND = 20_000;
  private static final Map<String, Class<?>> RECORD_TYPES_BY_PREFIX =
      Map.of(
          StoreKeys.PLAN_STATES,
          PlanStateRecord.class,
          StoreKeys.DEFINITIONS,
          Plan.class,
          StoreKeys.CALLS,
          CallRecord.class,
          StoreKeys.ARMED,
          ArmingRecord.class,
          StoreKeys.REQUESTS,
          QueuedRequest.class,
          StoreKeys.REPLIES,
          Reply.class,
          StoreKeys.EVACUATIONS,
          Evacuation.class,
          StoreKeys.MANIFESTS,
          EvacuationManifest.class,
          StoreKeys.EVACUATION_RESULTS,
          PlanResult.class,
          StoreKeys.HEARTBEATS,
          Heartbeat.class);

  private final Timeline timeline;
  private final SimRepository repository;
  private final Map<PlanName, PlanPromises> promises = new LinkedHashMap<>();
  private final List<PlanPromises> allPlans = new ArrayList<>();
  private final Map<PlanName, List<HistoryEntry>> histories = new HashMap<>();
  private final List<Devices.Task> calls = new ArrayList<>();
  private final EvacuationPromises evacuations = new EvacuationPromises();
  private final Coverage coverage = new Coverage();
  private final DrillPromises drills = new DrillPromises(coverage);
  private final Map<String, HashedPlan> definitionsByHash = new HashMap<>();
  private final Map<String, String> corruptedValues = new HashMap<>();
  private final Map<String, Duration> lastHeartbeats = new HashMap<>();
  private @Nullable Consumer<String> trace;
  private long writes;
  private long values;
  private long steps;
  private Duration stepsCounted = Duration.ZERO;
  private Duration lastDecision = Duration.ZERO;

  SimMonitor(Timeline timeline, SimRepository repository) {
    this.timeline = timeline;
    this.repository = repository;
    timeline.afterEachStep(this::afterStep);
  }

  public PlanPromises promises(PlanName plan) {
    return requireNonNull(promises.get(plan), plan.value());
  }

  public List<HistoryEntry> history(PlanName plan) {
    return Collections.unmodifiableList(histories.getOrDefault(plan, List.of()));
  }

  public List<Devices.Task> calls() {
    return Collections.unmodifiableList(calls);
  }

  public Coverage coverage() {
    return coverage;
  }

  /** How many keys have been written, besides reports and the sweeping of replies. */
  public long writes() {
    return writes;
  }

  public Duration sinceLastDecision() {
    return timeline.now().minus(lastDecision);
  }

  public void traceTo(Consumer<String> sink) {
    trace = sink;
  }

  public void trace(Supplier<String> line) {
    if (trace != null) {
      trace.accept(
          String.format(Locale.ROOT, "%8.3f %s", timeline.now().toMillis() / 1000.0, line.get()));
    }
  }

  void commanded(PlanName plan, Command command) {
    promises(plan).commanded(command);
    evacuations.commanded(plan, command);
  }

  /** An evacuation's attestation is meant for every plan. */
  void commanded(Command command) {
    if (command instanceof Command.Evacuate evacuate) {
      allPlans.forEach(plan -> plan.evacuating(evacuate.order()));
    }
  }

  /**
   * Records the current faults. The checks accept an outage or a loss only if a fault explains it.
   */
  void sample(
      Predicate<SiteName> nodeIsWell, boolean networkIsWhole, @Nullable Duration reactionTime) {
    Predicate<SiteName> healthy = site -> nodeIsWell.test(site) && isSendingHeartbeats(site);
    for (PlanPromises plan : allPlans) {
      plan.sample(healthy, networkIsWhole);
      plan.sampleCommits(healthy, reactionTime);
    }
  }

  void sampleRoutes(Predicate<@Nullable NodeName> canRunRoute) {
    allPlans.forEach(plan -> plan.sampleRoutes(canRunRoute));
  }

  private boolean isSendingHeartbeats(SiteName site) {
    Duration last = lastHeartbeats.get(site.value());
    return last != null && timeline.now().minus(last).compareTo(HEARTBEAT_OVERDUE) < 0;
  }

  void deadmanFiring(SiteName site) {
    trace(() -> "  the dead-man switch of " + site + " fires");
    PlanPromises.deadmanFiring(allPlans, site);
  }

  void addPlan(PlanName plan, List<SimInstance> instances, SimWorld world) {
    promises.put(plan, new PlanPromises(plan, instances, world, timeline, coverage));
    allPlans.add(promises(plan));
  }

  void journalLost(SimNode simNode) {
    drills.journalLost(simNode);
  }

  void storeLost(boolean journaledByAll) {
    coverage.reached(StoreFault.STORE_IS_LOST);
    evacuations.storeLost();
    drills.storeLost(journaledByAll);
    allPlans.forEach(plan -> plan.storeLost(journaledByAll));
  }

  /**
   * Tells the checks to skip a record that a test has corrupted, and to go by the one before it.
   */
  void ignoreCorrupted(String key, String value) {
    corruptedValues.put(key, value);
  }

  NodeObserver observer() {
    return new NodeObserver() {
      @Override
      public void decided(PlanName plan, Set<String> rules) {
        rules.forEach(coverage::reached);
      }
    };
  }

  SimDevices.Listener deviceListener(SimNode simNode) {
    NodeName caller = simNode.name();
    return new SimDevices.Listener() {
      @Override
      public void made(Devices.Task task, DeviceBehavior behavior) {
        coverage.reached(behavior);
        calls.add(task);
        coverage.reached(task.action());
        if (task.target().isDeadman()) {
          allPlans.forEach(plan -> plan.deadmanCalled(task));
        } else if (task.action() == Action.FENCE
            && task.target().isFence()
            && task.began().equals(Tick.ZERO)) {
          promises(task.plan()).selfFencing(task.site(), simNode.cutOffFor().orElse(null));
        }
      }

      @Override
      public void changing(Devices.Task task, boolean late) {
        trace(
            () ->
                "  %s: node %s makes %s reach %s/%s%s"
                    .formatted(
                        task.plan(),
                        caller,
                        task.action(),
                        task.site(),
                        task.target().name(),
                        late ? ", late" : ""));
        promises(task.plan()).changing(task, late);
        if (task.target().isShared() && task.target().isFence()) {
          coverage.reached(SHARED_BMC_PREFIX + task.action());
          allPlans.stream()
              .filter(plan -> !plan.equals(promises(task.plan())))
              .forEach(plan -> plan.changingHost(task, late));
        }
      }

      @Override
      public void read(Devices.Task task, Reading reading) {
        (task.target().isShared() ? allPlans : List.of(promises(task.plan())))
            .forEach(plan -> plan.read(task, reading));
      }

      @Override
      public void drillCallBegins(SimInstance instance, Action call) {
        trace(() -> "  %s: node %s begins %s".formatted(instance, caller, call));
        drills.beginning(simNode, simNode.disk(), instance, call);
      }

      @Override
      public void drillCallEnded(SimInstance instance, Action call, CallResult result) {
        drills.finished(simNode, instance, call, result);
      }
    };
  }

  @Override
  public void changed(List<Store.Change> changes) {
    PlanName plan = null;
    PlanState state = null;
    for (Store.Change change : changes) {
      String key = change.key();
      CharSequence value = change.text();
      if (!key.startsWith(StoreKeys.HEARTBEATS)
          && !(value == null && key.startsWith(StoreKeys.REPLIES))) {
        writes++;
      }
      if (value == null
          || (value instanceof String text && text.equals(corruptedValues.get(key)))) {
        continue;
      }
      if (++values % READ_BACK_EVERY_NTH_VALUE == 0) {
        readBack(key, value);
      }
      if (key.startsWith(StoreKeys.PLAN_STATES)) {
        plan = new PlanName(StoreKeys.lastSegment(key));
        PlanStateRecord record = RecordCodec.decode(key, value, PlanStateRecord.class);
        state = record.toState(plan, definitionsByHash.get(record.planHash()));
      } else if (key.startsWith(StoreKeys.DEFINITIONS)) {
        HashedPlan definition = HashedPlan.read(requireNonNull(change.entry()));
        definitionsByHash.put(definition.hash(), definition);
      } else if (plan != null
          && state != null
          && key.equals(StoreKeys.history(plan, state.tick()))) {
        recorded(plan, RecordCodec.decode(key, value, HistoryRecord.class));
      } else {
        written(key, value);
      }
    }
    if (plan != null && state != null && promises.containsKey(plan)) {
      stored(plan, state);
    }
  }

  /** Only a restore or a fault breaks it, and {@link Simulation} then watches again. */
  @Override
  public void broken(String cause) {
    trace(() -> "  every watch breaks: " + cause);
  }

  /**
   * The simulated store hands each record to its readers as the object that was written. Only this
   * check encodes it and parses it, as a real store makes the nodes do.
   */
  private static void readBack(String key, CharSequence value) {
    RECORD_TYPES_BY_PREFIX.forEach(
        (prefix, type) ->
            Promise.A_RECORD_READS_AS_WRITTEN.require(
                !key.startsWith(prefix)
                    || RecordCodec.decode(key, value, type)
                        .equals(RecordCodec.decode(key, value.toString(), type)),
                () -> key + " " + value));
  }

  private void afterStep() {
    if (++steps % (MAX_STEPS_PER_SECOND * (1L + allPlans.size() / 10)) == 0) {
      Promise.NOTHING_SPINS.require(
          timeline.now().minus(stepsCounted).toSeconds() > 0, () -> "the nodes never rest");
      stepsCounted = timeline.now();
    }
    for (int i = 0; i < allPlans.size(); i++) {
      allPlans.get(i).afterStep();
    }
    drills.afterStep();
  }

  private void stored(PlanName plan, PlanState state) {
    lastDecision = timeline.now();
    coverage.reached(state.phase());
    Optional.ofNullable(state.operation())
        .ifPresent(
            operation -> {
              coverage.reached(operation.kind());
              coverage.reached(operation.stage());
            });
    for (SiteState site : state.sites().values()) {
      if (site.isReturningToStandby()) {
        coverage.reached(requireNonNull(site.task()).step());
      }
    }
    promises(plan).stored(state);
    evacuations.stored(state);
    drills.stored(state, promises(plan)::hasEnded);
  }

  private void recorded(PlanName plan, HistoryRecord record) {
    for (HistoryEntry entry :
        promises.containsKey(plan) ? record.entries() : List.<HistoryEntry>of()) {
      trace(() -> "  " + plan + ": " + entry.event() + " " + entry.message());
      coverage.reached(entry.event());
      histories.computeIfAbsent(plan, name -> new ArrayList<>()).add(entry);
      promises(plan).recorded(entry);
      evacuations.recorded(plan, entry);
      drills.recorded(entry);
    }
  }

  private void written(String key, CharSequence value) {
    if (key.startsWith(StoreKeys.HEARTBEATS)) {
      Heartbeat heartbeat = RecordCodec.decode(key, value, Heartbeat.class);
      NodeName node = new NodeName(StoreKeys.lastSegment(key));
      lastHeartbeats.put(node.value(), timeline.now());
      allPlans.forEach(plan -> plan.heartbeatStored(node, heartbeat.incarnation()));
      Map<PlanName, String> halted = heartbeat.halted();
      Promise.NOTHING_HALTS.require(
          halted.keySet().stream().map(StoreKeys::planState).allMatch(corruptedValues::containsKey),
          halted::toString);
    } else if (key.startsWith(StoreKeys.ARMED)) {
      ArmingRecord arming = RecordCodec.decode(key, value, ArmingRecord.class);
      coverage.reached(arming.stage());
      promises(new PlanName(StoreKeys.lastSegment(key))).armed(arming);
    } else if (key.startsWith(StoreKeys.DEVICES) && key.endsWith(StoreKeys.FIRING)) {
      allPlans.forEach(
          plan -> plan.issued(key, RecordCodec.decode(key, value, SharedDeviceChange.class)));
    } else if (key.startsWith(StoreKeys.EVACUATIONS)) {
      Evacuation evacuation = RecordCodec.decode(key, value, Evacuation.class);
      trace(() -> "  evacuation " + evacuation.id() + " is " + evacuation.state());
      coverage.reached(evacuation.state());
      evacuations.stored(evacuation);
    } else if (key.startsWith(StoreKeys.EVACUATION_RESULTS)) {
      coverage.reached(RecordCodec.decode(key, value, PlanResult.class).status());
    } else if (key.equals(StoreKeys.LEADER)) {
      trace(() -> "  node " + RecordCodec.decode(key, value, LeaderRecord.class).node() + " leads");
    } else if (key.equals(StoreKeys.SOURCE)) {
      String accepted = RecordCodec.decode(key, value, SourceRecord.class).acceptedCommit();
      Promise.GIT_CANNOT_HURT.require(
          accepted == null || !repository.isInvalid(accepted),
          () -> "the invalid commit " + accepted + " is accepted");
    }
  }
}
