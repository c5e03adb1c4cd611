package io.fenceline.sim.storm;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.SiteName;
import io.fenceline.sim.Seat;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Instance;
import java.time.Duration;
import java.util.List;

/**
 * The faults that the promises leave out. Each excuses only the site that it strikes, or with a
 * lost store every site.
 */
final class PastLimits {
  static final List<Act> ALL =
      List.of(
          new Act(
              "a promotion by hand",
              turn -> {
                turn.note("promotion by hand of " + turn.instance());
                turn.instance().promoteByHand();
              }),
          new Act("a device that lies", PastLimits::lie),
          new Act("a call that lands after its deadline", PastLimits::lateCall),
          new Act("a false attestation", PastLimits::falseAttestation),
          new Act("a miswired BMC", PastLimits::miswiring),
          new Act("a switch that never fires", PastLimits::deadSwitch),
          new Act("a store lost with journals", PastLimits::amnesia));

  private PastLimits() {}

  private static void lie(Turn turn) {
    turn.host().instances().forEach(Instance::excuse);
    turn.sicken(
        turn.instance(), turn.pick(turn.plan().targets(turn.site())), Health.LYING, turn.aWhile());
  }

  private static void lateCall(Turn turn) {
    turn.sicken(
        turn.instance(), turn.pick(turn.plan().targets(turn.site())), Health.LATE, turn.aWhile());
  }

  private static void falseAttestation(Turn turn) {
    SiteName owner = turn.owner().orElse(turn.site());
    Host host = turn.sim().world().host(owner);
    turn.sim().world().at(turn.plan().name(), owner).excuse();
    turn.fault(
        "partition of " + owner, () -> host.setPartitioned(true), () -> host.setPartitioned(false));
    turn.submit(
        new Command.Failover(
            turn.siteOtherThan(owner), false, false, null, true, List.of(owner), "it looks down"));
  }

  private static void miswiring(Turn turn) {
    Host host = turn.host();
    Seat seat = turn.sim().seat(host.name());
    host.instances().forEach(Instance::excuse);
    turn.fault(
        "the BMC of " + host.name() + " is another host's",
        () -> host.setMiswired(true),
        () -> host.setMiswired(false));
    turn.fault("a killed node: " + seat.name(), seat::kill, seat::start);
  }

  private static void deadSwitch(Turn turn) {
    Host host = turn.host();
    host.instances().forEach(Instance::excuse);
    turn.fault(
        "the switch of " + host.name() + " never fires",
        () -> host.setSwitchDead(true),
        () -> host.setSwitchDead(false));
    SiteFaults.siege(turn);
  }

  private static void amnesia(Turn turn) {
    if (turn.storm().hasLostStore()) {
      return;
    }
    boolean all = turn.oneIn(2);
    for (Seat seat : turn.sim().seats()) {
      if (all || turn.oneIn(2)) {
        turn.fault(
            "loss of the journal of node " + seat.name(),
            Duration.ofSeconds(1),
            seat::loseJournal,
            seat::start);
      }
    }
    StoreFaults.lose(
        turn,
        turn.oneIn(2) ? MemoryStore.Snapshot.EMPTY : turn.pick(turn.storm().snapshots()),
        false);
  }
}
