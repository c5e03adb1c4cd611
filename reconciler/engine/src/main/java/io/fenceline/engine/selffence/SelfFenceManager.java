package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.DeadmanController;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.LastSeenPlan;
import io.fenceline.core.selffence.SelfFenceController;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs self-fencing on this node, for {@code NodeAgent}. It has a {@link SelfFenceRunner} for each
 * of the node's sites that owns a plan, or did and may still have to be fenced, and a {@link
 * DeadmanRunner} for each switch. The protocol is described in {@link io.fenceline.core.selffence}.
 */
public final class SelfFenceManager {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceManager.class);

  /**
   * A stopping node fences its sites if the store has not acknowledged their disarm in this time.
   */
  private static final Duration SHUTDOWN_DISARM_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration SHUTDOWN_POLL_INTERVAL = Duration.ofMillis(50);

  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final NodeObserver observer;
  private final LastKnownLeases leases;
  private final Map<PlanName, Map<SiteName, SelfFenceRunner>> runners = new TreeMap<>();
  private final Map<String, DeadmanRunner> deadmanRunners = new HashMap<>();
  private final SharedPowerOff sharedPowerOff;
  private @Nullable Duration shutdownDeadline;

  public SelfFenceManager(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices,
      NodeObserver observer,
      LastKnownLeases leases) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.devices = devices;
    this.observer = observer;
    this.leases = leases;
    this.sharedPowerOff = new SharedPowerOff(loop, journal, this::agreesToPowerOff);
  }

  /** All runners are made before any runs, because one may ask the others about a shared device. */
  public void resumeFromJournal() {
    journal
        .selfFenceEntriesAtStart()
        .forEach(
            (plan, entries) ->
                entries.forEach(entry -> ensureRunner(plan, entry.site().name(), entry)));
    all().forEach(SelfFenceRunner::run);
  }

  public void sync(PlanEntry entry) {
    PlanState state = entry.state().orElse(null);
    SiteName owner = state == null ? null : state.ownership().owner();
    if (state != null && owner != null && state.plan().site(owner).node().equals(self.name())) {
      // After a commit has disabled self-fencing, a record may still have to be withdrawn.
      ArmingRecord arming = entry.arming();
      if (state.plan().fencing().selfFence().enabled() || (arming != null && arming.isFor(state))) {
        ensureRunner(entry.name(), owner, null);
      }
    }
    run(entry.name());
  }

  /** A heartbeat has come back. It counts for every plan that this node's sites still own. */
  public void heartbeatConfirmed() {
    List.copyOf(runners.keySet()).forEach(this::run);
  }

  public void storeReachedDuringUpgrade() {
    all().forEach(SelfFenceRunner::storeReachedDuringUpgrade);
  }

  /** Disarms every site, or fences those that cannot be disarmed, and then calls back. */
  public void shutDown(Runnable then) {
    Duration until = loop.now().plus(SHUTDOWN_DISARM_TIMEOUT);
    shutdownDeadline = until;
    all().forEach(runner -> runner.beginShutdown(until));
    awaitShutdown(then);
  }

  private void awaitShutdown(Runnable then) {
    if (all().stream().allMatch(SelfFenceRunner::isShutdownComplete)) {
      then.run();
    } else {
      loop.after(SHUTDOWN_POLL_INTERVAL, () -> awaitShutdown(then));
    }
  }

  private void run(PlanName plan) {
    Map<SiteName, SelfFenceRunner> ofPlan = runners.get(plan);
    if (ofPlan != null) {
      ofPlan.values().forEach(SelfFenceRunner::run);
      ofPlan.values().removeIf(SelfFenceRunner::endIfIdle);
      if (ofPlan.isEmpty()) {
        runners.remove(plan);
      }
    }
  }

  private void ensureRunner(
      PlanName plan, SiteName site, @Nullable SelfFenceJournalEntry journalled) {
    Map<SiteName, SelfFenceRunner> ofPlan = runners.computeIfAbsent(plan, name -> new TreeMap<>());
    if (!ofPlan.containsKey(site)) {
      SelfFenceRunner runner = new SelfFenceRunner(plan, site, journalled);
      Optional.ofNullable(shutdownDeadline).ifPresent(runner::beginShutdown);
      ofPlan.put(site, runner);
    }
  }

  private DeadmanRunner deadmanRunner(String device) {
    return deadmanRunners.computeIfAbsent(
        device, id -> new DeadmanRunner(loop, journal, devices, () -> deadmanRunners.remove(id)));
  }

  private boolean agreesToPowerOff(PlanName plan, Target power) {
    return runners.getOrDefault(plan, Map.of()).values().stream()
        .anyMatch(runner -> runner.agreesToPowerOff(power));
  }

  private List<SelfFenceRunner> all() {
    return runners.values().stream().flatMap(plan -> plan.values().stream()).toList();
  }

  /**
   * Carries out the decisions of one {@link SelfFenceController}. It has at most one escalation and
   * one write of the arming record in flight.
   */
  private final class SelfFenceRunner {

    private final PlanName plan;
    private final SiteName site;
    private final SelfFenceController controller;
    private final Alarm alarm;
    private final DeadmanRegistration deadman;
    private @Nullable SelfFenceJournalEntry journalled;
    private boolean fencing;
    private boolean writing;
    private boolean ended;

    SelfFenceRunner(PlanName plan, SiteName site, @Nullable SelfFenceJournalEntry journalled) {
      this.plan = plan;
      this.site = site;
      this.journalled = journalled;
      this.controller =
          new SelfFenceController(site, self.name(), self.incarnation(), journalled, loop.now());
      this.alarm = new Alarm(loop, this::run);
      String running =
          Optional.ofNullable(journalled)
              .map(SelfFenceJournalEntry::running)
              .map(Target::device)
              .orElse(null);
      this.deadman =
          new DeadmanRegistration(
              loop,
              journal,
              new DeadmanController.PlanSite(plan, site),
              running,
              SelfFenceManager.this::deadmanRunner,
              this::run);
    }

    boolean agreesToPowerOff(Target power) {
      return controller.agreesToPowerOff(power, loop.now());
    }

    void storeReachedDuringUpgrade() {
      PlanEntry entry = mirror.plan(plan);
      boolean promised = entry.arming() != null && entry.arming().timings() != null;
      if (!promised && entry.state().filter(state -> state.isOwner(site)).isPresent()) {
        controller.storeReachedDuringUpgrade(loop.now());
        run();
      }
    }

    void beginShutdown(Duration until) {
      controller.beginShutdown(until);
      run();
    }

    boolean isShutdownComplete() {
      return !fencing && controller.isShutdownComplete();
    }

    /**
     * Ends the runner for good if it has nothing left to do. A later grant gets a new runner, and a
     * late timer of this one must not act beside it.
     */
    boolean endIfIdle() {
      ended = !fencing && !writing && controller.journalEntry().isEmpty();
      return ended;
    }

    /**
     * Shows the controller the mirror, and does what it then asks. It may be called at any time.
     */
    void run() {
      if (ended) {
        return;
      }
      PlanEntry entry = mirror.plan(plan);
      LastSeenPlan lastSeen = lastSeen(entry);
      Duration now = loop.now();
      controller.observe(lastSeen, now);
      if (!fencing
          && lastSeen.storeReachable()
          && !controller.mustFence(now)
          && controller.journalEntry().filter(SelfFenceJournalEntry::fenced).isEmpty()) {
        leases.selfFenceUndone(plan, site);
      }
      if (!fencing && controller.beginFence(now)) {
        fence();
      }
      updateJournalAndDeadman(now);
      if (deadman.isReleased()) {
        controller.deadmanReleased();
        deadman.update(null);
        updateJournalAndDeadman(now);
      }
      if (!writing && lastSeen.storeReachable()) {
        controller.armingToWrite(deadman.status()).ifPresent(arming -> writeArming(entry, arming));
      }
      controller.nextWakeUp(now).ifPresent(alarm::setAt);
      observer.selfFenceIn(plan, site, controller.timeUntilFence(now).orElse(null));
    }

    /** The journal comes first, because {@link DeadmanRegistration} waits for that write. */
    private void updateJournalAndDeadman(Duration now) {
      DeadmanDemand demand = controller.updateDeadmanDemand(now).orElse(null);
      SelfFenceJournalEntry journalEntry =
          controller.journalEntry().filter(found -> !found.isEmpty()).orElse(null);
      if (!Objects.equals(journalEntry, journalled)) {
        journalled = journalEntry;
        journal.writeSelfFenceEntry(plan, site, journalEntry);
      }
      deadman.update(demand);
    }

    private LastSeenPlan lastSeen(PlanEntry entry) {
      ClusterMembers members = mirror.members();
      ClusterMembers.SeenHeartbeat own = members.heartbeats().get(self.name());
      boolean ahead = journal.isAheadOfStore(plan);
      return new LastSeenPlan(
          journal.trustedState(entry).orElse(null),
          entry.arming(),
          members.connectivity().currentAsOf(),
          ahead && own != null && own.value().remembered().containsKey(plan),
          members.connectivity().isCurrent(loop.now()));
    }

    private void fence() {
      SelfFenceJournalEntry journalEntry = controller.journalEntry().orElseThrow();
      if (!journalEntry.fenced()) {
        LOG.error(
            "{}: {}, so this node is fencing {}", plan, controller.fenceCause(loop.now()), site);
      }
      fencing = true;
      leases.selfFenceBegan(plan, site);
      new SelfFenceEscalation(
              loop,
              devices,
              plan,
              journalEntry,
              controller,
              sharedPowerOff,
              result -> {
                fencing = false;
                controller.fenceEnded(journalEntry.generation(), result, loop.now());
                run();
              })
          .start();
    }

    /**
     * The guard on the plan's state makes the write fail if the site has been revoked meanwhile.
     * The commit's result is not used: the controller believes a record only once the mirror shows
     * it.
     */
    private void writeArming(PlanEntry entry, ArmingRecord arming) {
      writing = true;
      String key = StoreKeys.armed(plan);
      Transaction transaction =
          new Transaction(
              List.of(
                  self.holdsName(), entry.stateUnchanged(), Stored.unchanged(key, entry.armed())),
              List.of(RecordCodec.put(key, arming)));
      loop.when(
          store.commit(transaction),
          result -> {
            boolean seenSince = !mirror.plan(plan).equals(entry);
            loop.after(
                seenSince ? Duration.ZERO : Loop.RETRY_DELAY,
                () -> {
                  writing = false;
                  run();
                });
          });
    }
  }
}
