package io.fenceline.sim.campaign;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Findings;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimWorld;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** An operator who knows only what the status says, and which site is really serving. */
final class SimOperator {
  private SimOperator() {}

  static boolean isHealthy(PlanStatus status) {
    return status.state() == Phase.ACTIVE
        && status.drill().running() == null
        && UnexplainedGap.omitFrom(status.attention()).isEmpty()
        && status.cannotFailOver().stream().allMatch(gap -> isByChoice(status, gap))
        && standbysAreReady(status);
  }

  private static boolean standbysAreReady(PlanStatus status) {
    return status.sites().entrySet().stream()
        .allMatch(site -> site.getKey().equals(status.owner()) || site.getValue().standbyReady());
  }

  /** It is no fault that other plans on the host are not automatic, or that a priority is 0. */
  private static boolean isByChoice(PlanStatus status, Finding gap) {
    return gap.code() == Finding.Code.SHARED_DEVICE
        || (gap.site() != null && gap.equals(Findings.priorityZero(status.plan(), gap.site())));
  }

  /**
   * A command that the status names, or else the return of a standby that it shows as not ready.
   */
  static Optional<Command> nextCommand(PlanStatus status, SimWorld world) {
    for (Map.Entry<String, Command> known : knownCommands(status, world).entrySet()) {
      if (Stream.concat(status.attention().stream(), status.cannotFailOver().stream())
          // Its command follows a commit, which this operator does not make.
          .filter(finding -> finding.code() != Finding.Code.MISWIRED)
          .anyMatch(finding -> names(finding, known.getKey()))) {
        return Optional.of(known.getValue());
      }
    }
    if (status.attention().stream().anyMatch(finding -> finding.code() == Finding.Code.HELD)
        && status.sites().values().stream().anyMatch(site -> site.standbyStep() != null)) {
      // Returns that overlap would hold the change for ever, and it may be what they need.
      return Optional.empty();
    }
    return status.sites().entrySet().stream()
        .filter(
            site ->
                status.state() == Phase.ACTIVE
                    && !site.getKey().equals(status.owner())
                    && !site.getValue().standbyReady()
                    && needsOperator(site.getValue()))
        .findFirst()
        .map(
            site ->
                site.getValue().verdict() == FenceState.FENCED
                    ? Command.ReturnToStandby.at(site.getKey())
                        .withDiscardDiverged(true)
                        .withTimeout(Duration.ofSeconds(30))
                    : Command.FenceSite.allLevels(site.getKey()));
  }

  /** No command powers a host on for a plan with no owner, or through a BMC wrongly in doubt. */
  static List<SimHost> hostsToSwitchOn(PlanStatus status, SimWorld world) {
    return status.attention().stream()
        .filter(
            finding ->
                switch (finding.code()) {
                  case NODE_SILENT -> status.state() == Phase.PENDING;
                  case SHIELD_DOWN -> status.state() == Phase.BLOCKED;
                  case MISWIRED ->
                      status.state() != Phase.FROZEN
                          && !world.host(requireNonNull(finding.site())).isMiswired();
                  default -> false;
                })
        .map(finding -> world.host(requireNonNull(finding.site())))
        .filter(host -> !host.isUp())
        .toList();
  }

  /** The status says to fix an owner's database that is not running, as after a failed restart. */
  static void startStoppedOwner(PlanStatus status, SimWorld world) {
    status.attention().stream()
        .filter(
            finding ->
                status.state() == Phase.ACTIVE && finding.code() == Finding.Code.DEVICE_FAILING)
        .flatMap(finding -> Stream.ofNullable(finding.site()))
        .filter(site -> site.equals(status.owner()))
        .map(site -> world.at(status.plan(), site))
        .filter(owner -> owner.database().isConfiguredAsPrimary())
        .forEach(SimInstance::startIfPermitted);
  }

  /** Debts and returns to standby must finish by themselves, so the operator leaves those alone. */
  private static boolean needsOperator(PlanStatus.SiteStatus site) {
    return site.standbyStep() == null && (!site.owesFence() || site.verdict() == FenceState.FENCED);
  }

  private static boolean names(Finding finding, String command) {
    return finding.remedies().stream().anyMatch(remedy -> command.equals(remedy.command()));
  }

  /** In the order in which they are tried. */
  private static Map<String, Command> knownCommands(PlanStatus status, SimWorld world) {
    PlanName plan = status.plan();
    Map<String, Command> commands = new LinkedHashMap<>();
    commands.put(Remedy.approve(plan).text(), Command.Approve.ANY_COMMIT);
    commands.put(Remedy.resume(plan).text(), new Command.Resume());
    status.sites().keySet().stream()
        .max(Comparator.comparing(site -> world.at(plan, site).acceptsWrites()))
        .ifPresent(
            site ->
                commands.put(
                    Remedy.recover(plan).text(),
                    Command.Recover.to(site).withAcceptDataLoss(true)));
    status
        .sites()
        .forEach(
            (name, site) -> {
              commands.put(
                  Remedy.endPrepare(plan, name).text(), new Command.Prepare(name, Duration.ZERO));
              if (name.equals(status.owner())) {
                commands.put(Remedy.failover(plan, name).text(), Command.Failover.to(name));
              } else if (site.verdict() != FenceState.FENCED && needsOperator(site)) {
                commands.put(Remedy.fence(plan, name).text(), Command.FenceSite.allLevels(name));
              }
              if (status.state() == Phase.BLOCKED) {
                if (status.attention().stream()
                    .anyMatch(finding -> finding.code() == Finding.Code.AWAITING_TURN)) {
                  commands.put(Remedy.failover(plan, name).text(), Command.Failover.to(name));
                }
                commands.put(
                    Remedy.acceptUnknownLoss(plan, name).text(),
                    Command.Failover.to(name).withAcceptUnknownLoss(true));
                commands.put(
                    Remedy.acceptDataLoss(plan, name).text(),
                    Command.Failover.to(name).withAcceptDataLoss(true));
              }
            });
    // A drill is refused, or fails again, until everything else has been repaired.
    if (UnexplainedGap.omitFrom(status.attention()).stream()
            .allMatch(finding -> finding.code() == Finding.Code.DRILL_FAILED)
        && standbysAreReady(status)
        && status.drill().running() == null) {
      commands.put(Remedy.drill(plan, null).text(), new Command.Drill(null, Duration.ZERO));
      status
          .sites()
          .forEach(
              (name, site) -> {
                if (site.standbyReady()) {
                  commands.put(
                      Remedy.drill(plan, name).text(), new Command.Drill(name, Duration.ZERO));
                }
              });
    }
    return commands;
  }
}
