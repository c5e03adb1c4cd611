package io.fenceline.sim;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.ShieldGuard;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.engine.Node;
import io.fenceline.sim.store.StoreLink;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One seed: a random plan, a storm, and then calm, in which an operator who only follows the status
 * must be able to bring the plan back to full health.
 */
public final class Trial {
  private static final int STORM_STEPS = 60;
  private static final int OPERATOR_ROUNDS = 12;
  private static final Duration ROUND = Duration.ofSeconds(45);

  /** Longer than a late call is late, and than a reply is kept. */
  private static final Duration SETTLE = Duration.ofSeconds(125);

  private final Simulation sim;
  private final Blueprint blueprint;

  public Trial(long seed, Consumer<String> trace) {
    SplittableRandom random = new SplittableRandom(seed);
    List<String> settings = new ArrayList<>();
    for (String choice :
        List.of(
            "sites=dc1,dc2,dc3",
            "automatic=true",
            "on_drift=fence",
            "self_fence=backed",
            "cooldown=10",
            "recheck=7")) {
      if (random.nextBoolean()) {
        settings.add(choice);
      }
    }
    for (String choice :
        List.of(
            "mode=always",
            "targets=db,port,host,edge,dog",
            "optional=edge",
            "optional=port",
            "able=exec")) {
      if (random.nextInt(5) == 0) {
        settings.add(choice);
      }
    }
    blueprint = Blueprint.DEFAULT.with(settings);
    sim = new Simulation(seed, blueprint.sites());
    sim.traceTo(trace);
    sim.trace("seed " + seed + ": " + settings);
    sim.world().hosts().forEach(host -> host.setPolicyFixed(random.nextInt(4) == 0));
  }

  /** Returns the history, or throws {@link BrokenPromiseException}. */
  public List<HistoryEntry> run() {
    SplittableRandom random = sim.timeline().random();
    sim.setClimate(
        new Simulation.Climate(
            new StoreLink.Weather(
                Duration.ofMillis(random.nextInt(2, 60)), random.nextBoolean() ? 0 : 0.02),
            Duration.ofMillis(random.nextInt(10, 900)),
            0.01));
    sim.repository().commit(List.of(blueprint.plan()));
    sim.seats().forEach(Seat::start);
    sim.timeline()
        .runUntil(
            () -> sim.state().filter(state -> state.phase() == Phase.ACTIVE).isPresent(), ROUND);
    Chaos chaos = new Chaos(sim, blueprint);
    chaos.rage(STORM_STEPS);
    sim.trace("calm");
    sim.setClimate(Simulation.Climate.FAIR);
    sim.repository().commit(List.of(chaos.blueprint().with(List.of("move=")).plan()));
    sim.timeline().run(SETTLE);
    recover();
    checkRest();
    chaos
        .accepted()
        .forEach(
            operation ->
                Promises.require(
                    sim.hasEnded(operation), "an operation ends once", operation + " never did"));
    return sim.history();
  }

  private void recover() {
    for (int round = 0; round < OPERATOR_ROUNDS; round++) {
      PlanStatus status = status();
      Command next = nextStep(status).orElse(null);
      if (next == null && status.attention().isEmpty() && status.canFailOver()) {
        return;
      }
      if (next != null) {
        CompletableFuture<Reply> reply = sim.submit(node(), next);
        sim.timeline().runUntil(reply::isDone, ROUND);
        sim.trace(next + ": " + reply.join().message());
      }
      sim.timeline().run(ROUND);
    }
    throw new BrokenPromiseException("every state has a way out", "stuck at " + status());
  }

  private static Optional<Command> nextStep(PlanStatus status) {
    for (Finding finding : status.attention()) {
      SiteName site = finding.site();
      if (finding.code() == Finding.Code.NEEDS_APPROVAL) {
        return Optional.of(new Command.Approve(null));
      } else if (site != null && finding.code() == Finding.Code.OWNER_STOPPED) {
        return Optional.of(Command.Failover.unplanned(site));
      } else if (site != null
          && (finding.code() == Finding.Code.DRIFT
              || finding.next().endsWith(Next.fence(status.plan(), site)))
          && !requireNonNull(status.sites().get(site)).verdict().equals(FenceState.FENCED)) {
        return Optional.of(new Command.FenceSite(site, null));
      } else if (site != null && finding.code() == Finding.Code.CATCH_UP_FAILED) {
        return Optional.of(new Command.Failover(site, false, false, null, true, List.of(), ""));
      }
    }
    return status.sites().entrySet().stream()
        .filter(
            site ->
                status.state() == Phase.ACTIVE
                    && !site.getKey().equals(status.owner())
                    && !site.getValue().standbyReady())
        .findFirst()
        .map(
            site ->
                site.getValue().verdict() == FenceState.FENCED
                    ? new Command.ReturnToStandby(site.getKey(), false, true, ROUND)
                    : new Command.FenceSite(site.getKey(), null));
  }

  private void checkRest() {
    sim.timeline().run(SETTLE);
    long writes = sim.writesBesideReports();
    sim.timeline().run(ROUND);
    Promises.require(
        writes == sim.writesBesideReports(),
        "at rest only reports are written",
        status().toString());
    PlanState state = sim.state().orElseThrow();
    for (Host host : sim.world().hosts()) {
      boolean owner = state.isOwner(host.name());
      Promises.require(
          host.acceptsWrites() == owner, "the owner alone serves", host.name() + " in " + status());
      boolean shielded =
          owner
              && state.plan().site(host.name()).shields().stream()
                  .anyMatch(ShieldGuard.AT_EASE::requires);
      Promises.require(
          host.isSwitchRunning()
              == (owner
                  && state.plan().fencing().selfFence().enabled()
                  && state.plan().site(host.name()).deadman().isPresent()),
          "only the owner's switch runs",
          host.name() + " in " + status());
      Promises.require(
          host.isShieldUp() == shielded,
          "only needed shields stand",
          host.name() + " in " + status());
    }
    Promises.require(sim.halts().isEmpty(), "no node halts", sim.halts().toString());
  }

  private Node node() {
    return sim.seat(Simulation.WITNESS).node().orElseThrow();
  }

  private PlanStatus status() {
    return node().status(Blueprint.PLAN).orElseThrow();
  }
}
