package io.fenceline.sim.storm;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.SiteName;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import java.time.Duration;
import java.util.List;

/** Operators' commands, given with no regard for the moment. Their attestations are true. */
final class Orders {
  static final Act FAILOVER = new Act("a failover", Orders::failover);

  static final List<Act> ALL =
      List.of(
          FAILOVER,
          new Act(
              "an abort",
              turn -> {
                failover(turn);
                turn.later(
                    turn.upTo(Duration.ofSeconds(2)),
                    () -> turn.submit(new Command.Abort(turn.oneIn(4))));
              }),
          new Act("an abort after a promotion", Orders::lateAbort),
          new Act(
              "an attestation",
              turn -> reallyDown(turn).forEach(site -> turn.submit(new Command.Attest(site)))),
          new Act(
              "a fence by hand",
              turn ->
                  turn.submit(
                      new Command.FenceSite(turn.site(), turn.oneIn(2) ? null : turn.upTo(3)))),
          new Act("a check", turn -> turn.submit(new Command.CheckSite(turn.site(), null))),
          new Act(
              "a return to standby",
              turn ->
                  turn.submit(
                      new Command.ReturnToStandby(
                          turn.site(), turn.oneIn(6), !turn.oneIn(3), turn.aWhile()))),
          new Act(
              "a mark of preparation",
              turn -> turn.submit(new Command.Prepare(turn.site(), turn.aWhile()))),
          new Act(
              "a pause",
              turn ->
                  turn.submit(
                      turn.oneIn(4)
                          ? new Command.Resume()
                          : new Command.Pause(turn.oneIn(3) ? null : turn.aWhile()))),
          new Act("an evacuation", Orders::evacuate),
          new Act("a decommission", turn -> decommissionIfDown(turn, turn.host())),
          new Act("an approval", turn -> turn.submit(new Command.Approve(null))),
          new Act("a recovery", Orders::recover));

  private Orders() {}

  /** The new owner is taking writes, and its promotion still waits for a slow BMC. */
  private static void lateAbort(Turn turn) {
    SiteName to = turn.siteOtherThan(turn.owner().orElse(turn.site()));
    turn.sicken(
        turn.sim().world().at(turn.plan().name(), to),
        Blueprint.BMC,
        Health.TARDY,
        Duration.ofSeconds(4));
    turn.submit(Command.Failover.unplanned(to));
    turn.later(
        turn.upTo(Duration.ofSeconds(4)).plusSeconds(2),
        () -> turn.submit(new Command.Abort(false)));
    turn.sim().timeline().run(Duration.ofSeconds(6));
  }

  /** The site usually comes back after all, which must do no harm either. */
  static void decommissionIfDown(Turn turn, Host host) {
    if (!host.isUp()) {
      turn.submit(new Command.Decommission(host.name(), List.of()));
    }
  }

  static void recover(Turn turn) {
    turn.submit(
        new Command.Recover(
            turn.oneIn(4) ? null : turn.site(), turn.oneIn(10), turn.oneIn(2), Generation.NONE));
  }

  private static void failover(Turn turn) {
    SiteName to =
        turn.oneIn(8) ? turn.site() : turn.siteOtherThan(turn.owner().orElse(turn.site()));
    List<SiteName> attested =
        turn.oneIn(2)
            ? List.of()
            : reallyDown(turn).stream().filter(site -> !site.equals(to)).toList();
    turn.submit(
        new Command.Failover(
            to,
            turn.oneIn(3),
            turn.oneIn(10),
            null,
            turn.oneIn(4),
            attested,
            "it is down",
            turn.oneIn(4)));
  }

  /** Often cancelled, or run again with other options, while it is under way. */
  private static void evacuate(Turn turn) {
    SiteName from = turn.owner().orElse(turn.site());
    SiteName to = turn.siteOtherThan(from);
    Duration soon = turn.upTo(Duration.ofSeconds(turn.oneIn(2) ? 1 : 10));
    turn.submitEvacuation(
        evacuation(turn, from, to),
        id -> {
          if (turn.oneIn(2)) {
            turn.later(
                soon,
                () ->
                    turn.submitEvacuation(
                        turn.oneIn(3)
                            ? new Command.CancelEvacuation(id)
                            : evacuation(turn, from, to),
                        next -> {}));
          }
        });
  }

  private static Command evacuation(Turn turn, SiteName from, SiteName to) {
    boolean planned = turn.oneIn(3);
    boolean acceptDataLoss = turn.oneIn(4);
    return new Command.Evacuate(
        new EvacuationOrder(
            from,
            to,
            "",
            planned,
            turn.oneIn(6),
            acceptDataLoss,
            planned || acceptDataLoss || turn.oneIn(2) ? null : Long.valueOf(turn.upTo(2_000_000)),
            planned || turn.oneIn(2)
                ? List.of()
                : reallyDown(turn).stream().filter(site -> !site.equals(to)).toList(),
            "it is down",
            turn.upTo(3),
            !planned && turn.oneIn(3)));
  }

  private static List<SiteName> reallyDown(Turn turn) {
    return turn.sim().world().hosts().stream()
        .filter(host -> !host.isUp())
        .map(Host::name)
        .toList();
  }
}
