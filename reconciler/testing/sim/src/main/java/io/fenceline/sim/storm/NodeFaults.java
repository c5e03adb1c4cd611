package io.fenceline.sim.storm;

import io.fenceline.sim.Seat;
import io.fenceline.sim.time.Tripwire;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Faults of the nodes' processes and disks. */
final class NodeFaults {
  static final List<Act> ALL =
      List.of(
          onSeat("a killed node", seat -> seat::kill, seat -> seat::start),
          onSeat(
              "a paused node",
              seat -> () -> seat.setFrozen(true),
              seat -> () -> seat.setFrozen(false)),
          onSeat(
              "a node cut off from the store",
              seat -> () -> seat.setCutOff(true),
              seat -> () -> seat.setCutOff(false)),
          onSeat(
              "a node that cannot write",
              seat -> () -> seat.setMute(true),
              seat -> () -> seat.setMute(false)),
          new Act("a restart", NodeFaults::restart),
          new Act("a clean restart", NodeFaults::cleanRestart),
          new Act("a lost journal", NodeFaults::lostJournal),
          new Act("a crash before a write or call", turn -> crash(turn, Tripwire.Fate.DIES_BEFORE)),
          new Act("a crash after a write or call", turn -> crash(turn, Tripwire.Fate.DIES_AFTER)));

  private NodeFaults() {}

  private static Act onSeat(
      String name, Function<Seat, Runnable> cause, Function<Seat, Runnable> undo) {
    return new Act(
        name,
        turn -> {
          Seat seat = turn.seat();
          turn.fault(name + ": " + seat.name(), cause.apply(seat), undo.apply(seat));
        });
  }

  private static void restart(Turn turn) {
    Seat seat = turn.seat();
    turn.note("restart of node " + seat.name());
    seat.kill();
    seat.start();
  }

  private static void cleanRestart(Turn turn) {
    Seat seat = turn.seat();
    turn.fault(
        "clean restart of node " + seat.name(),
        () -> turn.when(seat.stop(), done -> seat.start()),
        seat::start);
  }

  // To lose a journal and the store together is past the limits.
  private static void lostJournal(Turn turn) {
    Seat seat = turn.seat();
    if (!turn.storm().hasLostStore()) {
      turn.fault("loss of the journal of node " + seat.name(), seat::loseJournal, seat::start);
    }
  }

  private static void crash(Turn turn, Tripwire.Fate fate) {
    Duration down = turn.upTo(Duration.ofSeconds(4));
    turn.sim()
        .tripwire()
        .arm(
            turn.upTo(40),
            fate,
            process ->
                turn.sim().seats().stream()
                    .filter(seat -> seat.runs(process))
                    .forEach(
                        seat ->
                            turn.fault(
                                "node " + seat.name() + " " + fate + " a write or call",
                                down,
                                () -> {},
                                seat::start)));
    Orders.FAILOVER.play().accept(turn);
  }
}
