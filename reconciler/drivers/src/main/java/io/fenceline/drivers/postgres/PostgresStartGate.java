package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.FenceRecord;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Decides when a server gets its {@link PermitFile}, which it needs in order to start after a
 * reboot. A standby, or a server that is running already, gets one at once. A stopped primary gets
 * one only while its site holds the lease, and only if no later fence is on record.
 */
final class PostgresStartGate {
  private static final String FENCE_RECORD = "fenceline.fenced";

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final PermitFile permit;
  private final FenceRecord fenceRecord;
  private final ServerAutostart autostart;
  private final BooleanSupplier changeUnderWay;
  private volatile boolean hasFenced;

  /**
   * @param changeUnderWay whether a fence, promotion or rejoin is running. That change then starts
   *     the server, and the gate does not
   */
  PostgresStartGate(PostgresInstance instance, BooleanSupplier changeUnderWay) {
    this.instance = instance;
    this.directory = instance.directory();
    this.permit = instance.permit();
    this.fenceRecord =
        new FenceRecord(
            directory.path().resolve(FENCE_RECORD),
            // A damaged record counts as none, and the next fence replaces it.
            () -> directory.read(FENCE_RECORD).filter(FenceRecord::isWellFormed),
            text -> directory.write(FENCE_RECORD, text));
    this.autostart = new ServerAutostart(instance);
    this.changeUnderWay = changeUnderWay;
  }

  Outcome install(Call call) {
    return locked(
        call,
        () -> {
          grantIfRunningOrStandby(call.deadline());
          permit.install();
          return Outcome.done("the start gate is in " + permit.config().path());
        });
  }

  Outcome permitStandby(Call call) {
    return ifGated(
        call,
        () -> {
          grantIfRunningOrStandby(call.deadline());
          permit.install();
          return permit.isGranted()
              ? startIfDue(call.deadline())
              : Outcome.failed(
                  "it would start as a primary, so it waits until etcd confirms that its site owns the plan. If etcd cannot be brought back, run on this host: fenceline release "
                      + call.plan());
        });
  }

  Outcome permitPrimary(Call call) {
    return ifGated(
        call,
        () -> {
          if (fenceRecord.hasLaterFence(call)) {
            if (!isRunning() || directory.has(DataDirectory.STANDBY_SIGNAL)) {
              return Outcome.failed(fenceRecord.whyRefused(call) + " and start PostgreSQL");
            }
            // A running primary was promoted by hand, and then adopted by a new store whose
            // generations started again. The record is out of date.
            directory.delete(FENCE_RECORD);
          }
          grantIfRunningOrStandby(call.deadline());
          if (!permit.isGranted()) {
            if (call.deadline().expired()) {
              return Outcome.noAnswer("the lease ran out before the permit could be written");
            }
            permit.grantWithStartDue();
          }
          permit.install();
          return startIfDue(call.deadline());
        });
  }

  Outcome remove(Call call) {
    instance.requireNoRewriteInProgress();
    if (!permit.includedPermits().isEmpty()) {
      directory.runLocked(call.deadline(), permit::remove);
    }
    directory.delete(FENCE_RECORD);
    autostart.forget();
    return Outcome.done("there is no start gate in " + permit.config().path());
  }

  /**
   * Takes a fence's first step and records its generation, both under the lock. If the disk is full
   * or the lock is stuck, the step is taken without the record: the primary must still be stopped.
   */
  void recordFence(Call call, Runnable firstStep) {
    hasFenced = true;
    try {
      directory.runLocked(
          call.deadline(),
          () -> {
            firstStep.run();
            fenceRecord.raise(call);
          });
    } catch (DeviceException notRecorded) {
      firstStep.run();
    }
  }

  /**
   * Refuses a delayed promotion that a later fence has overtaken. A call cannot outlive its node's
   * process, so only a fence by this process counts. An older record may be from before the plan's
   * generations started again.
   */
  void requireNoLaterFence(Call call) {
    if (hasFenced) {
      fenceRecord.requireNoLaterFence(call);
    }
  }

  /**
   * Installs the gate and grants the permit. A failure must not stop a promotion, so it is returned
   * as text to add to the outcome.
   */
  String installForPromotion(Deadline deadline) {
    try {
      directory.runLocked(
          deadline,
          () -> {
            directory.delete(FENCE_RECORD);
            permit.grant();
            permit.install();
            autostart.noteRunning();
          });
      return "";
    } catch (DeviceException e) {
      return "; its start gate could not be installed: " + DeviceText.messageOf(e);
    }
  }

  private Outcome ifGated(Call call, Supplier<Outcome> work) {
    Outcome ungated = Outcome.done("it has no start gate");
    // The gate may be removed while this call waits for the lock, and must then stay away.
    return directory.rewriteMarker().isEmpty() && permit.includedPermits().isEmpty()
        ? ungated
        : locked(call, () -> permit.includedPermits().isEmpty() ? ungated : work.get());
  }

  private Outcome locked(Call call, Supplier<Outcome> work) {
    if (directory.rewriteMarker().isPresent()) {
      // A rewind or rebuild is replacing its files, and will leave a standby, which is safe to
      // permit.
      permit.grant();
      return Outcome.done("sealed for a rewind or rebuild");
    }
    return directory.locked(call.deadline(), work);
  }

  /** Permits a server that is running already, or that can only start as a standby. */
  private void grantIfRunningOrStandby(Deadline deadline) {
    if (isRunning()) {
      permit.grant();
      autostart.noteRunning();
    } else if (!permit.isGranted()) {
      instance.requireProcessVisible(deadline);
      if (new StandbyProof(instance).startsAsStandby()) {
        instance.postmaster().suspendStreamingIfFormerPrimary(deadline);
        permit.grantWithStartDue();
      }
    } else if (!permit.isStartDue() && !changeUnderWay.getAsBoolean()) {
      autostart.noteStopped(deadline);
    }
  }

  private Outcome startIfDue(Deadline deadline) {
    if (!permit.isStartDue() || changeUnderWay.getAsBoolean()) {
      return Outcome.done("permitted to start");
    }
    boolean start = autostart.isMeantToRun();
    if (start) {
      try {
        autostart.start(deadline);
      } catch (DeviceException e) {
        permit.grantWithStartDue();
        throw e;
      }
      autostart.noteRunning();
    }
    permit.grant();
    return Outcome.done(start ? "permitted and started" : "permitted, and left stopped as it was");
  }

  private boolean isRunning() {
    return PidFile.live(directory).isPresent();
  }
}
