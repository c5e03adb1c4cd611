package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.view.Lease;
import io.fenceline.engine.Node;
import io.fenceline.engine.NodeConfig;
import io.fenceline.engine.Ports;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.Upkeep;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.support.Loop;
import io.fenceline.sim.promises.Promises;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.store.SimJournal;
import io.fenceline.sim.store.StoreLink;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.time.Tripwire;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Repository;
import io.fenceline.sim.world.SimDevices;
import io.fenceline.sim.world.World;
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

/**
 * A node at each site and one beside the witness, over one store, one repository and one world. It
 * starts with the plan {@link Blueprint#PLAN} deployed, which the methods that name no plan are
 * about.
 */
public final class Simulation {
  public static final NodeName WITNESS = new NodeName("witness");
  public static final Duration POLL = Duration.ofSeconds(2);

  /** Shorter than any fault of a storm. */
  private static final Duration SAMPLE_EVERY = Duration.ofMillis(190);

  private final Timeline timeline;
  private final World world;
  private final MemoryStore store = new MemoryStore();
  private final Repository repository = new Repository();
  private final Tripwire tripwire = new Tripwire();
  private final Chronicle chronicle;
  private final Map<NodeName, Seat> seats = new TreeMap<>();
  private final List<String> halts = new ArrayList<>();
  private Climate climate = Climate.FAIR;
  private Function<NodeName, Duration> reportEvery = node -> Report.INTERVAL;
  private boolean quorum = true;

  public Simulation(long seed, List<SiteName> sites) {
    timeline = new Timeline(seed);
    world = new World(timeline, sites);
    chronicle = new Chronicle(timeline, repository);
    seats.put(WITNESS, new Seat(WITNESS, null, this));
    for (Host host : world.hosts()) {
      Seat seat = new Seat(new NodeName(host.name().value()), host, this);
      seats.put(seat.name(), seat);
      host.onSwitchFiring(() -> chronicle.switchFiring(host.name()));
      host.onPower(
          up -> {
            if (up) {
              seat.start();
            } else {
              seat.kill();
            }
          });
    }
    deploy(Blueprint.PLAN, sites.get(0));
    timeline.every(
        SAMPLE_EVERY,
        () ->
            chronicle.sample(
                site -> seat(site).isWell(),
                !world.hasBrokenLink()
                    && world.hosts().stream().allMatch(host -> host.sends() && host.receives())));
    store.watch("", store.revision(), chronicle);
  }

  /** Starts another plan's databases, with the primary at one site. */
  public void deploy(PlanName plan, SiteName primary) {
    chronicle.watchOver(plan, world.deploy(plan, primary), world);
  }

  /** For nodes that start from now on. */
  public void setReportEvery(Function<NodeName, Duration> reportEvery) {
    this.reportEvery = reportEvery;
  }

  public Timeline timeline() {
    return timeline;
  }

  public World world() {
    return world;
  }

  public Repository repository() {
    return repository;
  }

  public MemoryStore store() {
    return store;
  }

  public Tripwire tripwire() {
    return tripwire;
  }

  public Chronicle chronicle() {
    return chronicle;
  }

  public Seat seat(NodeName name) {
    return requireNonNull(seats.get(name), name.value());
  }

  public Seat seat(SiteName site) {
    return seat(new NodeName(site.value()));
  }

  public List<Seat> seats() {
    return List.copyOf(seats.values());
  }

  /** A seat elsewhere that claims the name of another. */
  public Seat impostor(NodeName name) {
    return new Seat(name, null, this);
  }

  public Optional<PlanState> state() {
    return state(Blueprint.PLAN);
  }

  /** The last state of a plan that the store itself held. */
  public Optional<PlanState> state(PlanName plan) {
    return chronicle.promises(plan).state();
  }

  public Optional<NodeName> leader() {
    return store
        .entry(Keys.LEADER)
        .map(entry -> Codec.decode(entry, Leadership.class).value().node());
  }

  public List<HistoryEntry> history() {
    return chronicle.history(Blueprint.PLAN);
  }

  /** Why nodes have stopped by themselves. */
  public List<String> halts() {
    return Collections.unmodifiableList(halts);
  }

  public long writesBesideReports() {
    return chronicle.writes();
  }

  public Climate climate() {
    return climate;
  }

  public void setClimate(Climate value) {
    climate = value;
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
   * @param witnessed whether every node has journalled all that is lost
   */
  public void restoreStore(MemoryStore.Snapshot snapshot, boolean witnessed) {
    chronicle.storeLost(witnessed);
    store.restore(snapshot);
    store.watch("", store.revision(), chronicle);
  }

  public void breakWatches() {
    store.breakWatches("the connection was reset");
    store.watch("", store.revision(), chronicle);
  }

  /** Overwrites a record with something that no node can read. */
  public void damage(String key, String value) {
    chronicle.passOver(key, value);
    store.commit(new Transaction(List.of(), List.of(new Transaction.Write(key, value)))).join();
  }

  public CompletableFuture<Reply> submit(Node node, Command command) {
    return submit(node, Blueprint.PLAN, command);
  }

  /** Submits a command as an operator who means any attestation in it. */
  public CompletableFuture<Reply> submit(Node node, PlanName plan, Command command) {
    Promises promises = chronicle.promises(plan);
    chronicle.commanded(plan, command);
    return checked(node.submit(plan, command, "operator", "simulated"), promises::replied);
  }

  /** Begins or cancels an evacuation, as an operator who means any attestation in it. */
  public CompletableFuture<Reply> submitEvacuation(Node node, Command command) {
    chronicle.commanded(command);
    return checked(
        node.submitEvacuation(command, "operator", "simulated", ""),
        chronicle.promises(Blueprint.PLAN)::replied);
  }

  public CompletableFuture<Lease> lease(Node node, SiteName site) {
    return lease(node, Blueprint.PLAN, site);
  }

  /** Asks for a lease. An answer that was stale when it was given ends the simulation. */
  public CompletableFuture<Lease> lease(Node node, PlanName plan, SiteName site) {
    Consumer<Lease> check = chronicle.promises(plan).asking();
    return checked(node.lease(plan, site).thenApply(NodeApi.LeaseAnswer::lease), check);
  }

  // As a step of its own, since a future would swallow what the check throws.
  private <T> CompletableFuture<T> checked(CompletableFuture<T> answer, Consumer<T> check) {
    return answer.thenApply(
        value -> {
          timeline.after(Duration.ZERO, () -> check.accept(value));
          return value;
        });
  }

  Seat.Running launch(Seat seat) {
    SimProcess process =
        new SimProcess(timeline, 1 + climate.drift() * timeline.random().nextDouble(-1, 1));
    Ports ports =
        new Ports(
            new StoreLink(store, timeline, process, seat, tripwire, chronicle.coverage()::reached),
            new SimJournal(seat.disk(), process, tripwire),
            new SimDevices(
                world,
                timeline,
                process,
                seat.home(),
                () -> climate.devices(),
                tripwire,
                chronicle.witness(seat)),
            repository.openFrom(process),
            process,
            process,
            process,
            chronicle.observer());
    Node node =
        new Node(
            new NodeConfig(
                seat.name(), seat.mayLead(), POLL, Upkeep.DEFAULT, reportEvery.apply(seat.name())),
            ports);
    new Loop(process)
        .when(
            node.halted(),
            reason -> {
              halts.add(reason);
              process.kill();
            });
    node.start();
    return new Seat.Running(process, node);
  }
}
