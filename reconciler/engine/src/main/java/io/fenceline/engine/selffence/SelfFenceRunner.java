package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.DeadmanController;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.LastSeenPlan;
import io.fenceline.core.selffence.SelfFenceController;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out one {@link SelfFenceController}'s decisions: one climb and one write at a time. */
final class SelfFenceRunner {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceRunner.class);

  private final DeviceCaller shop;
  private final PlanName plan;
  private final SiteName site;
  private final SelfFenceController controller;
  private final Alarm alarm;
  private final DeadmanRegistration deadman;
  private final SharedPowerOff sharedPowerOff;
  private @Nullable SelfFenceJournalEntry journalled;
  private boolean fencing;
  private boolean writing;
  private boolean ended;

  SelfFenceRunner(
      DeviceCaller shop,
      PlanName plan,
      SiteName site,
      @Nullable SelfFenceJournalEntry journalled,
      Function<String, DeadmanRunner> deadmanRunners,
      SharedPowerOff sharedPowerOff) {
    this.shop = shop;
    this.plan = plan;
    this.site = site;
    this.journalled = journalled;
    this.controller =
        new SelfFenceController(
            site, shop.self().name(), shop.self().incarnation(), journalled, shop.loop().now());
    this.alarm = new Alarm(shop.loop(), this::run);
    this.sharedPowerOff = sharedPowerOff;
    String running =
        Optional.ofNullable(journalled)
            .map(SelfFenceJournalEntry::running)
            .map(Target::device)
            .orElse(null);
    this.deadman =
        new DeadmanRegistration(
            shop, new DeadmanController.PlanSite(plan, site), running, deadmanRunners, this::run);
  }

  boolean agreesToPowerOff(Target power) {
    return controller.agreesToPowerOff(power, shop.loop().now());
  }

  void storeReachedDuringUpgrade() {
    PlanEntry entry = shop.mirror().plan(plan);
    boolean promised = entry.arming() != null && entry.arming().timings() != null;
    if (!promised && entry.state().filter(state -> state.isOwner(site)).isPresent()) {
      controller.storeReachedDuringUpgrade(shop.loop().now());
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
   * Ends it for good if it has nothing left to do. Woken after a later grant, it would contradict
   * the post that has taken its place.
   */
  boolean endIfIdle() {
    ended = !fencing && !writing && controller.journalEntry().isEmpty();
    return ended;
  }

  void run() {
    if (ended) {
      return;
    }
    PlanEntry entry = shop.mirror().plan(plan);
    LastSeenPlan lastSeen = lastSeen(entry);
    Duration now = shop.loop().now();
    controller.observe(lastSeen, now);
    if (!fencing
        && lastSeen.storeReachable()
        && !controller.mustFence(now)
        && controller.journalEntry().filter(SelfFenceJournalEntry::fenced).isEmpty()) {
      shop.lastKnown().selfFenceUndone(plan, site);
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
    controller.nextWakeUp(now).ifPresent(due -> alarm.set(due.minus(now)));
    shop.ports().observer().selfFenceIn(plan, site, controller.timeUntilFence(now).orElse(null));
  }

  private void updateJournalAndDeadman(Duration now) {
    DeadmanDemand claim = controller.updateDeadmanDemand(now).orElse(null);
    SelfFenceJournalEntry journalEntry =
        controller.journalEntry().filter(found -> !found.isEmpty()).orElse(null);
    if (!Objects.equals(journalEntry, journalled)) {
      journalled = journalEntry;
      shop.memory().writeSelfFenceEntry(plan, site, journalEntry);
    }
    deadman.update(claim);
  }

  private LastSeenPlan lastSeen(PlanEntry entry) {
    ClusterMembers members = shop.mirror().members();
    ClusterMembers.SeenHeartbeat own = members.heartbeats().get(shop.self().name());
    boolean ahead = shop.memory().isAheadOfStore(plan);
    return new LastSeenPlan(
        ahead ? null : entry.state().orElse(null),
        entry.arming(),
        members.connectivity().currentAsOf(),
        ahead && own != null && own.value().remembered().containsKey(plan),
        members.connectivity().isCurrent(shop.loop().now()));
  }

  private void fence() {
    SelfFenceJournalEntry journalEntry = controller.journalEntry().orElseThrow();
    if (!journalEntry.fenced()) {
      LOG.error("{}: no report has counted in time, so this node is fencing {}", plan, site);
    }
    fencing = true;
    shop.lastKnown().selfFenceBegan(plan, site);
    new SelfFenceEscalation(
            shop,
            plan,
            journalEntry,
            controller,
            sharedPowerOff,
            result -> {
              fencing = false;
              controller.fenceEnded(journalEntry.generation(), result, shop.loop().now());
              run();
            })
        .start();
  }

  // It takes effect only when the mirror shows it. The state's revision stands for the site's
  // ownership.
  private void writeArming(PlanEntry entry, ArmingRecord arming) {
    writing = true;
    String key = StoreKeys.armed(plan);
    Transaction transaction =
        new Transaction(
            List.of(
                shop.self().holdsName(),
                entry.stateUnchanged(),
                Stored.unchanged(key, entry.armed())),
            List.of(RecordCodec.put(key, arming)));
    shop.loop()
        .when(
            shop.store().commit(transaction),
            result -> {
              boolean seenSince = !shop.mirror().plan(plan).equals(entry);
              shop.loop()
                  .after(
                      seenSince ? Duration.ZERO : Loop.RETRY_DELAY,
                      () -> {
                        writing = false;
                        run();
                      });
            });
  }
}
