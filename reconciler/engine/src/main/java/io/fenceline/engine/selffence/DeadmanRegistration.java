package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.DeadmanController.PlanSite;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.DeadmanStatus;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.support.Loop;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One plan's use of a dead-man switch. It passes the plan's demand to the switch's {@link
 * DeadmanRunner}, but only once the journal has that switch on disk. If the switch were armed first
 * and the node then crashed, the next process would not know to renew it, and the host would stop.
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

  /** Lets a journal sync that was begun for an earlier device be told from one for this device. */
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

  /** Passes a demand on, or with null withdraws it. Its journal entry must have been written. */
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
