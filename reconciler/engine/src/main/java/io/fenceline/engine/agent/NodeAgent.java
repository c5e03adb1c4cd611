package io.fenceline.engine.agent;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.drill.DrillManager;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.nodequery.NodeQueryHandler;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.route.RouteManager;
import io.fenceline.engine.selffence.SelfFenceManager;
import io.fenceline.engine.startgate.StartGateManager;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.PlanName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a node does to devices: the leader's recorded calls, routine checks,
 * self-fencing, start gates, routes, drills and node queries. {@code Node} tells it of each change
 * in the mirror, on the site loop, and it passes that on to the part concerned.
 */
public final class NodeAgent {
  private static final int PLANS_PER_BATCH = 100;

  private final NodeIdentity self;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final CallRunner calls;
  private final SelfFenceManager selfFencing;
  private final StartGateManager gates;
  private final NodeQueryHandler queries;
  private final RoutineCheckManager checks;
  private final RouteManager routes;
  private final DrillManager drills;

  public NodeAgent(
      NodeIdentity self,
      Ports ports,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      LastKnownLeases leases,
      boolean mayLead) {
    this.self = self;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    Store store = ports.store();
    TaskFactory tasks = new TaskFactory(mirror, journal);
    devices = new DeviceCaller(ports.devices(), ports.observer(), loop, mirror, journal);
    gates = new StartGateManager(self, loop, mirror, journal, devices);
    selfFencing =
        new SelfFenceManager(self, store, loop, mirror, journal, devices, ports.observer(), leases);
    calls = new CallRunner(self, store, loop, mirror, journal, devices, tasks);
    checks = new RoutineCheckManager(self, store, loop, mirror, journal, devices, mayLead);
    routes = new RouteManager(self, store, loop, mirror, journal, devices, mayLead);
    drills = new DrillManager(self.name(), store, loop, mirror, journal, devices);
    queries = new NodeQueryHandler(self, store, loop, mirror, devices, tasks);
  }

  /**
   * Acts on the journal, which needs no store: it permits standbys to start, resumes self-fencing,
   * and runs the {@link BootSequence}, which calls {@code ready}.
   */
  public void start(Runnable ready) {
    gates.resumeFromJournal();
    routes.resumeFromJournal();
    selfFencing.resumeFromJournal();
    drills.resumeFromJournal();
    new BootSequence(self.name(), loop, mirror, devices).run(journal.planRecords(), ready);
  }

  /** A plan's records have changed in the mirror. */
  public void sync(PlanEntry entry) {
    selfFencing.sync(entry);
    gates.sync(entry);
    calls.sync(entry);
    routes.sync(entry);
    checks.sync(entry);
    drills.sync(entry);
  }

  /**
   * Syncs every plan after a change of leader, which moves the leader's calls and checks. It works
   * in batches, so that heartbeats and renewals do not wait for thousands of plans.
   */
  public void syncAll() {
    syncAfter(null);
  }

  public void answerQueries() {
    queries.sync();
  }

  /** One of this node's heartbeats has come back through the mirror. */
  public void heartbeatConfirmed() {
    selfFencing.heartbeatConfirmed();
    gates.heartbeatConfirmed();
    calls.heartbeatConfirmed();
    checks.heartbeatConfirmed();
  }

  /** The store has answered a node that sends no heartbeats yet, because older nodes still run. */
  public void storeReachedDuringUpgrade() {
    selfFencing.storeReachedDuringUpgrade();
  }

  /** Disarms self-fencing, or fences the sites that cannot be disarmed, and then calls back. */
  public void disarm(Runnable then) {
    selfFencing.shutDown(then);
  }

  /** Starts no more calls, and calls back once the changes in flight have written their results. */
  public void drain(Runnable then) {
    routes.shutDown(() -> calls.drain(() -> drills.shutDown(then)));
  }

  public Map<PlanName, String> gateProblems() {
    return gates.problems();
  }

  public Duration readinessChecksLateBy() {
    return checks.readinessChecksLateBy();
  }

  private void syncAfter(@Nullable PlanName last) {
    List<PlanEntry> batch = new ArrayList<>();
    Iterator<PlanEntry> rest = mirror.plansAfter(last).iterator();
    while (rest.hasNext() && batch.size() < PLANS_PER_BATCH) {
      batch.add(rest.next());
    }
    batch.forEach(this::sync);
    if (rest.hasNext()) {
      loop.run(() -> syncAfter(batch.get(PLANS_PER_BATCH - 1).name()));
    }
  }
}
