package io.fenceline.lab.faults;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.faults.FaultSchedule.ExtraFault;
import io.fenceline.lab.faults.FaultSchedule.Scenario;
import io.fenceline.lab.faults.FaultSchedule.Trigger;
import io.fenceline.lab.support.Api;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Runs one round, from a healthy plan: an outage, a failover, further faults, and the way back. */
final class RoundRunner {
  private static final Duration ASKING = Duration.ofSeconds(12);
  private static final Duration BETWEEN_REQUESTS = Duration.ofMillis(500);
  private static final Duration TRIGGER_TIMEOUT = Duration.ofSeconds(10);

  /**
   * How long the outage goes on after the takeover, so that the old site's clients try both
   * servers. An attempt from a site that is cut off ends only at its 2 s time-out, so this must be
   * longer.
   */
  private static final Duration LINGER = Duration.ofSeconds(3);

  /** How long a site that was passed with no proof is back before its BMC is. */
  private static final Duration UNPROVEN = Duration.ofSeconds(4);

  /** Enough for the owner's clients to write more than both of the plan's limits allow. */
  private static final Duration PAST_THE_LIMIT = FaultLabSetup.MAX_LOSS.plusSeconds(16);

  /** How long a host that is switched on by hand runs before its node does. */
  private static final Duration WITHOUT_NODE = Duration.ofSeconds(3);

  private static final SuggestedCommand RELAX = new SuggestedCommand("relax", "--seconds 3600");

  private final FaultLabSetup setup;
  private final FaultInjector injector;
  private final FaultSchedule.Round round;
  private final long generation;
  private final LabMachine owner;
  private final LabMachine standby;
  private final BackgroundThreads blows = new BackgroundThreads();
  private volatile boolean outageIsOver;

  RoundRunner(
      FaultLabSetup setup, FaultInjector injector, FaultSchedule.Round round, PlanStatus healthy) {
    this.setup = setup;
    this.injector = injector;
    this.round = round;
    this.generation = healthy.generation().value();
    this.owner = setup.machines.get(String.valueOf(healthy.owner()));
    this.standby = setup.machines.get(owner.name().equals("dc1") ? "dc2" : "dc1");
  }

  /** Returns whether the plan came back to health. */
  boolean run(ReturnToHealth returnToHealth) {
    try (blows) {
      launchAll(Trigger.HEALTHY);
      while (!blows.isIdle()) {
        OptionalWaits.pause(BETWEEN_REQUESTS);
      }
      Deque<Runnable> cures = new ArrayDeque<>();
      Optional<Runnable> standbyCure = round.standbyLoss().flatMap(this::loseStandby);
      round.outage().forEach(kind -> injector.inject(kind, owner).ifPresent(cures::push));
      standbyCure.ifPresent(Runnable::run);
      long began = setup.recorder.now();
      launchAll(Trigger.START, Trigger.FAILOVER, Trigger.GRANT);
      boolean asked = ask();
      Duration left = round.outageLimit().minusNanos(setup.recorder.now() - began);
      boolean tookOver = asked && awaitOutcome(left, began);
      if (tookOver && round.relaxes()) {
        relax();
        OptionalWaits.until(TRIGGER_TIMEOUT, () -> isWriting(began));
      }
      endOutage(cures, tookOver);
      if (round.story() == Scenario.SWITCHED_ON && !owner.host().isUp()) {
        setup.commandSender.byHand("switch on " + owner.name(), owner::powerOnWithoutNode);
        OptionalWaits.pause(WITHOUT_NODE);
        owner.ensureNode();
      }
      launchAll(Trigger.RETURN_TO_STANDBY);
      return returnToHealth.run(blows::isIdle, any -> true).isPresent();
    }
  }

  private Optional<Runnable> loseStandby(FaultSchedule.StandbyLoss loss) {
    if (round.relaxes()) {
      relax();
    }
    Optional<Runnable> cure = injector.inject(loss.kind(), standby);
    OptionalWaits.pause(loss.length());
    return cure;
  }

  private void relax() {
    OptionalWaits.until(
        ASKING,
        () -> setup.commandSender.send(RELAX).filter(answer -> answer.status() != 503).isPresent());
  }

  /** Returns whether a failover may now come. */
  private boolean ask() {
    String to = "--to " + standby.name();
    SuggestedCommand attested = new SuggestedCommand("failover", to + " --attest " + owner.name());
    return switch (round.story()) {
      case AUTOMATIC, AUTOMATIC_AFTER_STANDBY -> true;
      case MOVE -> {
        String move = "move: {to: %s, from_generation: %d}".formatted(standby.name(), generation);
        setup.commandSender.byHand(
            "commit a move", () -> setup.commit(round.automatic(), round.selfFencing(), move));
        yield true;
      }
      case PLANNED -> insist(new SuggestedCommand("failover", to + " --planned"));
      case MANUAL, SWITCHED_ON, MANUAL_AFTER_STANDBY ->
          insist(new SuggestedCommand("failover", to));
      case LATE -> {
        OptionalWaits.pause(Collections.min(List.of(PAST_THE_LIMIT, round.outageLimit())));
        yield round.outageLimit().compareTo(PAST_THE_LIMIT) > 0
            && insist(new SuggestedCommand("failover", to));
      }
      case ATTESTED -> insist(attested);
      case FALSELY_ATTESTED -> {
        boolean taken = insist(attested);
        if (taken) {
          injector.inject(FaultKind.FALSE_ATTESTATION, owner).ifPresent(Runnable::run);
        }
        yield taken;
      }
      case BACKED -> round.automatic() || insist(new SuggestedCommand("failover", to));
    };
  }

  private boolean insist(SuggestedCommand command) {
    // One request that gets no answer uses up the patience, and must not be the only one.
    return OptionalWaits.until(ASKING, () -> isTaken(command)) || isTaken(command);
  }

  private boolean isTaken(SuggestedCommand command) {
    if (shows(status -> status.generation().value() > generation && status.operation() == null)
        || sendAndConsent(command).filter(answer -> answer.status() == 202).isPresent()) {
      return true;
    }
    OptionalWaits.pause(BETWEEN_REQUESTS);
    return false;
  }

  /**
   * Consent is given only once a refusal has asked for it. It never goes with a false attestation:
   * an owner that writes alone, and is wrongly declared down, can be stopped by nothing.
   */
  private Optional<Api.Answer> sendAndConsent(SuggestedCommand command) {
    String consent = setup.mode.isManaged() ? "--accept-data-loss" : "--accept-unknown-loss";
    Optional<Api.Answer> answer = setup.commandSender.send(command);
    return answer
        .filter(first -> first.status() == 409 && round.story() != Scenario.FALSELY_ATTESTED)
        .flatMap(
            refusal ->
                SuggestedCommand.in(refusal.body()).stream()
                    .filter(suggestedCommand -> suggestedCommand.has(consent))
                    .findFirst())
        .map(setup.commandSender::send)
        .orElse(answer);
  }

  /** Returns whether the standby has taken over. */
  private boolean awaitOutcome(Duration limit, long since) {
    long[] idleSince = {setup.recorder.now()};
    OptionalWaits.until(
        limit,
        () -> {
          if (!shows(status -> status.operation() == null || status.state() == Phase.BLOCKED)) {
            idleSince[0] = setup.recorder.now();
          }
          boolean nothingComes = setup.recorder.now() - idleSince[0] > TRIGGER_TIMEOUT.toNanos();
          return nothingComes || hasTakenOver(since) || isActive(owner);
        });
    return hasTakenOver(since);
  }

  /** The new owner of a strict plan cannot write until it has a standby or is relaxed. */
  private boolean hasTakenOver(long since) {
    return setup.mode == ReplicationMode.STRICT ? isActive(standby) : isWriting(since);
  }

  private boolean isWriting(long since) {
    return setup.writers.hasTaken(standby.name(), setup.mode.isManaged(), since);
  }

  /** Whether a site has been granted the plan in this round, and serves it. */
  private boolean isActive(LabMachine site) {
    return shows(
        status ->
            status.state() == Phase.ACTIVE
                && status.generation().value() > generation
                && site.name().equals(String.valueOf(status.owner())));
  }

  /** The cures run in the reverse of the outage's order, so a dead BMC is the last to come back. */
  private void endOutage(Deque<Runnable> cures, boolean tookOver) {
    if (tookOver && !cures.isEmpty()) {
      OptionalWaits.pause(LINGER);
    }
    while (!cures.isEmpty()) {
      if (tookOver && round.story().isUnproven() && cures.size() == 1) {
        OptionalWaits.pause(UNPROVEN);
      }
      cures.pop().run();
    }
    outageIsOver = true;
  }

  private void launchAll(Trigger... triggers) {
    round.blows().stream()
        .filter(extraFault -> List.of(triggers).contains(extraFault.cue()))
        .forEach(this::launch);
  }

  private void launch(ExtraFault extraFault) {
    blows.start(
        extraFault.kind().label(),
        () -> {
          awaitTrigger(extraFault.cue());
          OptionalWaits.pause(extraFault.delay());
          victim(extraFault)
              .flatMap(machine -> injector.inject(extraFault.kind(), machine))
              .ifPresent(
                  cure -> {
                    OptionalWaits.pause(
                        extraFault.kind() == FaultKind.FLUSH_FIREWALL
                            ? Duration.ZERO
                            : extraFault.length());
                    cure.run();
                  });
        });
  }

  private void awaitTrigger(Trigger trigger) {
    if (trigger == Trigger.HEALTHY || trigger == Trigger.START) {
      return;
    }
    if (trigger == Trigger.RETURN_TO_STANDBY) {
      OptionalWaits.until(
          TRIGGER_TIMEOUT,
          () ->
              shows(
                  it -> FaultInjector.isReturningToStandby(it) || ScriptedOperator.isHealthy(it)));
      return;
    }
    Predicate<PlanStatus> granted =
        it -> it.generation().value() > generation && it.owner() != null;
    Predicate<PlanStatus> wanted =
        trigger == Trigger.GRANT ? granted : granted.or(it -> it.operation() != null);
    while (!outageIsOver && !blows.isStopping() && !shows(wanted)) {
      OptionalWaits.pause(Duration.ofMillis(10));
    }
  }

  private Optional<LabMachine> victim(ExtraFault extraFault) {
    if (extraFault.kind().aimsAtLeader()) {
      return setup.pollers.leader().map(setup.machines::get);
    }
    return Optional.of(
        switch (extraFault.role()) {
          case OWNER -> owner;
          case STANDBY -> standby;
          case WITNESS -> setup.machines.get("witness");
        });
  }

  private boolean shows(Predicate<PlanStatus> condition) {
    return setup.pollers.status().filter(condition).isPresent();
  }
}
