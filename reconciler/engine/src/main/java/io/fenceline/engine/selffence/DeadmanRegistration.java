package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.DeadmanController.PlanSite;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.DeadmanStatus;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.support.Loop;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One plan's place on a dead-man switch. It takes that place only once the journal has the switch:
 * a later process must know that there is one to renew, and for whom.
 */
final class DeadmanRegistration {
  private final Loop loop;
  private final NodeJournal journal;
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
      Loop loop,
      NodeJournal journal,
      PlanSite planSite,
      @Nullable String device,
      Function<String, DeadmanRunner> runners,
      Runnable listener) {
    this.loop = loop;
    this.journal = journal;
    this.planSite = planSite;
    this.device = device;
    this.journalled = device != null;
    this.runners = runners;
    this.listener = listener;
  }

  /** Takes the plan's demand, whose charge has been handed to the journal. */
  void update(@Nullable DeadmanDemand demand) {
    if (demand == null || !demand.target().device().equals(device)) {
      unregister();
      deviceChanges++;
      device = demand == null ? null : demand.target().device();
      journalled = false;
      journalFailure = null;
    }
    if (demand == null) {
      return;
    }
    if (demand.mustRun() && !journalled) {
      unregister();
      awaitJournal();
      return;
    }
    runner = runners.apply(demand.target().device());
    runner.register(planSite, demand, listener);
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
    loop.when(
        journal.sync(planSite.plan()),
        done -> {
          journalled = asked == deviceChanges;
          goOn.run();
        },
        cause -> {
          journalFailure = "the journal cannot be written: " + cause;
          loop.retry(goOn);
        });
  }
}
