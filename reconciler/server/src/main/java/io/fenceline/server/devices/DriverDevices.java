package io.fenceline.server.devices;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.state.Action;
import io.fenceline.support.DaemonThreads;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The engine's {@link Devices} port over the real drivers. Each call gets a thread of its own, and
 * is interrupted at its deadline. Whatever a driver throws becomes a result.
 */
public final class DriverDevices implements Devices, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DriverDevices.class);
  private static final CallPool.Limits LIMITS = new CallPool.Limits(128, 32, 4, 16_384);
  private static final CallPool.Limits URGENT_LIMITS = new CallPool.Limits(512, 32, 4, 16_384);
  private static final int MAX_OPEN_DEVICES = 4096;
  private static final int MAX_CLOSING = 64;
  private static final int MAX_LOGGED_FRAMES = 12;

  /** How long a call has to obey its interrupt before it counts as stuck. */
  private static final Duration INTERRUPT_WAIT = Duration.ofSeconds(2);

  private static final Duration CLOSE_WAIT = Duration.ofSeconds(2);

  private final Map<String, Driver> drivers = new TreeMap<>();
  private final Set<String> names;
  // This has no limit of its own. CallPools and StuckCalls limit how many threads are in use.
  private final ExecutorService threads =
      Executors.newCachedThreadPool(DaemonThreads.named("device"));
  private final ScheduledThreadPoolExecutor alarms =
      new ScheduledThreadPoolExecutor(1, DaemonThreads.named("device-deadlines"));
  private final ThreadPoolExecutor closer =
      new ThreadPoolExecutor(
          MAX_CLOSING,
          MAX_CLOSING,
          10,
          TimeUnit.SECONDS,
          new ArrayBlockingQueue<>(2 * MAX_OPEN_DEVICES),
          DaemonThreads.named("device-closer"),
          new ThreadPoolExecutor.DiscardPolicy());
  private final Set<Job> unfinished = ConcurrentHashMap.newKeySet();
  private final StuckCalls stuck = new StuckCalls();
  private final Optional<Machine> machine = DmiIdentity.read(DmiIdentity.DIRECTORY);
  private final CallPools pools;
  private final OpenDevices open;
  private boolean closed;

  /** Makes no thread until the first call. */
  public DriverDevices(List<? extends Driver> drivers, Host host) {
    this(drivers, host, LIMITS, URGENT_LIMITS, MAX_OPEN_DEVICES);
  }

  DriverDevices(
      List<? extends Driver> drivers,
      Host host,
      CallPool.Limits usual,
      CallPool.Limits urgent,
      int maxOpen) {
    drivers.forEach(driver -> this.drivers.put(driver.name(), driver));
    this.names = Collections.unmodifiableSet(this.drivers.keySet());
    this.pools = new CallPools(usual, urgent, threads);
    this.open = new OpenDevices(host, maxOpen, closer);
    alarms.setRemoveOnCancelPolicy(true);
    closer.allowCoreThreadTimeOut(true);
  }

  @Override
  public CompletableFuture<CallResult> perform(Task task) {
    Job job =
        new Job(
            task,
            (device, host, deadline) -> new DriverInvocation(device, task, deadline).invoke());
    CompletableFuture<CallResult> result = submit(job);
    DrillCall drill = task.drill();
    if (drill != null) {
      var unused =
          drill
              .cancelled()
              .thenRun(
                  () -> {
                    if (!result.isDone()) {
                      job.expire();
                    }
                  });
    }
    return result;
  }

  /**
   * A diagnosis runs as a check, to get the same threads, deadline and handling of a crashed
   * driver. The check's own result is used only if the diagnosis did not end in time.
   */
  @Override
  public CompletableFuture<Diagnosis> diagnose(Task check, List<Upstream> peers) {
    if (!drivers.containsKey(check.target().driver())) {
      return CompletableFuture.completedFuture(
          Diagnosis.of(Diagnosis.Kind.NO_DRIVER, check.target().driver()));
    }
    CompletableFuture<Diagnosis> found = new CompletableFuture<>();
    WorkloadInspector inspector = new WorkloadInspector();
    Predicate<Diagnosis> isInspected =
        diagnosis ->
            diagnosis.kind() == Diagnosis.Kind.WORKS
                && check.target().isFence()
                && check.target().can(Ability.REPLICATION);
    DeviceWork work =
        (device, host, deadline) -> {
          Call call = DriverInvocation.call(check, deadline);
          Diagnosis diagnosis = TargetDiagnosis.diagnose(device, check.target(), call, host);
          if (!deadline.expired()) {
            found.complete(diagnosis);
            if (isInspected.test(diagnosis) && device instanceof Replication workload) {
              inspector.inspect(workload, call, peers, host);
            }
          }
          return diagnosis.kind() == Diagnosis.Kind.SILENT
              ? CallResult.noAnswer(check.action(), check.began(), "")
              : CallResult.error(check.action(), check.began(), "");
        };
    return submit(new Job(check, work))
        .thenApply(result -> Objects.requireNonNull(result.reading()))
        .thenApply(
            reading ->
                found.getNow(TargetDiagnosis.unreadable(reading.answered(), reading.detail())))
        .thenApply(
            diagnosis ->
                isInspected.test(diagnosis)
                    ? diagnosis.withWorkload(inspector.result())
                    : diagnosis);
  }

  @Override
  public List<String> addresses() {
    return TargetDiagnosis.ownAddresses();
  }

  @Override
  public Optional<Machine> machine() {
    return machine;
  }

  private synchronized CompletableFuture<CallResult> submit(Job job) {
    unfinished.add(job);
    if (closed || !job.pool.offer(job)) {
      job.notStarted(closed ? "this node is stopping" : "too many calls are waiting on this node");
    } else {
      Future<?> alarm =
          alarms.schedule(job::expire, job.deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
      return job.result.whenComplete((result, never) -> alarm.cancel(false));
    }
    return job.result;
  }

  @Override
  public Optional<Set<String>> drivers() {
    return Optional.of(names);
  }

  /** Interrupts the calls in progress and gives them a moment to stop their child processes. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    if (!alarms.isShutdown()) {
      unfinished.forEach(Job::expire);
    }
    alarms.shutdownNow();
    threads.shutdown();
    try {
      threads.awaitTermination(CLOSE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
      open.dropAll();
      closer.shutdown();
      closer.awaitTermination(CLOSE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** What a job does with its device. */
  private interface DeviceWork {
    CallResult run(Device device, SecretRedactor host, Deadline deadline);
  }

  /** One task, from its queue to its result. */
  private final class Job implements CallPool.Work {
    private final Task task;
    private final DeviceWork work;
    private final Deadline deadline;
    private final CallPool pool;
    private final CompletableFuture<CallResult> result = new CompletableFuture<>();
    private @Nullable Thread thread;
    private boolean expired;

    Job(Task task, DeviceWork work) {
      this.task = task;
      this.work = work;
      this.deadline = Deadline.after(task.timeout());
      this.pool = pools.choose(TargetRef.of(task), task.action(), task.routine());
    }

    @Override
    public TargetRef key() {
      return TargetRef.of(task);
    }

    @Override
    public void run() {
      if (stuck.hasTooMany(key(), task.action())) {
        notStarted(
            "its driver has not returned from earlier calls; restarting this node ends them");
        return;
      }
      if (!begin()) {
        notStarted("it timed out before it could start");
        return;
      }
      CallResult found;
      try {
        found =
            Optional.ofNullable(drivers.get(task.target().driver()))
                .map(this::call)
                .orElseGet(this::noDriver);
      } catch (Throwable thrown) {
        // A driver's exception class may itself throw, from getMessage for example.
        found = driverCrashed(thrown);
      } finally {
        end();
      }
      pools.ended(key(), task.action(), found);
      finish(found);
    }

    void expire() {
      if (pool.withdraw(this)) {
        notStarted("it timed out while earlier calls were using all of this node's threads");
      } else {
        interrupt();
        var unused =
            alarms.schedule(this::markStuck, INTERRUPT_WAIT.toNanos(), TimeUnit.NANOSECONDS);
      }
    }

    /**
     * The driver has ignored its interrupt. It keeps its thread, but gives up its place in the
     * pool.
     */
    private void markStuck() {
      if (!result.isDone()) {
        LOG.warn(
            "{} of {} is still running after its deadline and an interrupt", task.action(), key());
        if (stuck.tryAdd(key(), task.action(), result)) {
          pool.release(this);
        }
      }
    }

    void notStarted(String why) {
      finish(CallResult.noAnswer(task.action(), task.began(), "the call was not made: " + why));
    }

    private void finish(CallResult found) {
      unfinished.remove(this);
      result.complete(found);
    }

    private CallResult call(Driver driver) {
      OpenDevices.Handle handle = open.acquire(task, driver);
      try {
        Device device = handle.device();
        return handle
            .redactor()
            .clean(isLate() ? timedOut() : work.run(device, handle.redactor(), deadline));
      } catch (Throwable thrown) {
        // Errors too: a driver with a missing class must cost one call, not leave it unanswered.
        return handle.redactor().clean(isLate() ? timedOut() : failure(thrown));
      } finally {
        open.release(handle);
      }
    }

    private CallResult failure(Throwable thrown) {
      if (thrown instanceof ConfigurationException) {
        return misconfigured(String.valueOf(thrown.getMessage()));
      }
      if (thrown instanceof DeviceException) {
        return error(Objects.requireNonNullElse(thrown.getMessage(), "the device failed"));
      }
      // An unexpected exception's message may hold a secret, so it is neither shown nor logged.
      List<StackTraceElement> top =
          Stream.of(thrown.getStackTrace()).limit(MAX_LOGGED_FRAMES).toList();
      LOG.error("{} of {} threw {} at {}", task.action(), key(), thrown.getClass().getName(), top);
      return driverCrashed(thrown);
    }

    private CallResult driverCrashed(Throwable thrown) {
      return misconfigured(
          "the " + task.target().driver() + " driver failed with " + thrown.getClass().getName());
    }

    private CallResult noDriver() {
      return misconfigured("this node has no driver named " + task.target().driver());
    }

    /** The fault is in the settings or on this node, so it says nothing about the workload. */
    private CallResult misconfigured(String detail) {
      return task.action() == Action.CHECK
          ? CallResult.of(task.began(), Reading.misconfigured(detail))
          : error(detail);
    }

    private CallResult error(String detail) {
      return CallResult.error(task.action(), task.began(), detail);
    }

    private CallResult timedOut() {
      BigDecimal seconds =
          BigDecimal.valueOf(task.timeout().toMillis(), 3).setScale(1, RoundingMode.UP);
      String detail = "no answer in " + seconds.stripTrailingZeros().toPlainString() + " s";
      return CallResult.noAnswer(task.action(), task.began(), detail);
    }

    private synchronized boolean isLate() {
      return expired || deadline.expired();
    }

    private synchronized boolean begin() {
      thread = isLate() ? null : Thread.currentThread();
      return thread != null;
    }

    private synchronized void interrupt() {
      expired = true;
      if (thread != null) {
        thread.interrupt();
      }
    }

    /** Clears any interrupt, so that it cannot hit the next call on this thread. */
    private synchronized void end() {
      thread = null;
      Thread.interrupted();
    }
  }
}
