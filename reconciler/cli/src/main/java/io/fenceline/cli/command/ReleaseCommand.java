package io.fenceline.cli.command;

import io.fenceline.cli.view.Exit;
import io.fenceline.engine.journal.JournalledGates;
import io.fenceline.model.plan.PlanName;
import io.fenceline.server.devices.DriverDevices;
import io.fenceline.server.release.GateRelease;
import io.fenceline.support.UserException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code fenceline release}. */
@Command(
    name = "release",
    description = "Remove this host's start gate, so that a database can start without etcd.")
final class ReleaseCommand extends Subcommand {
  @Parameters(arity = "0..1", paramLabel = "PLAN", description = "The plan's name.")
  private @Nullable PlanName plan;

  @Option(names = "--all", description = "Every plan that has a gate on this host.")
  private boolean all;

  @Option(
      names = "--reason",
      paramLabel = "TEXT",
      description = "Why you are doing this. It is recorded in releases.log.")
  private String reason = "";

  @Mixin private NodeDirectoryFlags directories = new NodeDirectoryFlags();

  @Override
  Exit run() {
    if (all == (plan != null)) {
      throw usageError("name one plan, or give --all");
    }
    NodeDirectoryFlags.Directories found = directories.find(this);
    GateRelease release = new GateRelease(found.data(), out());
    Map<PlanName, JournalledGates> gates = chosen(release);
    if (gates.isEmpty()) {
      out().println("No start gate is recorded in " + release.journal() + ".");
      return Exit.DONE;
    }
    try (DriverDevices devices = found.devices()) {
      return release.release(gates, devices, NodeDirectoryFlags.who(this), reason)
          ? Exit.DONE
          : Exit.FAILED;
    }
  }

  private Map<PlanName, JournalledGates> chosen(GateRelease release) {
    Map<PlanName, JournalledGates> gates = new TreeMap<>(release.gates());
    gates.values().removeIf(record -> record.workloads().isEmpty());
    if (plan == null) {
      return gates;
    }

    JournalledGates own = gates.get(plan);
    if (own == null) {
      throw new UserException(
          "no start gate of %s is recorded in %s; %s"
              .formatted(
                  plan,
                  release.journal(),
                  gates.isEmpty()
                      ? "run this on the database's host, with its node's --config or --data-dir"
                      : "it has those of " + gates.keySet()));
    }
    return Map.of(plan, own);
  }
}
