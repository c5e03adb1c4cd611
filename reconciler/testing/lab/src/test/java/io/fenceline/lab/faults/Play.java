package io.fenceline.lab.faults;

import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.lab.faults.Script.Blow;
import io.fenceline.lab.faults.Script.Cue;
import io.fenceline.lab.faults.Script.Story;
import io.fenceline.lab.support.Api;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** One round, from a healthy plan: an outage, a failover, blows on top, and the way back. */
final class Play {
  private static final Duration ASKING = Duration.ofSeconds(12);
  private static final Duration BETWEEN_REQUESTS = Duration.ofMillis(500);
  private static final Duration CUE_PATIENCE = Duration.ofSeconds(10);

  /** How long an old owner that can still write is left to try, beside the new one. */
  private static final Duration LINGER = Duration.ofSeconds(1);

  /** How long a site that was passed with no proof is back before its BMC is. */
  private static final Duration UNPROVEN = Duration.ofSeconds(4);

  /** Enough for the owner's clients to write more than both of the plan's limits allow. */
  private static final Duration PAST_THE_LIMIT = Rig.MAX_LOSS.plusSeconds(16);

  /** How long a host that is switched on by hand runs before its node does. */
  private static final Duration WITHOUT_NODE = Duration.ofSeconds(3);

  private final Rig rig;
  private final Nemesis nemesis;
  private final Script.Round round;
  private final long generation;
  private final Machine owner;
  private final Machine standby;
  private final Crew blows = new Crew();
  private volatile boolean outageIsOver;

  Play(Rig rig, Nemesis nemesis, Script.Round round, PlanStatus healthy) {
    this.rig = rig;
    this.nemesis = nemesis;
    this.round = round;
    this.generation = healthy.generation().value();
    this.owner = rig.machines.get(String.valueOf(healthy.owner()));
    this.standby = rig.machines.get(owner.name().equals("dc1") ? "dc2" : "dc1");
  }

  /** Returns whether the plan came back to health. */
  boolean run(Recovery recovery) {
    try (blows) {
      Deque<Runnable> cures = new ArrayDeque<>();
      round.outage().forEach(kind -> nemesis.strike(kind, owner).ifPresent(cures::push));
      long began = rig.recorder.now();
      round.blows().stream()
          .filter(blow -> blow.cue() != Cue.RETURN_TO_STANDBY)
          .forEach(this::launch);
      boolean asked = ask();
      Duration left = round.outageLimit().minusNanos(rig.recorder.now() - began);
      boolean tookOver = asked && awaitOutcome(left, began);
      endOutage(cures, tookOver);
      if (round.story() == Story.SWITCHED_ON && !owner.host().isUp()) {
        rig.console.byHand("switch on " + owner.name(), owner::powerOnWithoutNode);
        Pace.pause(WITHOUT_NODE);
        owner.ensureNode();
      }
      round.blows().stream()
          .filter(blow -> blow.cue() == Cue.RETURN_TO_STANDBY)
          .forEach(this::launch);
      return recovery.run(blows::isIdle, any -> true).isPresent();
    }
  }

  /** Returns whether a failover may now come. */
  private boolean ask() {
    String to = "--to " + standby.name();
    return switch (round.story()) {
      case AUTOMATIC -> true;
      case MOVE -> {
        String move = "move: {to: %s, from_generation: %d}".formatted(standby.name(), generation);
        rig.console.byHand(
            "commit a move", () -> rig.commit(round.automatic(), round.selfFencing(), move));
        yield true;
      }
      case PLANNED -> insist(new Advice("failover", to + " --planned"));
      case MANUAL, SWITCHED_ON -> insist(new Advice("failover", to));
      case LATE -> {
        Pace.pause(Collections.min(List.of(PAST_THE_LIMIT, round.outageLimit())));
        yield round.outageLimit().compareTo(PAST_THE_LIMIT) > 0
            && insist(new Advice("failover", to));
      }
      case ATTESTED -> insist(new Advice("failover", to + " --attest " + owner.name()));
      case BACKED -> round.automatic() || insist(new Advice("failover", to));
    };
  }

  private boolean insist(Advice command) {
    // One request that gets no answer uses up the patience, and must not be the only one.
    return Pace.until(ASKING, () -> isTaken(command)) || isTaken(command);
  }

  private boolean isTaken(Advice command) {
    if (shows(status -> status.generation().value() > generation && status.operation() == null)
        || sendAndConsent(command).filter(answer -> answer.status() == 202).isPresent()) {
      return true;
    }
    Pace.pause(BETWEEN_REQUESTS);
    return false;
  }

  /** Consent to an unknown loss is given only once a refusal has asked for it. */
  private Optional<Api.Answer> sendAndConsent(Advice command) {
    Optional<Api.Answer> answer = rig.console.send(command);
    return answer
        .filter(first -> first.status() == 409)
        .flatMap(
            refusal ->
                Advice.in(refusal.body()).stream()
                    .filter(advice -> advice.has("--accept-unknown-loss"))
                    .findFirst())
        .map(rig.console::send)
        .orElse(answer);
  }

  /** Returns whether the standby has taken over, and is writing. */
  private boolean awaitOutcome(Duration limit, long since) {
    long[] idleSince = {rig.recorder.now()};
    Pace.until(
        limit,
        () -> {
          if (!shows(status -> status.operation() == null || status.state() == Phase.BLOCKED)) {
            idleSince[0] = rig.recorder.now();
          }
          boolean nothingComes = rig.recorder.now() - idleSince[0] > CUE_PATIENCE.toNanos();
          return nothingComes || hasTakenOver(since) || hasTurnedBack();
        });
    return hasTakenOver(since);
  }

  private boolean hasTakenOver(long since) {
    return rig.writers.hasTaken(standby.name(), false, since);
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
      Pace.pause(LINGER);
    }
    while (!cures.isEmpty()) {
      boolean unproven = round.story() == Story.ATTESTED || round.story() == Story.BACKED;
      if (tookOver && unproven && cures.size() == 1) {
        Pace.pause(UNPROVEN);
      }
      cures.pop().run();
    }
    outageIsOver = true;
  }

  private void launch(Blow blow) {
    blows.start(
        blow.kind().label(),
        () -> {
          awaitCue(blow.cue());
          Pace.pause(blow.delay());
          victim(blow)
              .flatMap(machine -> nemesis.strike(blow.kind(), machine))
              .ifPresent(
                  cure -> {
                    Pace.pause(
                        blow.kind() == FaultKind.FLUSH_FIREWALL ? Duration.ZERO : blow.length());
                    cure.run();
                  });
        });
  }

  private void awaitCue(Cue cue) {
    if (cue == Cue.RETURN_TO_STANDBY) {
      Pace.until(
          CUE_PATIENCE,
          () -> shows(it -> Nemesis.isReturningToStandby(it) || Operator.isHealthy(it)));
      return;
    }
    Predicate<PlanStatus> granted =
        it -> it.generation().value() > generation && it.owner() != null;
    Predicate<PlanStatus> wanted =
        cue == Cue.GRANT ? granted : granted.or(it -> it.operation() != null);
    while (cue != Cue.START && !outageIsOver && !blows.isDismissed() && !shows(wanted)) {
      Pace.pause(Duration.ofMillis(10));
    }
  }

  private Optional<Machine> victim(Blow blow) {
    if (blow.kind().aimsAtLeader()) {
      return rig.watchers.leader().map(rig.machines::get);
    }
    return Optional.of(
        switch (blow.role()) {
          case OWNER -> owner;
          case STANDBY -> standby;
          case WITNESS -> rig.machines.get("witness");
        });
  }

  private boolean shows(Predicate<PlanStatus> condition) {
    return rig.watchers.status().filter(condition).isPresent();
  }
}
