package io.fenceline.server.release;

import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.journal.JournalledGates;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Removes the start gates that a node's journal lists, whether or not the node is running. */
public final class GateRelease {
  private final Path journal;
  private final ReleaseLog log;
  private final PrintWriter out;

  public GateRelease(Path dataDir, PrintWriter out) {
    this.journal = dataDir.resolve("journal.db");
    this.log = new ReleaseLog(dataDir);
    this.out = out;
  }

  public Path journal() {
    return journal;
  }

  /** Empty if no node has run here. */
  public Map<PlanName, JournalledGates> gates() {
    return NodeJournalFile.read(journal, JournalledGates::in);
  }

  /** Tries every gate, even after one has failed, and returns whether all of them are gone. */
  public boolean release(
      Map<PlanName, JournalledGates> gates, Devices devices, String who, String why) {
    // First, so that no gate goes without a record.
    for (PlanName plan : gates.keySet()) {
      try {
        log.append(plan, who, why);
      } catch (IOException e) {
        throw UserException.of(
            "no gate was removed, since " + log.file() + " cannot be written", e);
      }
    }
    int removed = 0;
    int failed = 0;
    for (Map.Entry<PlanName, JournalledGates> plan : gates.entrySet()) {
      for (GatedWorkload workload : plan.getValue().workloads()) {
        if (remove(plan.getKey(), workload, devices)) {
          removed++;
        } else {
          failed++;
        }
      }
    }
    if (removed > 0) {
      out.println();
      out.print(
          """
          WARNING: a released database can now start as a second writer, by hand or at the next boot.
          Nothing was started. Before you start it, make sure that no other site takes writes.
          The node installs a gate only while it reaches the store and the plan is enforced, so the
          gate stays away until then. To keep it away, commit the plan with enforcement: observe.
          """);
    }
    out.println("Recorded in " + log.file() + ".");
    return failed == 0;
  }

  private boolean remove(PlanName plan, GatedWorkload workload, Devices devices) {
    Devices.Task task =
        Devices.Task.of(
            plan, workload.site(), workload.target(), Action.REMOVE_GATE, Generation.NONE);
    Outcome outcome = Objects.requireNonNull(devices.perform(task).join().outcome());
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    String name = workload.site() + "/" + workload.target().name();
    out.println(
        Printable.line(
            done
                ? "%s: removed the start gate of %s".formatted(plan, name)
                : "%s: could not remove the start gate of %s (%s); fix that, then: fenceline release %s"
                    .formatted(plan, name, outcome.detail(), plan)));
    return done;
  }
}
