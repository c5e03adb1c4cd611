package io.fenceline.server.release;

import io.fenceline.api.ApiRequest;
import io.fenceline.core.replication.ManagedPrimary;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Carries out {@code fenceline relax --local}, whether or not the node is running. The record comes
 * before the change, so that the in-sync set is voided even if this process dies between the two.
 * {@link RelaxGuard} is the node's half.
 */
public final class LocalRelax {
  /** The node holds the lock for one driver call at most. */
  private static final Duration LOCK_WAIT = Duration.ofSeconds(60);

  private static final Duration RETRY_DELAY = Duration.ofMillis(50);

  /** Whether it worked, and what to tell the operator. */
  public record Result(boolean done, List<String> lines) {}

  private final Path journal;
  private final RelaxRecords records;
  private final PlanName plan;

  public LocalRelax(Path dataDir, PlanName plan) {
    this.journal = dataDir.resolve("journal.db");
    this.records = new RelaxRecords(dataDir);
    this.plan = plan;
  }

  @SuppressWarnings("try")
  public Result begin(Devices devices, String who, ApiRequest.Relax request) {
    List<Devices.Task> tasks = tasks();
    for (Devices.Task task : tasks) {
      // A record would void the in-sync set for nothing, just when a failover needs it.
      Reading reading = devices.perform(task.withAction(Action.CHECK)).join().reading();
      if (reading != null
          && (reading.state() == FenceState.FENCED
              || (reading.state() == FenceState.UNKNOWN && reading.qualifier() != null))) {
        throw new UserException(
            "nothing was changed, because %s does not read as a running primary: %s"
                .formatted(name(task), reading.detail()));
      }
    }
    try (RelaxRecords.Lock lock = awaitLock()) {
      Instant until = Instant.now().plus(request.seconds());
      records.write(
          plan,
          new RelaxRecords.Entry(
              tasks.get(0).site(),
              who,
              Objects.requireNonNullElse(request.reason(), ""),
              Objects.requireNonNullElse(request.tag(), ""),
              until));
      return release(tasks, devices, request.seconds());
    } catch (IOException e) {
      throw UserException.of(
          "no commit was released, since " + records.file(plan) + " cannot be written", e);
    }
  }

  /** The record stays, because the store must still hear that commits were released. */
  @SuppressWarnings("try")
  public Result end() {
    try {
      if (records.read(plan).isPresent()) {
        try (RelaxRecords.Lock lock = awaitLock()) {
          RelaxRecords.Entry was = records.read(plan).orElse(null);
          if (was != null) {
            records.write(
                plan,
                new RelaxRecords.Entry(was.site(), was.who(), was.why(), was.tag(), Instant.EPOCH));
            return new Result(
                true, List.of(plan + ": the node may make commits wait for the standbys again"));
          }
        }
      }
    } catch (IOException e) {
      throw UserException.of("cannot change " + records.file(plan), e);
    }
    throw new UserException(
        "%s has no local relax on this host. If its node has already reported one, run: %s"
            .formatted(plan, Remedy.endRelax(plan).text()));
  }

  private Result release(List<Devices.Task> tasks, Devices devices, Duration length) {
    List<String> lines = new ArrayList<>();
    boolean done = true;
    for (Devices.Task task : tasks) {
      Outcome outcome = apply(task, devices);
      done &= outcome.kind() == Outcome.Kind.DONE;
      lines.add(
          outcome.kind() == Outcome.Kind.DONE
              ? "%s: commits at %s wait for no standby, for %s"
                  .formatted(plan, name(task), SecondsText.format(length))
              : "%s: could not release the commits at %s: %s"
                  .formatted(plan, name(task), outcome.detail()));
    }
    lines.add("");
    lines.add(
        "WARNING: until this host's node reaches etcd, the other nodes still take the standbys");
    lines.add(
        "to be in sync. A failover before then loses what this primary acknowledges from now on.");
    lines.add("Only the node makes commits wait again, so the time can run over while it is down.");
    lines.add("Recorded in " + records.file(plan) + ".");
    return new Result(done, lines);
  }

  private static Outcome apply(Devices.Task task, Devices devices) {
    Deadline deadline = Deadline.after(task.timeout());
    while (true) {
      Outcome outcome = Objects.requireNonNull(devices.perform(task).join().outcome());
      if (outcome.kind() != Outcome.Kind.IN_PROGRESS || deadline.expired()) {
        return outcome;
      }
      LockSupport.parkNanos(RETRY_DELAY.toNanos());
    }
  }

  private RelaxRecords.Lock awaitLock() throws IOException {
    Deadline deadline = Deadline.after(LOCK_WAIT);
    while (!deadline.expired()) {
      RelaxRecords.Lock lock = records.tryLock(plan);
      if (lock != null) {
        return lock;
      }
      LockSupport.parkNanos(RETRY_DELAY.toNanos());
    }
    throw new UserException(
        "nothing was changed, because this host's node is stuck while changing the setting of %s; stop the node, and try again"
            .formatted(plan));
  }

  private List<Devices.Task> tasks() {
    NodeJournal.PlanRecord known =
        NodeJournalFile.read(journal, contents -> NodeJournal.planRecordIn(contents, plan))
            .orElse(null);
    ManagedPrimary primary = known == null ? null : known.managed();
    if (known == null || primary == null || primary.workloads().isEmpty()) {
      throw new UserException(
          "%s does not show this host as the owner of %s with replication.mode sync or strict; run this on the owner's host, with its node's --config or --data-dir"
              .formatted(journal, plan));
    }
    return primary.workloads().stream()
        .map(
            workload ->
                Devices.Task.of(
                        plan,
                        primary.site(),
                        workload,
                        Action.APPLY_REQUIRED,
                        known.seen().generation())
                    .withGroup(new ReplicationGroup(List.of(), Set.of(), false)))
        .toList();
  }

  private static String name(Devices.Task task) {
    return task.site() + "/" + task.target().name();
  }
}
