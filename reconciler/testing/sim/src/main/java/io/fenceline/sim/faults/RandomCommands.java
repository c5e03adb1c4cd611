package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;

/** Operators' commands, given at random moments. Their attestations are true. */
final class RandomCommands {
  static final Disturbance FAILOVER = new Disturbance("a failover", RandomCommands::failover);

  static final List<Disturbance> ALL =
      List.of(
          FAILOVER,
          new Disturbance(
              "an abort",
              context -> {
                failover(context);
                context.later(
                    context.upTo(Duration.ofSeconds(2)),
                    () -> context.submit(new Command.Abort(context.oneIn(4))));
              }),
          new Disturbance("an abort after a promotion", RandomCommands::lateAbort),
          new Disturbance(
              "an attestation",
              context ->
                  reallyDown(context).forEach(site -> context.submit(new Command.Attest(site)))),
          new Disturbance(
              "a fence by hand",
              context ->
                  context.submit(
                      new Command.FenceSite(
                          context.site(), context.oneIn(2) ? null : context.upTo(3)))),
          new Disturbance(
              "a check", context -> context.submit(Command.CheckSite.allLevels(context.site()))),
          new Disturbance(
              "a return to standby",
              context ->
                  context.submit(
                      Command.ReturnToStandby.at(context.site())
                          .withDryRun(context.oneIn(6))
                          .withDiscardDiverged(!context.oneIn(3))
                          .withTimeout(context.randomDuration()))),
          new Disturbance(
              "a mark of preparation",
              context ->
                  context.submit(new Command.Prepare(context.site(), context.randomDuration()))),
          new Disturbance(
              "a pause",
              context ->
                  context.submit(
                      context.oneIn(4)
                          ? new Command.Resume()
                          : new Command.Pause(context.oneIn(3) ? null : context.randomDuration()))),
          new Disturbance("a restart", RandomCommands::restart),
          new Disturbance("an evacuation", RandomCommands::evacuate),
          new Disturbance("a decommission", context -> decommissionIfDown(context, context.host())),
          new Disturbance("an approval", context -> context.submit(Command.Approve.ANY_COMMIT)),
          new Disturbance("a recovery", RandomCommands::recover));

  private RandomCommands() {}

  /** Some are slow or do not come back, and some race with a failover, a fence or an abort. */
  private static void restart(FaultContext context) {
    SiteName site = context.site();
    SimInstance instance = context.sim().world().at(context.plan().name(), site);
    if (context.oneIn(3)) {
      context.breakDevice(
          instance, PlanTemplate.DATABASE, DeviceBehavior.SLOW, Duration.ofSeconds(6));
    } else if (context.oneIn(4)) {
      instance.restarts().setFailsToStart(true);
      context.later(Duration.ofSeconds(5), () -> instance.restarts().setFailsToStart(false));
    }
    context.submit(
        Command.Restart.at(context.oneIn(3) ? null : site)
            .withDryRun(context.oneIn(8))
            .withTimeout(Duration.ofSeconds(context.oneIn(2) ? 10 : 50)));
    Duration soon = context.upTo(Duration.ofSeconds(context.oneIn(2) ? 1 : 8));
    if (context.oneIn(3)) {
      context.later(soon, () -> failover(context));
    } else if (context.oneIn(3)) {
      context.later(
          soon,
          () ->
              context.submit(
                  context.oneIn(2)
                      ? Command.Abort.WITHOUT_DATA_LOSS
                      : Command.FenceSite.allLevels(site)));
    }
  }

  /** The new owner is taking writes, and its promotion still waits for a slow BMC. */
  private static void lateAbort(FaultContext context) {
    SiteName to = context.siteOtherThan(context.owner().orElse(context.site()));
    context.breakDevice(
        context.sim().world().at(context.plan().name(), to),
        PlanTemplate.BMC,
        DeviceBehavior.TARDY,
        Duration.ofSeconds(4));
    context.submit(Command.Failover.to(to));
    context.later(
        context.upTo(Duration.ofSeconds(4)).plusSeconds(2),
        () -> context.submit(Command.Abort.WITHOUT_DATA_LOSS));
    context.sim().timeline().run(Duration.ofSeconds(6));
  }

  /** The decommissioned site usually comes back after all, and that must do no harm either. */
  static void decommissionIfDown(FaultContext context, SimHost host) {
    if (!host.isUp()) {
      context.submit(new Command.Decommission(host.name(), List.of()));
    }
  }

  static void recover(FaultContext context) {
    context.submit(
        Command.Recover.to(context.oneIn(4) ? null : context.site())
            .withDryRun(context.oneIn(10))
            .withAcceptDataLoss(context.oneIn(2)));
  }

  private static void failover(FaultContext context) {
    SiteName to =
        context.oneIn(8)
            ? context.site()
            : context.siteOtherThan(context.owner().orElse(context.site()));
    List<SiteName> attested =
        context.oneIn(2)
            ? List.of()
            : reallyDown(context).stream().filter(site -> !site.equals(to)).toList();
    context.submit(
        Command.Failover.to(to)
            .withPlanned(context.oneIn(3))
            .withDryRun(context.oneIn(10))
            .withAcceptDataLoss(context.oneIn(4))
            .withAttestation(attested, "it is down")
            .withAcceptUnknownLoss(context.oneIn(4)));
  }

  /** Often cancelled, or run again with other options, while it is under way. */
  private static void evacuate(FaultContext context) {
    SiteName from = context.owner().orElse(context.site());
    SiteName to = context.siteOtherThan(from);
    Duration soon = context.upTo(Duration.ofSeconds(context.oneIn(2) ? 1 : 10));
    context.submitEvacuation(
        evacuation(context, from, to),
        id -> {
          if (context.oneIn(2)) {
            context.later(
                soon,
                () ->
                    context.submitEvacuation(
                        context.oneIn(3)
                            ? new Command.CancelEvacuation(id)
                            : evacuation(context, from, to),
                        next -> {}));
          }
        });
  }

  private static Command evacuation(FaultContext context, SiteName from, SiteName to) {
    boolean planned = context.oneIn(3);
    boolean acceptDataLoss = context.oneIn(4);
    return new Command.Evacuate(
        EvacuationOrder.of(from, to)
            .withPlanned(planned)
            .withDryRun(context.oneIn(6))
            .withAcceptDataLoss(acceptDataLoss)
            .withMaxLossBytes(
                planned || acceptDataLoss || context.oneIn(2)
                    ? null
                    : Long.valueOf(context.upTo(2_000_000)))
            .withAttestation(
                planned || context.oneIn(2)
                    ? List.of()
                    : reallyDown(context).stream().filter(site -> !site.equals(to)).toList(),
                "it is down")
            .withParallel(context.upTo(3))
            .withAcceptUnknownLoss(!planned && context.oneIn(3)));
  }

  private static List<SiteName> reallyDown(FaultContext context) {
    return context.sim().world().hosts().stream()
        .filter(host -> !host.isUp())
        .map(SimHost::name)
        .toList();
  }
}
