package io.fenceline.sim.store;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Tripwire;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * A journal on a disk that outlives its process. A write that was not synced is lost in a crash.
 */
public final class SimJournal implements Journal {
  private static final Duration SYNC = Duration.ofMillis(2);

  private final Map<String, String> disk;
  private final Map<String, String> atOpening;
  private final SimProcess process;
  private final Tripwire tripwire;

  public SimJournal(Map<String, String> disk, SimProcess process, Tripwire tripwire) {
    this.tripwire = tripwire;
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
    CompletableFuture<Void> synced = new CompletableFuture<>();
    tripwire
        .cross(process)
        .ifPresent(
            landed ->
                process.after(
                    SYNC,
                    () -> {
                      writes.forEach(
                          write -> disk.compute(write.key(), (key, old) -> write.value()));
                      landed.run();
                      synced.complete(null);
                    }));
    return synced;
  }

  /** Does nothing: the journal closes with its process. */
  @Override
  public void close() {}
}
