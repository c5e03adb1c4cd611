package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuee;
import io.fenceline.core.evacuation.Manifest;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Observer;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Firing;
import io.fenceline.engine.records.HistoryRecord;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.QueuedRequest;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.sim.promises.EvacuationPromises;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.promises.Promises;
import io.fenceline.sim.store.Mishap;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Instance;
import io.fenceline.sim.world.Repository;
import io.fenceline.sim.world.SimDevices;
import io.fenceline.sim.world.World;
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
 * Follows the store and the devices from outside the nodes. It keeps the trace and the counts, and
 * tells the promises.
 */
public final class Chronicle implements Store.Watcher {
  /** Counted, with the action after it, when a shared BMC is switched. */
  public static final String SHARED = "a shared ";

  private static final Duration MISSED_REPORT = Duration.ofMillis(1500);
  private static final int READ_BACK_EVERY = 97;
  private static final int MOST_STEPS_A_SECOND = 20_000;
  private static final Map<String, Class<?>> TYPES =
      Map.of(
          Keys.PLANS,
          PlanState.class,
          Keys.CALLS,
          CallRecord.class,
          Keys.ARMED,
          Arming.class,
          Keys.REQUESTS,
          QueuedRequest.class,
          Keys.REPLIES,
          Reply.class,
          Keys.EVACUATIONS,
          Evacuation.class,
          Keys.MANIFESTS,
          Manifest.class,
          Keys.EVACUEES,
          Evacuee.class,
          Keys.REPORTS,
          Report.class);

  private final Timeline timeline;
  private final Repository repository;
  private final Map<PlanName, Promises> promises = new LinkedHashMap<>();
  private final List<Promises> everyPlan = new ArrayList<>();
  private final Map<PlanName, List<HistoryEntry>> histories = new HashMap<>();
  private final List<Devices.Task> calls = new ArrayList<>();
  private final EvacuationPromises evacuations = new EvacuationPromises();
  private final Coverage coverage = new Coverage();
  private final Map<String, String> damage = new HashMap<>();
  private final Map<String, Duration> lastReports = new HashMap<>();
  private @Nullable Consumer<String> trace;
  private long writes;
  private long values;
  private long steps;
  private Duration stepsCounted = Duration.ZERO;
  private Duration lastDecision = Duration.ZERO;

  Chronicle(Timeline timeline, Repository repository) {
    this.timeline = timeline;
    this.repository = repository;
    timeline.afterEachStep(this::afterStep);
  }

  public Promises promises(PlanName plan) {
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
      everyPlan.forEach(plan -> plan.evacuating(evacuate.order()));
    }
  }

  /** Takes note of the faults that stand, which are what an outage or a loss may be blamed on. */
  void sample(Predicate<SiteName> nodeIsWell, boolean networkIsWhole) {
    everyPlan.forEach(
        plan -> plan.sample(site -> nodeIsWell.test(site) && isReporting(site), networkIsWhole));
  }

  private boolean isReporting(SiteName site) {
    Duration last = lastReports.get(site.value());
    return last != null && timeline.now().minus(last).compareTo(MISSED_REPORT) < 0;
  }

  void switchFiring(SiteName site) {
    trace(() -> "  the dead-man switch of " + site + " fires");
    Promises.switchFiring(everyPlan, site);
  }

  void watchOver(PlanName plan, List<Instance> instances, World world) {
    promises.put(plan, new Promises(plan, instances, world, timeline, coverage));
    everyPlan.add(promises(plan));
  }

  void storeLost(boolean witnessed) {
    coverage.reached(Mishap.STORE_IS_LOST);
    evacuations.storeLost();
    everyPlan.forEach(plan -> plan.storeLost(witnessed));
  }

  /** This record cannot be read, so the promises go by the one before it. */
  void passOver(String key, String value) {
    damage.put(key, value);
  }

  Observer observer() {
    return new Observer() {
      @Override
      public void decided(PlanName plan, Set<String> rules) {
        rules.forEach(coverage::reached);
      }
    };
  }

  SimDevices.Witness witness(Seat seat) {
    NodeName caller = seat.name();
    return new SimDevices.Witness() {
      @Override
      public void made(Devices.Task task, Health health) {
        coverage.reached(health);
        calls.add(task);
        coverage.reached(task.action());
        if (task.target().isDeadman()) {
          everyPlan.forEach(plan -> plan.switchCalled(task));
        } else if (task.action() == Action.FENCE
            && task.target().isFence()
            && task.began().equals(Tick.ZERO)) {
          promises(task.plan()).selfFencing(task.site(), seat.cutOffFor().orElse(null));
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
          coverage.reached(SHARED + task.action());
          everyPlan.stream()
              .filter(plan -> !plan.equals(promises(task.plan())))
              .forEach(plan -> plan.changingHost(task, late));
        }
      }

      @Override
      public void read(Devices.Task task, Reading reading) {
        (task.target().isShared() ? everyPlan : List.of(promises(task.plan())))
            .forEach(plan -> plan.read(task, reading));
      }
    };
  }

  @Override
  public void changed(List<Store.Change> changes) {
    PlanName plan = null;
    PlanState state = null;
    for (Store.Change change : changes) {
      String key = change.key();
      String value = change.value();
      if (!key.startsWith(Keys.REPORTS) && !(value == null && key.startsWith(Keys.REPLIES))) {
        writes++;
      }
      if (value == null || value.equals(damage.get(key))) {
        continue;
      }
      if (++values % READ_BACK_EVERY == 0) {
        readBack(key, value);
      }
      if (key.startsWith(Keys.PLANS)) {
        plan = new PlanName(Keys.lastPart(key));
        state = Codec.decode(key, value, PlanState.class);
      } else if (plan != null && state != null && key.equals(Keys.history(plan, state.tick()))) {
        recorded(plan, Codec.decode(key, value, HistoryRecord.class));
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
   * Nodes in one JVM share what they have written, so only this parses it as another process would.
   */
  private static void readBack(String key, String value) {
    TYPES.forEach(
        (prefix, type) ->
            Promise.A_RECORD_READS_AS_WRITTEN.require(
                !key.startsWith(prefix)
                    || Codec.decode(key, value, type).equals(Codec.decode(key, " " + value, type)),
                () -> key + " " + value));
  }

  private void afterStep() {
    if (++steps % (MOST_STEPS_A_SECOND * (1L + everyPlan.size() / 10)) == 0) {
      Promise.NOTHING_SPINS.require(
          timeline.now().minus(stepsCounted).toSeconds() > 0, () -> "the nodes never rest");
      stepsCounted = timeline.now();
    }
    for (int i = 0; i < everyPlan.size(); i++) {
      everyPlan.get(i).afterStep();
    }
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
        coverage.reached(requireNonNull(site.errand()).step());
      }
    }
    promises(plan).stored(state);
    evacuations.stored(state);
  }

  private void recorded(PlanName plan, HistoryRecord record) {
    for (HistoryEntry entry :
        promises.containsKey(plan) ? record.entries() : List.<HistoryEntry>of()) {
      trace(() -> "  " + plan + ": " + entry.event() + " " + entry.message());
      coverage.reached(entry.event());
      histories.computeIfAbsent(plan, name -> new ArrayList<>()).add(entry);
      promises(plan).recorded(entry);
      evacuations.recorded(plan, entry);
    }
  }

  private void written(String key, String value) {
    if (key.startsWith(Keys.REPORTS)) {
      Report report = Codec.decode(key, value, Report.class);
      NodeName node = new NodeName(Keys.lastPart(key));
      lastReports.put(node.value(), timeline.now());
      everyPlan.forEach(plan -> plan.reported(node, report.incarnation()));
      Map<PlanName, String> halted = report.halted();
      Promise.NOTHING_HALTS.require(
          halted.keySet().stream().map(Keys::plan).allMatch(damage::containsKey), halted::toString);
    } else if (key.startsWith(Keys.ARMED)) {
      Arming arming = Codec.decode(key, value, Arming.class);
      coverage.reached(arming.stage());
      promises(new PlanName(Keys.lastPart(key))).armed(arming);
    } else if (key.startsWith(Keys.DEVICES) && key.endsWith(Keys.FIRING)) {
      everyPlan.forEach(plan -> plan.issued(key, Codec.decode(key, value, Firing.class)));
    } else if (key.startsWith(Keys.EVACUATIONS)) {
      Evacuation evacuation = Codec.decode(key, value, Evacuation.class);
      trace(() -> "  evacuation " + evacuation.id() + " is " + evacuation.state());
      coverage.reached(evacuation.state());
      evacuations.stored(evacuation);
    } else if (key.startsWith(Keys.EVACUEES)) {
      coverage.reached(Codec.decode(key, value, Evacuee.class).status());
    } else if (key.equals(Keys.LEADER)) {
      trace(() -> "  node " + Codec.decode(key, value, Leadership.class).node() + " leads");
    } else if (key.equals(Keys.SOURCE)) {
      String accepted = Codec.decode(key, value, SourceRecord.class).acceptedCommit();
      Promise.GIT_CANNOT_HURT.require(
          accepted == null || !repository.isInvalid(accepted),
          () -> "the invalid commit " + accepted + " is accepted");
    }
  }
}
