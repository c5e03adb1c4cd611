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
      Deque<Runnable> cures = new ArrayDeque<>();
      round.outage().forEach(kind -> injector.inject(kind, owner).ifPresent(cures::push));
      long began = setup.recorder.now();
      round.blows().stream()
          .filter(extraFault -> extraFault.cue() != Trigger.RETURN_TO_STANDBY)
          .forEach(this::launch);
      boolean asked = ask();
      Duration left = round.outageLimit().minusNanos(setup.recorder.now() - began);
      boolean tookOver = asked && awaitOutcome(left, began);
      endOutage(cures, tookOver);
      if (round.story() == Scenario.SWITCHED_ON && !owner.host().isUp()) {
        setup.commandSender.byHand("switch on " + owner.name(), owner::powerOnWithoutNode);
        OptionalWaits.pause(WITHOUT_NODE);
        owner.ensureNode();
      }
      round.blows().stream()
          .filter(extraFault -> extraFault.cue() == Trigger.RETURN_TO_STANDBY)
          .forEach(this::launch);
      return returnToHealth.run(blows::isIdle, any -> true).isPresent();
    }
  }

  /** Returns whether a failover may now come. */
  private boolean ask() {
    String to = "--to " + standby.name();
    return switch (round.story()) {
      case AUTOMATIC -> true;
      case MOVE -> {
        String move = "move: {to: %s, from_generation: %d}".formatted(standby.name(), generation);
        setup.commandSender.byHand(
            "commit a move", () -> setup.commit(round.automatic(), round.selfFencing(), move));
        yield true;
      }
      case PLANNED -> insist(new SuggestedCommand("failover", to + " --planned"));
      case MANUAL, SWITCHED_ON -> insist(new SuggestedCommand("failover", to));
      case LATE -> {
        OptionalWaits.pause(Collections.min(List.of(PAST_THE_LIMIT, round.outageLimit())));
        yield round.outageLimit().compareTo(PAST_THE_LIMIT) > 0
            && insist(new SuggestedCommand("failover", to));
      }
      case ATTESTED -> insist(new SuggestedCommand("failover", to + " --attest " + owner.name()));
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

  /** Consent to an unknown loss is given only once a refusal has asked for it. */
  private Optional<Api.Answer> sendAndConsent(SuggestedCommand command) {
    Optional<Api.Answer> answer = setup.commandSender.send(command);
    return answer
        .filter(first -> first.status() == 409)
        .flatMap(
            refusal ->
                SuggestedCommand.in(refusal.body()).stream()
                    .filter(suggestedCommand -> suggestedCommand.has("--accept-unknown-loss"))
                    .findFirst())
        .map(setup.commandSender::send)
        .orElse(answer);
  }

  /** Returns whether the standby has taken over, and is writing. */
  private boolean awaitOutcome(Duration limit, long since) {
    long[] idleSince = {setup.recorder.now()};
    OptionalWaits.until(
        limit,
        () -> {
          if (!shows(status -> status.operation() == null || status.state() == Phase.BLOCKED)) {
            idleSince[0] = setup.recorder.now();
          }
          boolean nothingComes = setup.recorder.now() - idleSince[0] > TRIGGER_TIMEOUT.toNanos();
          return nothingComes || hasTakenOver(since) || hasTurnedBack();
        });
    return hasTakenOver(since);
  }

  private boolean hasTakenOver(long since) {
    return setup.writers.hasTaken(standby.name(), false, since);
  }

  private boolean hasTurnedBack() {
    return shows(
        status ->
            status.state() == Phase.ACTIVE
                && status.generation().value() > generation
                && owner.name().equals(String.valueOf(status.owner())));
  }

  /** The cures run in the reverse of the outage's order, so a dead BMC is the last to come back. */
  private void endOutage(Deque<Runnable> cures, boolean tookOver) {
    if (tookOver && !cures.isEmpty()) {
      OptionalWaits.pause(LINGER);
    }
    while (!cures.isEmpty()) {
      boolean unproven = round.story() == Scenario.ATTESTED || round.story() == Scenario.BACKED;
      if (tookOver && unproven && cures.size() == 1) {
        OptionalWaits.pause(UNPROVEN);
      }
      cures.pop().run();
    }
    outageIsOver = true;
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
    while (trigger != Trigger.START && !outageIsOver && !blows.isStopping() && !shows(wanted)) {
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
