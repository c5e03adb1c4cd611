package io.fenceline.sim;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.support.Loop;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Database;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Repository;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Random faults, commits and commands. Each fault mends itself, at the latest when the storm ends.
 */
final class Chaos {
  private final Simulation sim;
  private final SplittableRandom random;
  private final List<Runnable> mends = new ArrayList<>();
  private final List<OperationId> accepted = new ArrayList<>();
  private final List<Runnable> acts = new ArrayList<>();
  private Blueprint blueprint;

  Chaos(Simulation sim, Blueprint blueprint) {
    this.sim = sim;
    this.random = sim.timeline().random();
    this.blueprint = blueprint;
    // Each seed has a mix of its own, so that rare faults are common in some.
    for (Runnable act :
        List.<Runnable>of(
            this::hostFault,
            this::deviceFault,
            this::nodeFault,
            this::nodeFault,
            this::storeFault,
            this::workloadFault,
            this::gitChange,
            this::failover,
            this::failover,
            this::unblock,
            this::siteCommand,
            this::siteCommand)) {
      acts.addAll(Collections.nCopies(random.nextInt(4), act));
    }
    acts.add(this::failover);
  }

  Blueprint blueprint() {
    return blueprint;
  }

  /** The operations that operators were told had begun. */
  List<OperationId> accepted() {
    return accepted;
  }

  void rage(int steps) {
    for (int step = 0; step < steps; step++) {
      pick(acts).run();
      pick(sim.seats()).node().ifPresent(node -> on(sim.lease(node, site()), lease -> {}));
      // Mostly soon after the last, so that it falls in the middle of something.
      sim.timeline()
          .run(
              sim.timeline()
                  .between(
                      Duration.ZERO,
                      pick(
                          List.of(
                              Duration.ofMillis(100),
                              Duration.ofSeconds(1),
                              Duration.ofSeconds(5),
                              Duration.ofSeconds(30)))));
    }
    List.copyOf(mends).forEach(this::mend);
  }

  private void hostFault() {
    Host host = sim.world().host(site());
    switch (random.nextInt(3)) {
      case 0 -> fault("blackout of " + host.name(), host::cutMains, host::restoreMains);
      case 1 ->
          fault(
              "partition of " + host.name(),
              () -> host.setPartitioned(true),
              () -> host.setPartitioned(false));
      default -> fault("firewall flush at " + host.name(), host::flushFirewall, () -> {});
    }
  }

  private void deviceFault() {
    Host host = sim.world().host(site());
    TargetName target =
        pick(
            List.of(
                Blueprint.BMC,
                Blueprint.BMC,
                Blueprint.DATABASE,
                Blueprint.SHIELD,
                Blueprint.PORT,
                Blueprint.SWITCH,
                Target.PROBE));
    Host.Health health =
        pick(
            List.of(
                Host.Health.DARK,
                Host.Health.REFUSING,
                Host.Health.DEAF,
                Host.Health.SLOW,
                Host.Health.FLAKY));
    Host.Health chosen = random.nextInt(20) == 0 ? Host.Health.LATE : health;
    fault(
        host.name() + "/" + target + " " + chosen,
        () -> host.setHealth(target, chosen),
        () -> host.setHealth(target, Host.Health.WORKING));
  }

  private void nodeFault() {
    Seat seat =
        sim.leader()
            .filter(leader -> random.nextBoolean())
            .map(sim::seat)
            .orElseGet(() -> pick(sim.seats()));
    switch (random.nextInt(6)) {
      case 4 ->
          fault("muting of " + seat.name(), () -> seat.setMute(true), () -> seat.setMute(false));
      case 0 -> fault("kill of " + seat.name(), seat::kill, seat::start);
      case 1 ->
          fault(
              "restart of " + seat.name(),
              () -> {
                seat.kill();
                seat.start();
              },
              () -> {});
      case 2 ->
          fault(
              "clean restart of " + seat.name(),
              () -> on(seat.stop(), done -> seat.start()),
              seat::start);
      case 3 ->
          fault(
              "freeze of " + seat.name(), () -> seat.setFrozen(true), () -> seat.setFrozen(false));
      default ->
          fault(
              "store link of " + seat.name() + " cut",
              () -> seat.setCutOff(true),
              () -> seat.setCutOff(false));
    }
  }

  private void storeFault() {
    fault("loss of quorum", () -> sim.setQuorum(false), () -> sim.setQuorum(true));
  }

  private void workloadFault() {
    Host host = sim.world().host(site());
    Database database = host.database();
    switch (random.nextInt(5)) {
      case 0 -> fault("promotion by hand at " + host.name(), host::promoteByHand, () -> {});
      case 1, 2 ->
          fault(
              "crash of " + host.name() + "'s database",
              () -> database.setRunning(false),
              () -> database.setRunning(host.isUp()));
      default ->
          fault(
              "broken replication at " + host.name(),
              () -> database.setReplicationBroken(true),
              () -> database.setReplicationBroken(false));
    }
  }

  private void gitChange() {
    Repository repository = sim.repository();
    switch (random.nextInt(9)) {
      case 0 ->
          fault(
              "Git unreachable",
              () -> repository.setReachable(false),
              () -> repository.setReachable(true));
      case 1 -> fault("invalid commit", repository::commitInvalid, () -> commit(List.of()));
      case 2 ->
          fault("emptied repository", () -> repository.commit(List.of()), () -> commit(List.of()));
      case 3 ->
          commit(
              List.of(
                  pick(
                      List.of(
                          "timeout=6",
                          "timeout=",
                          "mode=always",
                          "mode=",
                          "on_drift=fence",
                          "on_drift=",
                          "automatic=true",
                          "automatic=",
                          "move="))));
      case 5 ->
          commit(
              List.of(
                  pick(
                      List.of(
                          "after=4",
                          "after=",
                          "after=25",
                          "expires=3",
                          "expires=",
                          "expires=9",
                          "self_fence=",
                          "self_fence=on",
                          "self_fence=backed"))));
      case 4 -> commit(List.of(site() + ".bmc=" + pick(List.of("", "new"))));
      default ->
          commit(
              List.of(
                  "move="
                      + site()
                      + "@"
                      + sim.state().map(PlanState::generation).orElse(Generation.NONE)));
    }
  }

  private void commit(List<String> settings) {
    sim.trace("commit " + settings);
    blueprint = blueprint.with(settings);
    sim.repository().commit(List.of(blueprint.plan()));
  }

  private void failover() {
    SiteName to = site();
    List<SiteName> attested =
        random.nextBoolean()
            ? List.of()
            : reallyDown().stream().filter(site -> !site.equals(to)).toList();
    submit(
        new Command.Failover(
            to,
            random.nextInt(3) == 0,
            random.nextInt(8) == 0,
            null,
            random.nextInt(3) == 0,
            attested,
            "it is down"));
  }

  private void unblock() {
    List<SiteName> down = reallyDown();
    submit(
        down.isEmpty() || random.nextInt(3) == 0
            ? new Command.Abort()
            : new Command.Attest(pick(down)));
  }

  private void siteCommand() {
    SiteName site = site();
    Duration length = Duration.ofSeconds(random.nextInt(1, 60));
    submit(
        pick(
            List.of(
                new Command.FenceSite(site, null),
                new Command.FenceSite(site, 3),
                new Command.CheckSite(site, null),
                new Command.ReturnToStandby(site, false, true, length),
                new Command.ReturnToStandby(site, false, true, length),
                new Command.ReturnToStandby(site, random.nextBoolean(), false, length),
                new Command.Prepare(site, length),
                new Command.Pause(length),
                new Command.Approve(null))));
  }

  /** An attestation is only as true as its author, and this one is truthful. */
  private List<SiteName> reallyDown() {
    return sim.world().hosts().stream().filter(host -> !host.isUp()).map(Host::name).toList();
  }

  private void submit(Command command) {
    Seat seat = pick(sim.seats());
    seat.node()
        .ifPresent(
            node -> {
              sim.trace(command + " at " + seat.name());
              on(
                  sim.submit(node, command),
                  reply -> {
                    sim.trace("  reply: " + reply.kind() + " " + reply.message());
                    Promises.require(
                        reply.refusals().stream()
                            .noneMatch(
                                refusal ->
                                    refusal.next().isBlank()
                                        || refusal.code() == Finding.Code.HALTED),
                        "a refusal names the way past it",
                        reply.message());
                    Optional.ofNullable(reply.operation()).ifPresent(accepted::add);
                  });
            });
  }

  private <T> void on(CompletableFuture<T> answer, Consumer<T> then) {
    new Loop(new SimProcess(sim.timeline(), 1))
        .when(answer, then, cause -> sim.trace("  failed: " + cause));
  }

  private void fault(String name, Runnable cause, Runnable undo) {
    sim.trace(name);
    sim.observe();
    cause.run();
    Runnable mend =
        () -> {
          sim.trace("end of: " + name);
          sim.observe();
          undo.run();
        };
    mends.add(mend);
    sim.timeline()
        .after(
            sim.timeline()
                .between(
                    Duration.ofMillis(200),
                    pick(
                        List.of(
                            Duration.ofSeconds(3),
                            Duration.ofSeconds(20),
                            Duration.ofSeconds(90)))),
            () -> mend(mend));
  }

  private void mend(Runnable mend) {
    if (mends.remove(mend)) {
      mend.run();
    }
  }

  private SiteName site() {
    return pick(blueprint.sites());
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
