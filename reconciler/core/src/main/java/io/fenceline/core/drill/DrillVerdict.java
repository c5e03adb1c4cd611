package io.fenceline.core.drill;

import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Objectives;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.DrillResult.Item;
import io.fenceline.model.state.DrillState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Judges a drill from its node's last report, the readings of the plan's devices and the plan's
 * objectives. It passes only if nothing that a real failover needs was found wanting.
 */
final class DrillVerdict {
  private final PlanContext context;
  private final DrillState.Run run;
  private final DrillReport report;
  private final List<String> failures = new ArrayList<>();

  DrillVerdict(PlanContext context, DrillState.Run run) {
    this.context = context;
    this.run = run;
    this.report = run.report();
  }

  /** The fences and shields of a site. A dead-man switch cannot be read without being armed. */
  static List<Target> targetsToRead(SiteEvidence site) {
    return site.isDecommissioned()
        ? List.of()
        : site.site().targets().stream()
            .filter(target -> target.isFence() || target.isShield())
            .toList();
  }

  DrillResult result() {
    Objectives objectives = context.plan().objectives();
    FailoverPolicy failover = context.plan().failover();
    Duration detection = failover.automatic() ? failover.detect() : null;
    Duration promotion = report.promotionTime();
    Duration recovery =
        promotion == null || detection == null ? promotion : promotion.plus(detection);
    boolean inSync = run.inSync() && ReplicationStatus.of(context).inSync().contains(run.site());
    Duration lag = inSync ? Duration.ZERO : report.lag();

    Optional.ofNullable(report.failure()).ifPresent(failures::add);
    report.checks().stream()
        .filter(check -> !check.passed())
        .forEach(check -> failures.add("the check " + check.name() + " failed: " + check.detail()));
    Optional.ofNullable(report.removalProblem())
        .ifPresent(problem -> failures.add("the copy could not be removed: " + problem));
    List<Item> devices = devices();
    if (promotion != null) {
      judge("the recovery time", recovery, "rto_seconds", objectives.rto());
      judge("the data lag", lag, "rpo_seconds", objectives.rpo());
    }
    return new DrillResult(
        run.site(),
        List.copyOf(failures),
        report.doneBytes(),
        report.copyTime(),
        promotion,
        detection,
        recovery,
        objectives.rto(),
        lag,
        objectives.rpo(),
        report.checks(),
        devices,
        notTested());
  }

  private void judge(
      String what, @Nullable Duration measured, String setting, @Nullable Duration objective) {
    if (objective != null && measured == null) {
      failures.add(
          "%s could not be measured, so %s is not shown to be met".formatted(what, setting));
    } else if (objective != null && measured != null && measured.compareTo(objective) > 0) {
      failures.add(
          "%s was %s, and %s is %s"
              .formatted(
                  what, SecondsText.format(measured), setting, SecondsText.format(objective)));
    }
  }

  /** An optional target that cannot be read is listed, but would not stop a failover. */
  private List<Item> devices() {
    List<Item> items = new ArrayList<>();
    for (SiteEvidence site : context.allSites()) {
      for (Target target : targetsToRead(site)) {
        Item item = reading(site, target);
        items.add(item);
        if (!item.passed() && target.required()) {
          failures.add(item.name() + " " + item.detail());
        }
      }
    }
    RouteStatus.of(context)
        .forEach(
            (name, route) -> {
              String problem = route.problem();
              boolean works =
                  problem == null
                      && (context.plan().observesOnly()
                          || Objects.equals(route.pointsAt(), context.state().ownership().owner()));
              Item item =
                  new Item(
                      "the route " + name,
                      works,
                      problem == null ? route.describe() : "is failing: " + problem);
              items.add(item);
              if (!works) {
                failures.add(item.name() + (problem == null ? ": " : " ") + item.detail());
              }
            });
    return items;
  }

  private Item reading(SiteEvidence site, Target target) {
    String name =
        (target.isShield() ? "the shield " : "the fence ") + site.name() + "/" + target.name();
    Reading reading = site.of(target).reading();
    if (site.isMiswired(target)) {
      return new Item(name, false, "controls another host");
    } else if (reading.state() == FenceState.UNKNOWN) {
      return new Item(name, false, "cannot be read: " + reading.detail());
    }
    return site.readsSince(target, reading.state(), run.began())
        ? new Item(name, true, "reads " + SiteEvidence.describe(reading))
        : new Item(name, false, "was not read during the drill");
  }

  private List<String> notTested() {
    List<String> untested = new ArrayList<>();
    untested.add(
        "No fence was fired and no shield was raised. They were only read, so the recovery time leaves out the time that fencing takes.");
    untested.add(
        context.plan().failover().automatic()
            ? "The detection of a failure was not tried. Its time is taken from detect_seconds."
            : "The plan fails over only by command, so the recovery time leaves out the time until a person gives it.");
    untested.add(
        "The copy had applied all that the standby had received before it was promoted, so the recovery time leaves out the time that a standby needs for a backlog.");
    untested.add("No route was changed, and no application connected.");
    untested.add(
        "The copy ran with its own configuration, without production's logins, archive, replication or load. The real standby was not promoted.");
    if (report.checks().isEmpty()) {
      untested.add("No drill.checks ran, so the data was not examined.");
    }
    context.plan().site(run.site()).workloads().stream()
        .filter(workload -> !workload.name().equals(run.target()))
        .forEach(
            workload ->
                untested.add("The workload " + workload.name() + " was not copied or started."));
    return untested;
  }
}
