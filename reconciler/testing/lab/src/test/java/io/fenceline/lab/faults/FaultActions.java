package io.fenceline.lab.faults;

import io.fenceline.lab.sites.Network;
import io.fenceline.lab.support.Signals;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** How each kind of fault is done, and undone. */
record FaultActions(
    Network network, List<LabMachine> machines, ShieldGaps gaps, AdapterFaults adapters) {
  private static final Duration EXIT_TIMEOUT = Duration.ofMinutes(2);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

  /** Returns the cure; or nothing, if what it would break is not running. */
  Optional<Runnable> inject(FaultKind kind, LabMachine on) {
    return switch (kind) {
      case POWER_CUT -> on.ifUp(on::cutPower) ? Optional.of(on::powerOn) : Optional.empty();
      case CRASH -> on.ifUp(on.site()::crash) ? Optional.of(on::powerOn) : Optional.empty();
      case DARK_SITE -> Optional.of(blackOut(on));
      case DEAD_BMC -> undo(network.isolate(on.site().bmcAddress()));
      case FLAKY_BMC -> undo(network.answerEveryOther(on.site().bmcAddress()));
      case PARTITION -> undo(network.isolate(on.network()));
      case MUTE -> undo(network.dropOutgoing(on.network()));
      case DEAFEN -> undo(network.dropIncoming(on.network()));
      case SEVER -> undo(network.sever(on.network(), neighbour(on).network()));
      case FLUSH_FIREWALL -> on.ifUp(() -> flush(on)) ? Optional.of(() -> {}) : Optional.empty();
      case KILL_NODE, KILL_LEADER -> end("KILL", on, () -> node(on), () -> restartNode(on));
      case RESTART_NODE -> end("TERM", on, () -> node(on), () -> restartNode(on));
      case FREEZE_NODE, FREEZE_LEADER -> freeze(on, () -> node(on));
      case KILL_ETCD -> end("KILL", on, () -> etcd(on), on::ensureEtcd);
      case RESTART_ETCD ->
          hit("TERM", on, () -> etcd(on)).map(dying -> () -> restartEtcd(on, dying));
      case FREEZE_ETCD -> freeze(on, () -> etcd(on));
      case KILL_POSTGRES -> end("KILL", on, on.site().db()::processes, on::ensurePostgres);
      case RESTART_POSTGRES -> end("INT", on, () -> postmaster(on), on::ensurePostgres);
      case FREEZE_POSTGRES -> freeze(on, on.site().db()::processes);
      case FULL_DISK -> adapters.fillDisk(on);
      case EXHAUSTED_DESCRIPTORS -> adapters.exhaustDescriptors(on);
      case HUNG_GIT_SERVER -> adapters.hangGitServer();
      case SLOW_CLIENTS -> adapters.stallClients(on);
      // The round sends the attestation. It is a fault only if it is false.
      case FALSE_ATTESTATION ->
          on.whileUp(() -> postmaster(on).stream().findAny()).map(running -> () -> {});
    };
  }

  private static Optional<Runnable> undo(Network.Fault fault) {
    return Optional.of(fault::heal);
  }

  private Runnable blackOut(LabMachine on) {
    Network.Fault bmc = network.isolate(on.site().bmcAddress());
    Network.Fault site = network.isolate(on.network());
    on.cutPower();
    return () -> {
      site.heal();
      bmc.heal();
      on.powerOn();
    };
  }

  private LabMachine neighbour(LabMachine machine) {
    return machines.get((machines.indexOf(machine) + 1) % machines.size());
  }

  private void flush(LabMachine on) {
    gaps.open(on.name());
    on.host().machine().nft("flush ruleset");
  }

  private static List<ProcessHandle> node(LabMachine on) {
    return on.node().stream().toList();
  }

  private static List<ProcessHandle> etcd(LabMachine on) {
    return on.host().etcd().stream().toList();
  }

  private static List<ProcessHandle> postmaster(LabMachine on) {
    List<ProcessHandle> all = on.site().db().processes();
    return all.stream()
        .filter(process -> process.parent().filter(all::contains).isEmpty())
        .toList();
  }

  /** The wrappers around a JVM end a moment after it. A host that has rebooted has a new one. */
  private static void restartNode(LabMachine on) {
    OptionalWaits.until(EXIT_TIMEOUT, () -> !on.host().node().isRunning() || on.node().isPresent());
    on.ensureNode();
  }

  /**
   * A member that has not yet found a quorum ignores SIGTERM, so a service manager would kill it.
   */
  private static void restartEtcd(LabMachine on, List<ProcessHandle> dying) {
    if (!haveEnded(dying, STOP_TIMEOUT)) {
      Signals.send("KILL", dying);
    }
    awaitEnd("KILL", on, dying);
    on.ensureEtcd();
  }

  private static void awaitEnd(String signal, LabMachine on, List<ProcessHandle> dying) {
    if (!haveEnded(dying, EXIT_TIMEOUT)) {
      throw new IllegalStateException(
          dying.get(0).info() + " on " + on.name() + " outlived SIG" + signal);
    }
  }

  private static boolean haveEnded(List<ProcessHandle> dying, Duration patience) {
    return OptionalWaits.until(patience, () -> dying.stream().noneMatch(ProcessHandle::isAlive));
  }

  private static Optional<Runnable> freeze(LabMachine on, Supplier<List<ProcessHandle>> victims) {
    return hit("STOP", on, victims).map(frozen -> () -> Signals.send("CONT", frozen));
  }

  private static Optional<Runnable> end(
      String signal, LabMachine on, Supplier<List<ProcessHandle>> victims, Runnable restart) {
    return hit(signal, on, victims)
        .map(
            dying ->
                () -> {
                  awaitEnd(signal, on, dying);
                  restart.run();
                });
  }

  private static Optional<List<ProcessHandle>> hit(
      String signal, LabMachine on, Supplier<List<ProcessHandle>> victims) {
    return on.whileUp(
        () -> {
          List<ProcessHandle> found = victims.get();
          Signals.send(signal, found);
          return Optional.of(found).filter(any -> !any.isEmpty());
        });
  }
}
