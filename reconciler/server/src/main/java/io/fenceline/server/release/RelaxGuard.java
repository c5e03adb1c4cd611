package io.fenceline.server.release;

import io.fenceline.driver.Machine;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.support.DaemonThreads;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's half of {@link LocalRelax}. It stands before the real devices, and keeps the node from
 * making commits wait again while a record's time runs. It also reports each record to the leader,
 * and deletes it once the store has voided the in-sync set.
 */
public final class RelaxGuard implements Devices, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RelaxGuard.class);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

  private final Devices devices;
  private final RelaxRecords records;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("local-relax"));

  /** These three belong to that thread. */
  private final Map<PlanName, CompletableFuture<Reply>> replies = new TreeMap<>();

  private final Map<PlanName, RelaxRecords.Entry> submitted = new TreeMap<>();
  private String lastProblem = "";
  private volatile Set<PlanName> unreported;

  /** Reads the records at once, because the node's first heartbeat must list them. */
  public RelaxGuard(Devices devices, Path dataDir) throws IOException {
    this.devices = devices;
    this.records = new RelaxRecords(dataDir);
    this.unreported = records.plans();
  }

  public void reportTo(NodeApi node) {
    var unused =
        thread.scheduleWithFixedDelay(
            () -> poll(node), 0, POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public CompletableFuture<CallResult> perform(Task task) {
    // The caller is an event loop, which must not wait for a disk.
    return task.action() == Action.APPLY_REQUIRED
        ? CompletableFuture.completedFuture(task).thenComposeAsync(this::applyUnlessRelaxed, thread)
        : devices.perform(task);
  }

  private CompletableFuture<CallResult> applyUnlessRelaxed(Task task) {
    RelaxRecords.Lock lock = null;
    String refusal = "an operator has released its commits with fenceline relax --local";
    try {
      lock = records.tryLock(task.plan());
      if (lock != null
          && records.read(task.plan()).filter(entry -> !entry.timeLeft().isZero()).isEmpty()) {
        RelaxRecords.Lock held = lock;
        return devices.perform(task).whenComplete((result, never) -> held.close());
      }
    } catch (IOException e) {
      refusal = "the node cannot check for a local relax: " + UserException.reason(e);
    }
    if (lock != null) {
      lock.close();
    }
    return CompletableFuture.completedFuture(
        CallResult.error(task.action(), task.began(), refusal));
  }

  private void poll(NodeApi node) {
    try {
      unreported = records.plans();
    } catch (IOException e) {
      warn(e);
    }
    for (PlanName plan : unreported) {
      try {
        report(node, plan);
      } catch (IOException e) {
        warn(e);
      }
    }
  }

  private void report(NodeApi node, PlanName plan) throws IOException {
    CompletableFuture<Reply> reply = replies.get(plan);
    if (reply != null && !reply.isDone()) {
      return;
    }
    // While the command is running, its change may still be to come.
    try (RelaxRecords.Lock lock = records.tryLock(plan)) {
      RelaxRecords.Entry entry = lock == null ? null : records.read(plan).orElse(null);
      if (entry == null) {
        return;
      }
      replies.remove(plan);
      if (entry.equals(submitted.get(plan))
          && reply != null
          && !reply.isCompletedExceptionally()
          && reply.join().kind() != Reply.Kind.REFUSED) {
        records.delete(plan);
        submitted.remove(plan);
        LOG.warn("{}: reported the relax --local of {}: {}", plan, entry.who(), entry.why());
      } else if (node.cluster().quorum()) {
        submitted.put(plan, entry);
        Command relax = new Command.Relax(entry.timeLeft(), true, entry.site());
        replies.put(plan, node.submit(plan, relax, entry.who(), entry.why(), entry.tag()));
      }
    }
  }

  private void warn(IOException e) {
    String problem = UserException.reason(e);
    if (!problem.equals(lastProblem)) {
      lastProblem = problem;
      LOG.warn("cannot report a relax --local: {}", problem);
    }
  }

  @Override
  public Set<PlanName> relaxedLocally() {
    return unreported;
  }

  @Override
  public CompletableFuture<Diagnosis> diagnose(Task check, List<Upstream> peers) {
    return devices.diagnose(check, peers);
  }

  @Override
  public List<String> addresses() {
    return devices.addresses();
  }

  @Override
  public Optional<Machine> machine() {
    return devices.machine();
  }

  @Override
  public Optional<Set<String>> drivers() {
    return devices.drivers();
  }

  @Override
  public void close() {
    thread.shutdown();
  }
}
