package io.fenceline.cli.view;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Prints {@code fenceline status PLAN}: the plan's sites and targets, and its findings. */
public final class PlanView {
  private PlanView() {}

  public static void show(Screen screen, PlanStatus plan) {
    screen.line(headline(plan));
    if (!plan.labels().isEmpty()) {
      screen.line(
          plan.labels().entrySet().stream()
              .map(label -> label.getKey() + "=" + label.getValue())
              .collect(Collectors.joining(",", "labels: ", "")));
    }
    PlanStatus.OperationStatus operation = plan.operation();
    if (operation != null) {
      screen.line(
          "under way: %s to %s, by %s (%s)"
              .formatted(
                  DisplayText.of(operation.kind()),
                  operation.to(),
                  operation.who(),
                  operation.id()));
    }
    if (plan.selfFence() != null) {
      screen.line(selfFence(plan.selfFence()));
    }
    if (plan.state() == Phase.RETIRED) {
      // A retired plan is no longer checked, so its old readings are not shown as if current.
      screen.findings("Attention", plan.attention());
      return;
    }
    screen.line("");
    screen.table(sites(plan));
    screen.findings("Attention", plan.attention());
    if (plan.canFailOver()) {
      screen.line("");
      screen.line("Ready to fail over.");
    } else if (operation == null) {
      List<Finding> unsaid =
          plan.cannotFailOver().stream().filter(gap -> !plan.attention().contains(gap)).toList();
      screen.findings("Cannot fail over", unsaid);
      if (unsaid.isEmpty()) {
        screen.line("");
        screen.line("Cannot fail over, for the reasons above.");
      }
    }
  }

  public static String headline(PlanStatus plan) {
    return "%s: %s, owner %s, generation %s, fencing %s, commit %s%s"
        .formatted(
            plan.plan(),
            plan.state(),
            DisplayText.orNone(plan.owner()),
            plan.generation(),
            plan.fencingHealth(),
            DisplayText.shortCommit(plan.commit()),
            plan.enforcement().equals("observe") ? ", only observed" : "");
  }

  static String selfFence(PlanStatus.SelfFenceStatus status) {
    Duration after = status.afterSeconds();
    if (!status.armed() || after == null) {
      return "self-fence: not armed";
    }
    String line =
        "self-fence: armed " + new ArmingRecord.Timings(after, status.expiresSeconds()).describe();
    Duration wait = status.waitSeconds();
    Duration left = status.remainingSeconds();
    if (wait == null || !status.backsFailover()) {
      return line;
    }
    return left == null
        ? line + "; a failover without proof waits " + SecondsText.format(wait)
        : line + "; " + SecondsText.format(left) + " left of a wait of " + SecondsText.format(wait);
  }

  private static List<List<String>> sites(PlanStatus plan) {
    List<List<String>> rows = new ArrayList<>();
    plan.sites()
        .forEach(
            (name, site) -> {
              String verdict = reading(site.verdict(), site.durable());
              rows.add(List.of(name.value(), "", verdict, notes(site, name.equals(plan.owner()))));
              site.targets().forEach((target, status) -> rows.add(target(target, status)));
            });
    return rows;
  }

  private static List<String> target(TargetName name, PlanStatus.TargetStatus target) {
    if (target.role().equals("deadman")) {
      return List.of("  " + name, "dead-man switch", "", target.detail());
    }
    boolean shield = target.role().equals("shield");
    String state =
        shield && target.state() != FenceState.UNKNOWN
            ? (target.state() == FenceState.FENCED ? "up" : "down")
            : reading(target.state(), target.durable());
    String kind = shield ? "shield" : "level " + target.level() + ", " + target.layer();
    return List.of(
        "  " + name, kind + (target.required() ? "" : ", optional"), state, target.detail());
  }

  private static String reading(FenceState state, boolean durable) {
    return state == FenceState.FENCED && !durable ? "FENCED (transient)" : state.name();
  }

  private static String notes(PlanStatus.SiteStatus site, boolean owner) {
    List<String> notes = new ArrayList<>();
    if (owner) {
      notes.add("owner");
    }
    if (site.decommissioned()) {
      notes.add("decommissioned");
    } else if (site.owesSince() != null) {
      notes.add("owes a fence since " + DisplayText.timestamp(site.owesSince()));
    } else if (!owner && site.mayBeActive()) {
      notes.add("may be active");
    }
    if (site.standbyReady()) {
      notes.add("ready standby");
    }
    if (site.lagBytes() != null) {
      notes.add(site.lagBytes() + " bytes behind");
    }
    if (site.standbyStep() != null) {
      notes.add("returning to standby: " + DisplayText.of(site.standbyStep()));
    }
    if (site.preparing()) {
      notes.add("being prepared");
    }
    return String.join(", ", notes);
  }
}
