package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Switchover;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The {@link Switchover} calls of {@link PostgresDevice}, which cut long work into short steps. */
final class PostgresSwitchover {
  /** Each step is a line for the operator. An ordinary fence may have to wait for one. */
  private static final Duration STEP_TIME = Duration.ofSeconds(3);

  private final PostgresInstance instance;
  private final ServerRole role;
  private final HandoverCheck check;
  private final SavedWalArchiver archiver;
  private final Duration stallLimit;
  private @Nullable SwitchoverPreparation preparation;

  PostgresSwitchover(PostgresInstance instance, ServerRole role, Duration stallLimit) {
    this.instance = instance;
    this.role = role;
    this.check = new HandoverCheck(instance, new DiskCheck(instance.directory()));
    this.archiver = new SavedWalArchiver(instance);
    this.stallLimit = stallLimit;
  }

  SwitchoverCheck check(Call call) {
    return new SwitchoverCheck(check.obstacles(call), new UnreplicatedData(instance, call).list());
  }

  Outcome prepare(Call call) {
    return preparationFor(call).await(step(call));
  }

  private synchronized SwitchoverPreparation preparationFor(Call call) {
    if (preparation == null || !preparation.serves(call)) {
      cancelPreparation();
      preparation = new SwitchoverPreparation(check, call, stallLimit);
      preparation.start();
    }
    return preparation;
  }

  synchronized void cancelPreparation() {
    if (preparation != null) {
      preparation.cancel();
    }
  }

  /** The caller holds the change lock. A stop that is stuck is forced, and the outcome says so. */
  Outcome fenceCleanly(Call call) {
    Postmaster postmaster = instance.postmaster();
    StringBuilder remark = new StringBuilder();
    try {
      String done =
          role.makeStandby(
              call,
              deadline -> {
                StopResult stop =
                    postmaster.stopCleanly(step(call), new StandbyProof(instance)::isExiting);
                if (stop.kind() == StopResult.Kind.IN_PROGRESS) {
                  throw new StillStopping(stop.detail());
                } else if (stop.kind() == StopResult.Kind.STUCK) {
                  remark.append("; the stop was not clean: " + stop.detail());
                  postmaster.stopImmediately(deadline);
                }
              });
      return Outcome.done(done + remark);
    } catch (StillStopping stopping) {
      return Outcome.inProgress(stopping.detail);
    } catch (NoAnswerException slow) {
      // A step is short, and a loaded host may use it up just to send the signal.
      if (postmaster.running().filter(PidFile::stopping).isPresent() && remark.isEmpty()) {
        return Outcome.inProgress("the shutdown has begun");
      }
      throw slow;
    }
  }

  Outcome finishArchiving(Call call) {
    return archiver.advance(step(call), call.deadline());
  }

  private static Deadline step(Call call) {
    return Deadlines.cappedAt(Deadlines.share(call.deadline(), 2), STEP_TIME);
  }

  /** Leaves the fence before the steps that need a stopped server. */
  private static final class StillStopping extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String detail;

    StillStopping(String detail) {
      super(detail, null, false, false);
      this.detail = detail;
    }
  }
}
