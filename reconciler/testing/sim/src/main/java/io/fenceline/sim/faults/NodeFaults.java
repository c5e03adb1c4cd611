package io.fenceline.sim.faults;

import io.fenceline.sim.SimNode;
import io.fenceline.sim.time.CrashInjector;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Faults of the nodes' processes and disks. */
final class NodeFaults {
  static final List<Disturbance> ALL =
      List.of(
          onNode("a killed node", simNode -> simNode::kill, simNode -> simNode::start),
          onNode(
              "a paused node",
              simNode -> () -> simNode.setFrozen(true),
              simNode -> () -> simNode.setFrozen(false)),
          onNode(
              "a node cut off from the store",
              simNode -> () -> simNode.setCutOff(true),
              simNode -> () -> simNode.setCutOff(false)),
          onNode(
              "a node that cannot write",
              simNode -> () -> simNode.setWritesBlocked(true),
              simNode -> () -> simNode.setWritesBlocked(false)),
          new Disturbance("a full journal disk", NodeFaults::fullDisk),
          new Disturbance("a restart", NodeFaults::restart),
          new Disturbance("a clean restart", NodeFaults::cleanRestart),
          new Disturbance("a lost journal", NodeFaults::lostJournal),
          new Disturbance(
              "a crash before a write or call",
              context -> crash(context, CrashInjector.CrashPoint.DIES_BEFORE)),
          new Disturbance(
              "a crash after a write or call",
              context -> crash(context, CrashInjector.CrashPoint.DIES_AFTER)));

  private NodeFaults() {}

  private static Disturbance onNode(
      String name, Function<SimNode, Runnable> cause, Function<SimNode, Runnable> undo) {
    return new Disturbance(
        name,
        context -> {
          SimNode simNode = context.simNode();
          context.fault(name + ": " + simNode.name(), cause.apply(simNode), undo.apply(simNode));
        });
  }

  private static void fullDisk(FaultContext context) {
    SimNode simNode = context.simNode();
    context.fault(
        "a full journal disk: " + simNode.name(),
        () -> simNode.setDiskFull(true),
        () -> {
          simNode.setDiskFull(false);
          // A node with a new journal exits if it cannot write it, and systemd starts it again.
          simNode.start();
        });
    context.later(
        context.upTo(Duration.ofSeconds(3)), () -> RandomCommands.FAILOVER.play().accept(context));
  }

  private static void restart(FaultContext context) {
    SimNode simNode = context.simNode();
    context.trace("restart of node " + simNode.name());
    simNode.kill();
    simNode.start();
  }

  private static void cleanRestart(FaultContext context) {
    SimNode simNode = context.simNode();
    context.fault(
        "clean restart of node " + simNode.name(),
        () -> context.when(simNode.stop(), done -> simNode.start()),
        simNode::start);
  }

  // Losing a journal as well as the store would break an assumption of the promises.
  private static void lostJournal(FaultContext context) {
    SimNode simNode = context.simNode();
    if (!context.injector().hasLostStore()) {
      context.fault(
          "loss of the journal of node " + simNode.name(), simNode::loseJournal, simNode::start);
    }
  }

  private static void crash(FaultContext context, CrashInjector.CrashPoint crashPoint) {
    Duration down = context.upTo(Duration.ofSeconds(4));
    context
        .sim()
        .crashInjector()
        .arm(
            context.upTo(40),
            crashPoint,
            process ->
                context.sim().simNodes().stream()
                    .filter(simNode -> simNode.runs(process))
                    .forEach(
                        simNode ->
                            context.fault(
                                "node " + simNode.name() + " " + crashPoint + " a write or call",
                                down,
                                () -> {},
                                simNode::start)));
    RandomCommands.FAILOVER.play().accept(context);
  }
}
