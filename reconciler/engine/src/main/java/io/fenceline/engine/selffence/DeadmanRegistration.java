package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.DeadmanController.PlanSite;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.DeadmanStatus;
import io.fenceline.engine.device.DeviceCaller;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One plan's place on a dead-man switch. It takes that place only once the journal has the switch:
 * a later process must know that there is one to renew, and for whom.
 */
final class DeadmanRegistration {
  private final DeviceCaller shop;
  private final PlanSite planSite;
  private final Function<String, DeadmanRunner> runners;
  private final Runnable listener;
  private @Nullable DeadmanRunner runner;
  private @Nullable String device;
  private boolean journalled;
  private boolean syncing;
  private @Nullable String journalFailure;

  /** Counts the changes of device, so that a sync of the one before is not taken for this one's. */
  private long deviceChanges;

  /** Begins with the device that the journal had at start, if any. */
  DeadmanRegistration(
      DeviceCaller shop,
      PlanSite planSite,
      @Nullable String device,
      Function<String, DeadmanRunner> runners,
      Runnable listener) {
    this.shop = shop;
    this.planSite = planSite;
    this.device = device;
    this.journalled = device != null;
    this.runners = runners;
    this.listener = listener;
  }

  /** Takes the plan's claim, whose charge has been handed to the journal. */
  void update(@Nullable DeadmanDemand claim) {
    if (claim == null || !claim.target().device().equals(device)) {
      unregister();
      deviceChanges++;
      device = claim == null ? null : claim.target().device();
      journalled = false;
      journalFailure = null;
    }
    if (claim == null) {
      return;
    }
    if (claim.mustRun() && !journalled) {
      unregister();
      awaitJournal();
      return;
    }
    runner = runners.apply(claim.target().device());
    runner.register(planSite, claim, listener);
  }

  boolean isReleased() {
    return runner != null && runner.hasReleased(planSite);
  }

  DeadmanStatus status() {
    return runner == null ? new DeadmanStatus(null, journalFailure) : runner.status(planSite);
  }

  private void unregister() {
    if (runner != null) {
      runner.unregister(planSite);
      runner = null;
    }
  }

  private void awaitJournal() {
    if (syncing) {
      return;
    }
    syncing = true;
    long asked = deviceChanges;
    Runnable goOn =
        () -> {
          syncing = false;
          listener.run();
        };
    shop.loop()
        .when(
            shop.memory().synced(planSite.plan()),
            done -> {
              journalled = asked == deviceChanges;
              goOn.run();
            },
            cause -> {
              journalFailure = "the journal cannot be written: " + cause;
              shop.loop().retry(goOn);
            });
  }
}
