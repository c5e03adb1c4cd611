package io.fenceline.sim;

import io.fenceline.engine.Node;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.plan.NodeName;
import io.fenceline.sim.store.StoreRoute;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.world.SimHost;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One simulated node: its disk, its route to the store, and its current process, if any. */
public final class SimNode implements StoreRoute {
  /** A process, and the node in it. */
  record Running(SimProcess process, Node node) {}

  private final NodeName name;
  private final @Nullable SimHost host;
  private final Simulation sim;
  private final Map<String, String> disk = new TreeMap<>();
  private @Nullable Running running;
  private boolean cutOff;
  private boolean writesBlocked;
  private boolean diskFull;
  private boolean stopping;
  private Duration started = Duration.ZERO;
  private boolean mayLead = true;

  SimNode(NodeName name, @Nullable SimHost host, Simulation sim) {
    this.name = name;
    this.host = host;
    this.sim = sim;
  }

  public NodeName name() {
    return name;
  }

  @Nullable SimHost host() {
    return host;
  }

  Map<String, String> disk() {
    return disk;
  }

  /** Its node, if that can answer a caller. */
  public Optional<Node> node() {
    return Optional.ofNullable(running)
        .filter(now -> now.process().isAlive() && !now.process().isFrozen())
        .map(Running::node);
  }

  /** Whether its node runs, and nothing stands between it and the store. */
  boolean isHealthy() {
    return node().isPresent()
        && !stopping
        && carriesRequests()
        && carriesAnswers()
        && takesWrites();
  }

  /** The age of its node's view; empty if it is shutting down, or has not heard itself report. */
  Optional<Duration> cutOffFor() {
    return node()
        .filter(node -> !stopping)
        .map(Node::cluster)
        .filter(
            view ->
                view.quorum()
                    || view.viewAge().compareTo(uptime().multipliedBy(9).dividedBy(10)) < 0)
        .map(ClusterStatus::viewAge);
  }

  private Duration uptime() {
    return sim.timeline().now().minus(started);
  }

  /** Starts its node, unless that is running or its host is not. */
  public void start() {
    if ((running == null || !running.process().isAlive()) && (host == null || host.isUp())) {
      running = sim.launch(this);
      stopping = false;
      started = sim.timeline().now();
    }
  }

  public void kill() {
    Optional.ofNullable(running).map(Running::process).ifPresent(SimProcess::kill);
  }

  /** Stops its node cleanly; the process ends once it has. */
  public CompletableFuture<Void> stop() {
    Running now = running;
    stopping |= node().isPresent();
    return now == null || node().isEmpty()
        ? CompletableFuture.completedFuture(null)
        : now.node().stop().thenRun(now.process()::kill);
  }

  public void setFrozen(boolean frozen) {
    Optional.ofNullable(running)
        .map(Running::process)
        .ifPresent(frozen ? SimProcess::freeze : SimProcess::thaw);
  }

  /** Holds from its next start. */
  public void setMayLead(boolean value) {
    mayLead = value;
  }

  boolean mayLead() {
    return mayLead;
  }

  /** Cuts it off from the store alone. */
  public void setCutOff(boolean value) {
    cutOff = value;
  }

  /** Lets it hear the store, and not write to it. */
  public void setWritesBlocked(boolean value) {
    writesBlocked = value;
  }

  /** Makes every write to its journal fail. */
  public void setDiskFull(boolean value) {
    diskFull = value;
  }

  boolean isDiskFull() {
    return diskFull;
  }

  /** Kills its node, and gives it an empty disk. */
  public void loseJournal() {
    kill();
    disk.clear();
    sim.monitor().journalLost(this);
  }

  public boolean hasInJournal(String key) {
    return disk.containsKey(key);
  }

  /** Holds until its process ends. */
  public void stepWallClock(Duration by) {
    Optional.ofNullable(running).ifPresent(now -> now.process().stepWallClock(by));
  }

  public boolean runs(SimProcess process) {
    return running != null && running.process().equals(process);
  }

  @Override
  public boolean carriesRequests() {
    return sim.hasQuorum() && !cutOff && (host == null || host.sends());
  }

  @Override
  public boolean carriesAnswers() {
    return sim.hasQuorum() && !cutOff && (host == null || host.receives());
  }

  @Override
  public boolean takesWrites() {
    return !writesBlocked;
  }

  @Override
  public Quality quality() {
    return sim.conditions().store();
  }
}
