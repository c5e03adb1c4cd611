package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.OperationId;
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
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Observer;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.HistoryRecord;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.support.Loop;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.store.SimJournal;
import io.fenceline.sim.store.StoreLink;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Repository;
import io.fenceline.sim.world.SimDevices;
import io.fenceline.sim.world.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A node at each site and one beside the witness, over one store, one repository and one world. */
public final class Simulation {
  public static final NodeName WITNESS = new NodeName("witness");

  public static final Duration POLL = Duration.ofSeconds(2);
  private static final Duration OBSERVE_EVERY = Duration.ofMillis(100);

  /**
   * How unreliable everything is when nothing has failed.
   *
   * @param drift how far a process's clock rate may be from true
   */
  public record Climate(StoreLink.Weather store, Duration mostDeviceTime, double drift) {
    public static final Climate FAIR = new Climate(StoreLink.Weather.FAIR, Duration.ofMillis(5), 0);
  }

  private final Timeline timeline;
  private final World world;
  private final MemoryStore store = new MemoryStore();
  private final Repository repository = new Repository();
  private final Promises promises;
  private final Map<NodeName, Seat> seats = new TreeMap<>();
  private final List<HistoryEntry> history = new ArrayList<>();
  private final List<Devices.Task> calls = new ArrayList<>();
  private final List<String> halts = new ArrayList<>();
  private Consumer<String> trace = line -> {};
  private Climate climate = Climate.FAIR;
  private boolean quorum = true;
  private boolean damaged;
  private @Nullable PlanState state;
  private long writesBesideReports;

  public Simulation(long seed, List<SiteName> sites) {
    timeline = new Timeline(seed);
    world = new World(timeline, sites);
    promises = new Promises(world, timeline);
    seats.put(WITNESS, new Seat(WITNESS, null, this::launch));
    for (Host host : world.hosts()) {
      Seat seat = new Seat(new NodeName(host.name().value()), host, this::launch);
      seats.put(seat.name(), seat);
      host.onPower(
          up -> {
            if (up) {
              seat.start();
            } else {
              seat.kill();
            }
          });
    }
    timeline.every(OBSERVE_EVERY, promises::observe);
    store.watch(
        "",
        store.revision(),
        new Store.Watcher() {
          @Override
          public void changed(List<Store.Change> changes) {
            changes.forEach(Simulation.this::written);
          }

          @Override
          public void broken(String cause) {
            throw new IllegalStateException(cause);
          }
        });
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

  public Seat seat(NodeName name) {
    return requireNonNull(seats.get(name), name.value());
  }

  public List<Seat> seats() {
    return List.copyOf(seats.values());
  }

  /** A seat elsewhere that claims the name of another. */
  public Seat impostor(NodeName name) {
    return new Seat(name, null, this::launch);
  }

  /** The plan's state in the store itself. */
  public Optional<PlanState> state() {
    return Optional.ofNullable(state);
  }

  public Optional<NodeName> leader() {
    return store
        .entry(Keys.LEADER)
        .map(entry -> Codec.decode(entry, Leadership.class).value().node());
  }

  public List<HistoryEntry> history() {
    return Collections.unmodifiableList(history);
  }

  public List<Devices.Task> calls() {
    return Collections.unmodifiableList(calls);
  }

  /** Why nodes have stopped by themselves. */
  public List<String> halts() {
    return Collections.unmodifiableList(halts);
  }

  public long writesBesideReports() {
    return writesBesideReports;
  }

  public void setClimate(Climate value) {
    climate = value;
  }

  public void setQuorum(boolean value) {
    quorum = value;
  }

  public void traceTo(Consumer<String> sink) {
    trace = sink;
  }

  void trace(String line) {
    trace.accept(String.format(Locale.ROOT, "%9.3f %s", timeline.now().toMillis() / 1000.0, line));
  }

  /** Empties the store, as the loss of every member does. */
  public void wipeStore() {
    promises.forgetStore();
    state = null;
    store
        .entries()
        .forEach(
            entry ->
                store
                    .commit(
                        new Transaction(
                            List.of(), List.of(new Transaction.Write(entry.key(), null))))
                    .join());
  }

  /** Overwrites a record with something that no node can read. */
  public void damage(String key, String value) {
    damaged = true;
    store.commit(new Transaction(List.of(), List.of(new Transaction.Write(key, value)))).join();
  }

  /** Notes ground truth, before something outside the nodes changes it. */
  void observe() {
    promises.observe();
  }

  /** Submits a command as an operator who means any attestation in it. */
  public CompletableFuture<Reply> submit(Node node, Command command) {
    if (command instanceof Command.Failover failover) {
      failover.attested().forEach(promises::attested);
    } else if (command instanceof Command.Attest attest) {
      promises.attested(attest.site());
    }
    promises.commanded();
    return node.submit(Blueprint.PLAN, command, "operator", "simulated");
  }

  /** Asks for a lease. An answer that was stale when it was given ends the simulation. */
  public CompletableFuture<Lease> lease(Node node, SiteName site) {
    Duration asked = timeline.now();
    return node.lease(Blueprint.PLAN, site)
        .thenApply(
            answer -> {
              timeline.after(Duration.ZERO, () -> promises.answered(answer.lease(), asked));
              return answer.lease();
            });
  }

  public boolean hasEnded(OperationId operation) {
    return promises.hasEnded(operation);
  }

  private Seat.Running launch(Seat seat) {
    SimProcess process =
        new SimProcess(timeline, 1 + climate.drift() * timeline.random().nextDouble(-1, 1));
    Ports ports =
        new Ports(
            new StoreLink(
                store,
                timeline,
                process,
                () -> quorum && seat.isConnected(),
                seat::canWrite,
                () -> climate.store()),
            new SimJournal(seat.disk(), process),
            new SimDevices(
                world,
                timeline,
                process,
                seat.home(),
                () -> climate.mostDeviceTime(),
                witness(seat)),
            repository.openFrom(process),
            process,
            process,
            new Observer() {});
    Node node = new Node(new NodeConfig(seat.name(), seat.mayLead(), POLL), ports);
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

  private SimDevices.Witness witness(Seat seat) {
    return new SimDevices.Witness() {
      @Override
      public void made(Devices.Task task) {
        calls.add(task);
      }

      @Override
      public void changing(Devices.Task task, boolean late) {
        trace(
            "  device: "
                + task.action()
                + " "
                + task.site()
                + "/"
                + task.target().name()
                + " by "
                + seat.name()
                + (late ? ", late" : ""));
        promises.changing(task, late);
      }
    };
  }

  private void written(Store.Change change) {
    String key = change.key();
    String value = change.value();
    if (!key.startsWith(Keys.REPORTS)) {
      writesBesideReports++;
      promises.written(key);
    }
    if (value == null || damaged) {
      return;
    }
    if (key.equals(Keys.plan(Blueprint.PLAN))) {
      state = Codec.decode(key, value, PlanState.class);
      promises.stored(state);
    } else if (key.startsWith(Keys.history(Blueprint.PLAN))) {
      for (HistoryEntry entry : Codec.decode(key, value, HistoryRecord.class).entries()) {
        trace("  " + entry.event() + " " + entry.message());
        history.add(entry);
        promises.recorded(entry);
      }
    } else if (key.equals(Keys.LEADER)) {
      trace("  leader: " + Codec.decode(key, value, Leadership.class).node());
    } else if (key.startsWith(Keys.REPORTS)) {
      Map<PlanName, String> halted = Codec.decode(key, value, Report.class).halted();
      Promises.require(halted.isEmpty(), "no plan halts", halted.toString());
    }
  }
}
