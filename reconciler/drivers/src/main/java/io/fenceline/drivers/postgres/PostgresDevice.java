package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.StartGate;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.Text;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One data directory. Its changes take turns, since a late call may overlap the next. */
final class PostgresDevice implements StartGate, Standby, ReadinessSource, Replication {
  /** Only a new login shows that the postmaster still serves, and that the password still works. */
  private static final Duration SESSION_LIFETIME = Duration.ofSeconds(10);

  private final ReentrantLock changing = new ReentrantLock(true);

  /** Promotions that are running or waiting for their turn. */
  private final AtomicInteger promotions = new AtomicInteger();

  private final DataDirectory directory;
  private final Programs programs;
  private final ServerGate gate;
  private final PsqlSession session = new PsqlSession(SESSION_LIFETIME);
  private final Instance instance;
  private final Shape shape;
  private final Shape repeatedCheck;
  private final ReadinessCheck readiness;
  private final Standing standing;
  private final Rejoin rejoin;

  PostgresDevice(Instance instance, Consumer<Rewrite.Step> progress) {
    this.directory = instance.directory();
    this.programs = instance.programs();
    this.gate = new ServerGate(instance, changing::isLocked);
    this.shape = new Shape(instance, gate);
    this.instance = instance;
    Instance reading = instance.through(session);
    this.repeatedCheck = new Shape(reading, gate);
    this.readiness = new ReadinessCheck(reading);
    this.standing = new Standing(instance);
    this.rejoin = new Rejoin(instance, shape, progress);
  }

  @Override
  public void findPrograms(Call call) {
    try {
      programs.ownerName(call.deadline());
      directory.version();
    } catch (DeviceException checkSaysWhy) {
      // Which version's programs to look for is written in the data directory.
      return;
    }
    programs.findAll(call.deadline());
  }

  @Override
  public Reading check(Call call) {
    boolean wasPromoting = promotions.get() > 0;
    Reading reading = Attempts.reading(() -> repeatedCheck.read(call.deadline()));
    // Until a promotion has written its marker, the server looks like any other standby.
    return reading.durable() && (wasPromoting || promotions.get() > 0)
        ? Reading.unknown("in recovery, but a promotion is under way")
        : reading;
  }

  @Override
  public Outcome fence(Call call) {
    return Attempts.outcome(
        () -> {
          // A rebuild can take hours, and is fenced all the while.
          if (directory.seal().isPresent() || changing.isLocked()) {
            Reading now = check(call);
            if (now.durable()) {
              if (directory.seal().isEmpty()) {
                gate.recordFence(call, () -> {});
              }
              // A promotion that has just begun may not have seen the record.
              if (promotions.get() == 0) {
                return Outcome.done(now.detail());
              }
            }
          }
          return inTurn(call, () -> Outcome.done(shape.makeStandby(call)));
        });
  }

  @Override
  public Outcome unfence(Call call) {
    promotions.incrementAndGet();
    try {
      return Attempts.outcome(() -> inTurn(call, () -> Outcome.done(shape.makePrimary(call))));
    } finally {
      promotions.decrementAndGet();
    }
  }

  @Override
  public Outcome installGate(Call call) {
    return Attempts.outcome(() -> gate.install(call));
  }

  @Override
  public Outcome permitStandby(Call call) {
    return Attempts.outcome(() -> gate.permitStandby(call));
  }

  @Override
  public Outcome permitPrimary(Call call) {
    return Attempts.outcome(() -> gate.permitPrimary(call));
  }

  @Override
  public Outcome removeGate(Call call) {
    return Attempts.outcome(() -> gate.remove(call));
  }

  @Override
  public Outcome standby(Call call, boolean discardDiverged) {
    return Attempts.outcome(() -> inTurn(call, () -> rejoin.follow(call, discardDiverged)));
  }

  @Override
  public StandbyRoute route(Call call) {
    try {
      return rejoin.route(call);
    } catch (DeviceException e) {
      return new StandbyRoute(StandbyRoute.Kind.UNKNOWN, Text.of(e));
    }
  }

  @Override
  public Readiness readiness(Call call) {
    return Attempts.readiness(() -> readiness.read(call));
  }

  /** Never empty, which would let a move skip its catch-up: a failure is thrown. */
  @Override
  public Optional<String> position(Call call) {
    return Optional.of(standing.position(call.deadline()).toString());
  }

  @Override
  public Outcome reach(Call call, String position) {
    return Attempts.outcome(
        () ->
            new StandbyCatchUp(
                    instance, shape, call, Position.parse(position), change -> inTurn(call, change))
                .run());
  }

  @Override
  public OptionalLong progress(Call call) {
    try {
      return standing.progress(call.deadline());
    } catch (DeviceException e) {
      return OptionalLong.empty();
    }
  }

  @Override
  public void close() {
    session.close();
    readiness.close();
  }

  private Outcome inTurn(Call call, Supplier<Outcome> change) {
    try {
      if (!changing.tryLock(call.deadline().remaining().toNanos(), TimeUnit.NANOSECONDS)) {
        return Outcome.noAnswer("an earlier change to this server has not ended");
      }
    } catch (InterruptedException e) {
      throw Waiting.interrupted();
    }
    try {
      return call.deadline().expired() ? Outcome.noAnswer("no time was left") : change.get();
    } finally {
      changing.unlock();
    }
  }
}
