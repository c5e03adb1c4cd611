package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.CommitState;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Inspection;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.ReplicationUpkeep;
import io.fenceline.driver.RestartCheck;
import io.fenceline.driver.Restartable;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.StandbyStart;
import io.fenceline.driver.StartGate;
import io.fenceline.driver.Switchover;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.driver.SynchronousCommit;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The entry point for one data directory. Fence, unfence and standby run one at a time, because a
 * call that has outlived its deadline may still be running when the next one arrives.
 */
final class PostgresDevice
    implements StartGate,
        Standby,
        StandbyStart,
        ReadinessSource,
        ReplicationUpkeep,
        SynchronousCommit,
        Switchover,
        Restartable,
        Drillable {
  private final ReentrantLock changeLock = new ReentrantLock(true);

  /** The number of promotions that are running or waiting for the change lock. */
  private final AtomicInteger promotions = new AtomicInteger();

  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final PostgresStartGate gate;
  private final PostgresInstance instance;
  private final ServerRole role;
  private final StandbyLagCheck readiness;
  private final StandbyRejoin rejoin;
  private final PostgresSwitchover switchover;
  private final ServerRestart restart;
  private final SlotUpkeep slots;
  private final SynchronousCommits commits;
  private final PostgresDrill drill;

  /**
   * @param afterStep lets a test interrupt a rewind or rebuild at each of its steps
   */
  PostgresDevice(PostgresInstance instance, Consumer<DataDirRewrite.Step> afterStep) {
    this.directory = instance.directory();
    this.programs = instance.programs();
    this.gate = new PostgresStartGate(instance, changeLock::isLocked);
    this.role = new ServerRole(instance, gate);
    this.instance = instance;
    this.restart = new ServerRestart(instance, gate);
    this.slots = new SlotUpkeep(instance, changeLock);
    this.commits = new SynchronousCommits(instance, gate, changeLock);
    this.drill = new PostgresDrill(instance);
    this.readiness = new StandbyLagCheck(instance);
    this.rejoin = new StandbyRejoin(instance, role, afterStep);
    this.switchover = new PostgresSwitchover(instance, role, SwitchoverPreparation.STALL_LIMIT);
  }

  @Override
  public void findPrograms(Call call) {
    try {
      programs.ownerName(call.deadline());
      directory.version();
    } catch (DeviceException checkSaysWhy) {
      // The programs depend on the version in the data directory. If that cannot be read, the
      // doctor's check reports why.
      return;
    }
    programs.requireAll(call.deadline());
  }

  @Override
  public Reading check(Call call) {
    boolean wasPromoting = promotions.get() > 0;
    Reading reading = DeviceErrors.catchAsReading(() -> role.read(call.deadline()));
    // Until a promotion has written its marker, the server looks like any other standby.
    return reading.durable() && (wasPromoting || promotions.get() > 0)
        ? Reading.unknown("in recovery, but a promotion is under way")
        : reading;
  }

  @Override
  public SwitchoverCheck checkSwitchover(Call call) {
    return switchover.check(call);
  }

  @Override
  public Outcome prepareSwitchover(Call call) {
    return DeviceErrors.catchAsOutcome(() -> switchover.prepare(call));
  }

  @Override
  public Outcome finishArchiving(Call call) {
    return DeviceErrors.catchAsOutcome(() -> switchover.finishArchiving(call));
  }

  @Override
  public Outcome fenceCleanly(Call call) {
    return restart.interruptFor(() -> fence(call, () -> switchover.fenceCleanly(call)));
  }

  @Override
  public Outcome fence(Call call) {
    return restart.interruptFor(() -> fence(call, () -> Outcome.done(role.makeStandby(call))));
  }

  private Outcome fence(Call call, Supplier<Outcome> makeStandby) {
    switchover.cancelPreparation();
    rejoin.cancelCopy();
    return DeviceErrors.catchAsOutcome(
        () -> {
          // A rebuild holds the change lock for hours, but the server cannot take writes during it.
          // So if the server already reads as durably fenced, do not wait for the lock.
          if (directory.rewriteMarker().isPresent() || changeLock.isLocked()) {
            Reading now = check(call);
            if (now.durable()) {
              if (directory.rewriteMarker().isEmpty()) {
                gate.recordFence(call, () -> {});
              }
              // A promotion that started after the check may have missed the record. Wait for it,
              // and fence again.
              if (promotions.get() == 0) {
                return Outcome.done(now.detail());
              }
            }
          }
          return withChangeLock(call, makeStandby);
        });
  }

  @Override
  public Outcome unfence(Call call) {
    rejoin.cancelCopy();
    promotions.incrementAndGet();
    try {
      return restart.interruptFor(
          () -> DeviceErrors.catchAsOutcome(() -> withChangeLock(call, () -> promote(call))));
    } finally {
      promotions.decrementAndGet();
    }
  }

  private Outcome promote(Call call) {
    gate.requireNoLaterFence(call);
    slots.beforePromotion(call);
    return Outcome.done(role.makePrimary(call, () -> commits.beforePromotion(call)));
  }

  @Override
  public RestartCheck checkRestart(Call call) {
    return restart.check(call.deadline());
  }

  @Override
  public Outcome restart(Call call, BooleanSupplier ownsPlan) {
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> restart.run(call, ownsPlan)));
  }

  @Override
  public Outcome start(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> Outcome.done(role.startStandby(call.deadline()))));
  }

  @Override
  public Outcome startAsSource(Call call) {
    StandbyStarter starter = new StandbyStarter(instance);
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> Outcome.done(starter.startAsSource(call.deadline()))));
  }

  @Override
  public Outcome installGate(Call call) {
    return DeviceErrors.catchAsOutcome(() -> gate.install(call));
  }

  @Override
  public Outcome permitStandby(Call call) {
    return DeviceErrors.catchAsOutcome(() -> gate.permitStandby(call));
  }

  @Override
  public Outcome permitPrimary(Call call) {
    return DeviceErrors.catchAsOutcome(() -> gate.permitPrimary(call));
  }

  @Override
  public Outcome removeGate(Call call) {
    return DeviceErrors.catchAsOutcome(() -> gate.remove(call));
  }

  @Override
  public Outcome standby(Call call, boolean discardDiverged) {
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> rejoin.follow(call, discardDiverged)));
  }

  @Override
  public Outcome standbyInSteps(Call call, boolean discardDiverged) {
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> rejoin.step(call, discardDiverged)));
  }

  @Override
  public Outcome sealEmpty(Call call) {
    EmptyDataDir empty = new EmptyDataDir(instance.settings());
    return DeviceErrors.catchAsOutcome(
        () -> withChangeLock(call, () -> Outcome.done(empty.seal(programs, call.deadline()))));
  }

  @Override
  public StandbyRoute route(Call call) {
    try {
      return rejoin.route(call);
    } catch (DeviceException e) {
      return new StandbyRoute(StandbyRoute.Kind.UNKNOWN, DeviceText.messageOf(e));
    }
  }

  @Override
  public Readiness readiness(Call call) {
    return DeviceErrors.catchAsReadiness(() -> readiness.read(call));
  }

  /**
   * Throws if the position cannot be read. An empty result would let a failover skip its catch-up.
   */
  @Override
  public Optional<String> position(Call call) {
    return Optional.of(walOfStandby(call).finalPosition().toString());
  }

  private StoredWal walOfStandby(Call call) {
    instance.requireNoRewriteInProgress();
    StandbyProof proof = new StandbyProof(instance);
    boolean fenced =
        proof.isExiting()
            || (instance.postmaster().running().isPresent()
                ? proof.runsAsStandby()
                : proof.readStopped(call.deadline()).filter(Reading::durable).isPresent());
    if (!fenced) {
      throw new DeviceException("it is or may become a primary, so its history has no end yet");
    }
    return StoredWal.read(instance, call.deadline());
  }

  @Override
  public Outcome reach(Call call, String position) {
    return DeviceErrors.catchAsOutcome(
        () ->
            new StandbyCatchUp(
                    instance,
                    role,
                    call,
                    WalPosition.parse(position),
                    change -> withChangeLock(call, change))
                .run());
  }

  @Override
  public OptionalLong progress(Call call) {
    try {
      // WAL that has arrived counts before it is replayed, since a promotion replays all of it.
      return OptionalLong.of(walOfStandby(call).acknowledgedEnd().bytes());
    } catch (DeviceException e) {
      return OptionalLong.empty();
    }
  }

  @Override
  public Outcome maintainReplication(Call call) {
    // On a full disk the first part fails, and slots must still be dropped.
    Outcome named = DeviceErrors.catchAsOutcome(() -> commits.maintain(call));
    Outcome kept = DeviceErrors.catchAsOutcome(() -> slots.maintain(call));
    return named.kind() == Outcome.Kind.DONE ? kept : named;
  }

  @Override
  public CommitState readCommits(Call call) {
    return commits.read(call);
  }

  @Override
  public Outcome applyRequired(Call call) {
    return DeviceErrors.catchAsOutcome(() -> commits.apply(call));
  }

  @Override
  public Inspection inspect(Call call) {
    return PostgresInspection.ofServer(instance, call);
  }

  @Override
  public List<WorkloadProblem> inspectPeer(Call call) {
    return PostgresInspection.ofPeer(instance, call);
  }

  @Override
  public Optional<Duration> measureLag(Call call) {
    return drill.measureLag(call);
  }

  @Override
  public Outcome makeCopy(Call call, CopyProgress progress) {
    return DeviceErrors.catchAsOutcome(() -> drill.makeCopy(call, progress));
  }

  @Override
  public Outcome promoteCopy(Call call) {
    return DeviceErrors.catchAsOutcome(() -> drill.promoteCopy(call));
  }

  @Override
  public Outcome checkCopy(Call call, DrillCheck check) {
    return DeviceErrors.catchAsOutcome(() -> drill.checkCopy(call, check));
  }

  @Override
  public Outcome removeCopy(Call call) {
    return DeviceErrors.catchAsOutcome(() -> drill.removeCopy(call));
  }

  @Override
  public void close() {
    rejoin.cancel();
    switchover.cancelPreparation();
    instance.server().pool().close();
  }

  private Outcome withChangeLock(Call call, Supplier<Outcome> change) {
    if (!Deadlines.tryLock(changeLock, call.deadline().remaining())) {
      return Outcome.noAnswer("an earlier change to this server has not ended");
    }
    try {
      return call.deadline().expired() ? Outcome.noAnswer("no time was left") : change.get();
    } finally {
      changeLock.unlock();
    }
  }
}
