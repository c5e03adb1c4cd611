package io.fenceline.cli.run;

import io.fenceline.api.LeaseClient;
import io.fenceline.cli.view.Exit;
import io.fenceline.core.status.Lease;
import io.fenceline.driver.Deadline;
import io.fenceline.model.command.SecondsText;
import io.fenceline.support.UserException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Starts a command on an active lease, and stops it when that can no longer be confirmed. */
public final class LeaseSupervisor {
  /**
   * The exit code when the command had to be stopped: EX_TEMPFAIL, since a later start may work.
   */
  private static final int EXIT_STOPPED = 75;

  private final LeaseClient question;
  private final SupervisorTimings timings;
  private final Consumer<String> log;
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();

  private sealed interface Event {}

  private record Confirmed(Deadline until) implements Event {}

  private record Unanswered(String why) implements Event {}

  private record Lost(String why) implements Event {}

  private record Signalled(String name) implements Event {}

  private record Exited() implements Event {}

  public LeaseSupervisor(LeaseClient question, SupervisorTimings timings, Consumer<String> log) {
    this.question = question;
    this.timings = timings;
    this.log = log;
  }

  /** Returns the exit code for this process, whose signals it takes over. */
  public int run(List<String> command) {
    LeaseClient.TimedResponse first = firstAnswer();
    Lease lease = first.lease();
    if (!lease.active()) {
      log.accept("not started: " + lease.detail());
      return (lease.known() ? Exit.NO : Exit.COULD_NOT_RUN).code();
    }
    SignalHandlers.install(name -> events.add(new Signalled(name)));
    SupervisedCommand workload = new SupervisedCommand(command, lease, timings);
    Optional<String> lost;
    try {
      lost = supervise(workload, lease, validUntil(first));
      lost.ifPresent(why -> log.accept("stopping the command: " + why));
    } finally {
      // Also when the command has exited by itself, since its children would go on without a lease.
      workload.stop();
    }
    return lost.isPresent() ? EXIT_STOPPED : workload.command().exitValue();
  }

  /**
   * A JVM's first request is slow, and can use up much of a short grace period. If it has used over
   * half, the lease is asked for again before the command starts.
   */
  private LeaseClient.TimedResponse firstAnswer() {
    LeaseClient.TimedResponse timedResponse = question.askUntilKnown(timings.startTimeout());
    if (timedResponse.lease().active()
        && validUntil(timedResponse).remaining().compareTo(timings.grace().dividedBy(2)) < 0) {
      timedResponse = question.ask();
    }
    if (timedResponse.lease().active() && validUntil(timedResponse).expired()) {
      throw new UserException("not started: the answer took longer than --grace");
    }
    return timedResponse;
  }

  /** Why the command must stop; empty if it has ended by itself. */
  @SuppressWarnings("FutureReturnValueIgnored") // If polling dies, the grace period runs out.
  private Optional<String> supervise(SupervisedCommand workload, Lease granted, Deadline until) {
    workload.command().onExit().thenRun(() -> events.add(new Exited()));
    workload.keeper().onExit().thenRun(() -> events.add(new Lost("its keeper process has gone")));
    ScheduledExecutorService asker = Executors.newSingleThreadScheduledExecutor();
    asker.scheduleWithFixedDelay(
        () -> events.add(ask(granted)),
        0,
        timings.pollInterval().toMillis(),
        TimeUnit.MILLISECONDS);
    try {
      return follow(workload.keeper(), until);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of("interrupted");
    } finally {
      asker.shutdownNow();
    }
  }

  private Optional<String> follow(KeeperProcess keeper, Deadline first)
      throws InterruptedException {
    Deadline until = first;
    String silence = "";
    while (true) {
      keeper.allow(until.remaining());
      Event event = events.poll(until.remaining().toNanos(), TimeUnit.NANOSECONDS);
      if (event == null || until.expired()) {
        return Optional.of("no answer for " + SecondsText.format(timings.grace()) + silence);
      } else if (event instanceof Confirmed confirmed) {
        until = confirmed.until();
        silence = "";
      } else if (event instanceof Unanswered unanswered) {
        silence = ": " + unanswered.why();
      } else if (event instanceof Signalled signal) {
        keeper.signal(signal.name());
      } else {
        return event instanceof Lost lost ? Optional.of(lost.why()) : Optional.empty();
      }
    }
  }

  private Event ask(Lease granted) {
    try {
      LeaseClient.TimedResponse timedResponse = question.ask();
      Lease lease = timedResponse.lease();
      if (!lease.known()) {
        return new Unanswered(lease.detail());
      } else if (!lease.active()) {
        return new Lost(lease.detail());
      }
      // The plan may have failed over and back between two polls. Only the generation shows that.
      return Objects.equals(lease.generation(), granted.generation())
          ? new Confirmed(validUntil(timedResponse))
          : new Lost(
              "it has generation %s, and the plan is now at %s"
                  .formatted(granted.generation(), lease.generation()));
    } catch (UserException silence) {
      return new Unanswered(String.valueOf(silence.getMessage()));
    }
  }

  private Deadline validUntil(LeaseClient.TimedResponse timedResponse) {
    return new Deadline(timedResponse.sentNanos() + timings.grace().toNanos());
  }
}
