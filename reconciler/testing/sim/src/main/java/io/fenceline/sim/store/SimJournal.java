package io.fenceline.sim.store;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.time.SimProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * A journal on a disk that outlives its process. A write that was not synced is lost in a crash.
 */
public final class SimJournal implements Journal {
  private static final Duration SYNC_TIME = Duration.ofMillis(2);

  private static final String NO_SPACE = "No space left on device";

  private final Map<String, String> disk;
  private final Map<String, String> atOpening;
  private final BooleanSupplier diskFull;
  private final SimProcess process;
  private final CrashInjector crashInjector;

  public SimJournal(
      Map<String, String> disk,
      SimProcess process,
      CrashInjector crashInjector,
      BooleanSupplier diskFull) {
    this.diskFull = diskFull;
    this.crashInjector = crashInjector;
    this.disk = disk;
    this.atOpening = new TreeMap<>(disk);
    this.process = process;
  }

  @Override
  public Map<String, String> contents() {
    return atOpening;
  }

  @Override
  public CompletableFuture<Void> write(List<Transaction.Write> writes) {
    if (diskFull.getAsBoolean()) {
      return CompletableFuture.failedFuture(new IOException(NO_SPACE));
    }
    CompletableFuture<Void> synced = new CompletableFuture<>();
    crashInjector
        .beforeWriteOrCall(process)
        .ifPresent(
            landed ->
                process.after(
                    SYNC_TIME,
                    () -> {
                      writes.forEach(
                          write -> disk.compute(write.key(), (key, old) -> write.value()));
                      landed.run();
                      synced.complete(null);
                    }));
    return synced;
  }

  @Override
  public CompletableFuture<Optional<String>> findProblem() {
    return CompletableFuture.completedFuture(
        Optional.of(NO_SPACE).filter(cause -> diskFull.getAsBoolean()));
  }

  /** Does nothing: the journal closes with its process. */
  @Override
  public void close() {}
}
