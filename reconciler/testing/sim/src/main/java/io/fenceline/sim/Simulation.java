package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.Node;
import io.fenceline.engine.NodeConfig;
import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.promises.PlanPromises;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.store.SimJournal;
import io.fenceline.sim.store.SimStoreClient;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimDevices;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimRepository;
import io.fenceline.sim.world.SimWorld;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A node at each site and one beside the witness, over one store, one repository and one world. It
 * starts with the plan {@link PlanTemplate#PLAN} deployed, which the methods that name no plan are
 * about.
 */
public final class Simulation {
  public static final NodeName WITNESS = new NodeName("witness");
  public static final Duration GIT_POLL_INTERVAL = Duration.ofSeconds(2);

  /** Shorter than any injected fault, so that none is missed. */
  private static final Duration FAULT_SAMPLE_INTERVAL = Duration.ofMillis(190);

  private final Timeline timeline;
  private final SimWorld world;
  private final MemoryStore store = new MemoryStore();
  private final SimRepository repository = new SimRepository();
  private final CrashInjector crashInjector = new CrashInjector();
  private final SimMonitor monitor;
  private final Map<NodeName, SimNode> simNodes = new TreeMap<>();
  private final List<String> halts = new ArrayList<>();
  private SimConditions conditions = SimConditions.IDEAL;
  private Function<NodeName, Duration> heartbeatInterval = node -> Heartbeat.INTERVAL;
  private boolean quorum = true;

  public Simulation(long seed, List<SiteName> sites) {
    timeline = new Timeline(seed);
    world = new SimWorld(timeline, sites);
    monitor = new SimMonitor(timeline, repository);
    simNodes.put(WITNESS, new SimNode(WITNESS, null, this));
    for (SimHost host : world.hosts()) {
      SimNode simNode = new SimNode(new NodeName(host.name().value()), host, this);
      simNodes.put(simNode.name(), simNode);
      host.onDeadmanFiring(() -> monitor.deadmanFiring(host.name()));
      host.onPower(
          up -> {
            if (up) {
              simNode.start();
            } else {
              simNode.kill();
              world.hostDied(host.name());
            }
          });
    }
    deploy(PlanTemplate.PLAN, sites.get(0));
    timeline.every(
        FAULT_SAMPLE_INTERVAL,
        () ->
            monitor.sample(
                site -> simNode(site).isHealthy(),
                !world.hasBrokenLink()
                    && world.hosts().stream().allMatch(host -> host.sends() && host.receives()),
                reactionTime()));
    timeline.every(
        FAULT_SAMPLE_INTERVAL,
        () ->
            monitor.sampleRoutes(
                node ->
                    node == null
                        ? simNodes.values().stream().allMatch(SimNode::isHealthy)
                        : simNode(node).node().isPresent()));
    store.watch("", store.revision(), monitor);
  }

  /**
   * How long it may take for a reading to reach the leader, and for its decision to reach a device.
   * Null while there is no healthy leader, or a node cannot write its journal.
   */
  private @Nullable Duration reactionTime() {
    if (leader().map(simNodes::get).filter(SimNode::isHealthy).isEmpty()
        || simNodes.values().stream().anyMatch(SimNode::isDiskFull)) {
      return null;
    }
    return Duration.ofSeconds(conditions.store().faultProbability() > 0 ? 15 : 3)
        .plus(conditions.devices().max().multipliedBy(10));
  }

  /** Starts another plan's databases, with the primary at one site. */
  public void deploy(PlanName plan, SiteName primary) {
    monitor.addPlan(plan, world.deploy(plan, primary), world);
  }

  /** For nodes that start from now on. */
  public void setHeartbeatInterval(Function<NodeName, Duration> reportEvery) {
    this.heartbeatInterval = reportEvery;
  }

  public Timeline timeline() {
    return timeline;
  }

  public SimWorld world() {
    return world;
  }

  public SimRepository repository() {
    return repository;
  }

  public MemoryStore store() {
    return store;
  }

  public CrashInjector crashInjector() {
    return crashInjector;
  }

  public SimMonitor monitor() {
    return monitor;
  }

  public SimNode simNode(NodeName name) {
    return requireNonNull(simNodes.get(name), name.value());
  }

  public SimNode simNode(SiteName site) {
    return simNode(new NodeName(site.value()));
  }

  public List<SimNode> simNodes() {
    return List.copyOf(simNodes.values());
  }

  /** A second node, on another machine, that uses the same name. */
  public SimNode duplicateNode(NodeName name) {
    return new SimNode(name, null, this);
  }

  public Optional<PlanState> state() {
    return state(PlanTemplate.PLAN);
  }

  /** The last state of a plan that the store itself held. */
  public Optional<PlanState> state(PlanName plan) {
    return monitor.promises(plan).state();
  }

  public Optional<NodeName> leader() {
    return store
        .entry(StoreKeys.LEADER)
        .map(entry -> RecordCodec.decode(entry, LeaderRecord.class).value().node());
  }

  public List<HistoryEntry> history() {
    return monitor.history(PlanTemplate.PLAN);
  }

  /** Why nodes have stopped by themselves. */
  public List<String> halts() {
    return Collections.unmodifiableList(halts);
  }

  public long writesExceptHeartbeats() {
    return monitor.writes();
  }

  public SimConditions conditions() {
    return conditions;
  }

  public void setConditions(SimConditions value) {
    conditions = value;
  }

  public boolean hasQuorum() {
    return quorum;
  }

  public void setQuorum(boolean value) {
    quorum = value;
  }

  /** Empties the store, as the loss of every member does. */
  public void wipeStore() {
    restoreStore(MemoryStore.Snapshot.EMPTY, true);
  }

  /**
   * Puts the store back to a snapshot, behind the nodes' backs.
   *
   * @param journaledByAll whether every node has journalled all that is lost
   */
  public void restoreStore(MemoryStore.Snapshot snapshot, boolean journaledByAll) {
    monitor.storeLost(journaledByAll);
    store.restore(snapshot);
    store.watch("", store.revision(), monitor);
  }

  public void breakWatches() {
    store.breakWatches("the connection was reset");
    store.watch("", store.revision(), monitor);
  }

  /** Overwrites a record with something that no node can read. */
  public void corrupt(String key, String value) {
    monitor.ignoreCorrupted(key, value);
    store.commit(new Transaction(List.of(), List.of(new Transaction.Write(key, value)))).join();
  }

  public CompletableFuture<Reply> submit(Node node, Command command) {
    return submit(node, PlanTemplate.PLAN, command);
  }

  /** Submits a command as an operator who means any attestation in it. */
  public CompletableFuture<Reply> submit(Node node, PlanName plan, Command command) {
    PlanPromises promises = monitor.promises(plan);
    monitor.commanded(plan, command);
    return checked(node.submit(plan, command, "operator", "simulated"), promises::replied);
  }

  /** Begins or cancels an evacuation, as an operator who means any attestation in it. */
  public CompletableFuture<Reply> submitEvacuation(Node node, Command command) {
    monitor.commanded(command);
    return checked(
        node.submitEvacuation(command, "operator", "simulated", ""),
        monitor.promises(PlanTemplate.PLAN)::replied);
  }

  public CompletableFuture<Lease> lease(Node node, SiteName site) {
    return lease(node, PlanTemplate.PLAN, site);
  }

  /** Asks for a lease. An answer that was stale when it was given ends the simulation. */
  public CompletableFuture<Lease> lease(Node node, PlanName plan, SiteName site) {
    Consumer<Lease> check = monitor.promises(plan).leaseRequested();
    return checked(node.lease(plan, site).thenApply(NodeApi.LeaseAnswer::lease), check);
  }

  // The check runs as a separate step, because a future would swallow its exception.
  private <T> CompletableFuture<T> checked(CompletableFuture<T> answer, Consumer<T> check) {
    return answer.thenApply(
        value -> {
          timeline.after(Duration.ZERO, () -> check.accept(value));
          return value;
        });
  }

  SimNode.Running launch(SimNode simNode) {
    SimProcess process =
        new SimProcess(timeline, 1 + conditions.clockDrift() * timeline.random().nextDouble(-1, 1));
    Ports ports =
        new Ports(
            new SimStoreClient(
                store, timeline, process, simNode, crashInjector, monitor.coverage()::reached),
            new SimJournal(simNode.disk(), process, crashInjector, simNode::isDiskFull),
            new SimDevices(
                world,
                timeline,
                process,
                simNode.host(),
                () -> conditions.devices(),
                crashInjector,
                monitor.deviceListener(simNode)),
            repository.openFrom(process),
            process,
            process,
            process,
            monitor.observer());
    Node node =
        new Node(
            new NodeConfig(
                simNode.name(),
                simNode.mayLead(),
                GIT_POLL_INTERVAL,
                HousekeepingConfig.DEFAULT,
                heartbeatInterval.apply(simNode.name())),
            ports);
    new Loop(process)
        .when(
            node.halted(),
            reason -> {
              halts.add(reason);
              process.kill();
            });
    node.start();
    return new SimNode.Running(process, node);
  }
}
