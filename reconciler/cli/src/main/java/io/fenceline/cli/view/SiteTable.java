package io.fenceline.cli.view;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.PlanStatus.SiteStatus;
import io.fenceline.core.status.PlanStatus.TargetStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.util.ArrayList;
import java.util.List;

/**
 * One site's rows in {@code fenceline status PLAN}: its role, and then each of its targets.
 *
 * <p>A working primary reads NOT_FENCED and a working standby reads FENCED, which both look like
 * faults. So those two sites are described in ordinary words. Every other site shows its fence
 * states, because they decide whether a failover can go on.
 *
 * @param findings those that are printed below the table
 */
record SiteTable(PlanStatus plan, SiteName name, SiteStatus site, List<Finding> findings) {

  static List<List<String>> rows(PlanStatus plan, List<Finding> findings) {
    List<List<String>> rows = new ArrayList<>();
    plan.sites().forEach((name, site) -> new SiteTable(plan, name, site, findings).addTo(rows));
    return rows;
  }

  private void addTo(List<List<String>> rows) {
    rows.add(List.of(name.value(), String.join(", ", description())));
    site.targets()
        .forEach(
            (targetName, target) ->
                rows.add(List.of("  " + targetName, kind(target), state(target), detail(target))));
  }

  private String detail(TargetStatus target) {
    List<String> refused = target.refuses();
    if (refused != null && !refused.isEmpty()) {
      return "refuses " + String.join(", ", refused);
    }
    return repeatsState(target) || isExplainedBelow(target) ? "" : target.detail();
  }

  private boolean isPrimary() {
    return name.equals(plan.owner()) && plan.state() != Phase.FROZEN;
  }

  private boolean isWorkingPrimary() {
    Serving.Answer serving = plan.serving().answer();
    return isPrimary() && (serving == Serving.Answer.YES || serving == Serving.Answer.NOT_CHECKED);
  }

  private boolean isWorkingStandby() {
    return site.standbyReady() && hasPassiveWorkloads();
  }

  private boolean isUnreadyStandby() {
    return site.notReadyCause() != null
        && !site.mayBeActive()
        && !site.decommissioned()
        && hasPassiveWorkloads();
  }

  private boolean hasPassiveWorkloads() {
    return plan.state() != Phase.FROZEN
        && site.workloads().allMatch(workload -> workload.state() == FenceState.FENCED);
  }

  private List<String> description() {
    List<String> words = new ArrayList<>(List.of(role()));
    if (!site.zone().equals(name.value())) {
      words.add("zone " + site.zone());
    }
    if (site.priority() != Site.DEFAULT_PRIORITY) {
      words.add("priority " + site.priority());
    }
    if (site.decommissioned()) {
      words.add("decommissioned");
    } else if (site.owesSince() != null) {
      words.add("owes a fence since " + DisplayText.timestamp(site.owesSince()));
    } else if (!isPrimary() && site.mayBeActive()) {
      words.add("may be active");
    } else if (isUnreadyStandby()) {
      words.add("not ready: " + site.notReadyCause());
    } else if (!isPrimary() && !isWorkingStandby()) {
      words.add("not a ready standby");
    }
    if (site.lagBytes() != null && !isPrimary()) {
      // The lag stays at its last good reading while either end cannot be read.
      boolean current =
          plan.serving().answer() == Serving.Answer.YES && site.verdict() != FenceState.UNKNOWN;
      words.add(site.lagBytes() + " bytes behind" + (current ? "" : " when last measured"));
    } else if (isWorkingStandby()) {
      words.add("ready");
    }
    if (site.standbyStep() != null) {
      words.add("returning to standby (step: " + DisplayText.of(site.standbyStep()) + ")");
    }
    if (site.standbyProgress() != null) {
      words.add(site.standbyProgress().describe());
    }
    if (site.preparing()) {
      words.add("being prepared");
    }
    return words;
  }

  private String role() {
    if (isWorkingPrimary()) {
      return "primary";
    } else if (isWorkingStandby() || isUnreadyStandby()) {
      return "standby";
    } else if (!isPrimary()) {
      return fenceState(site.verdict(), site.durable());
    } else if (plan.state() == Phase.PROMOTING) {
      return "new primary, not fully promoted yet";
    }
    return plan.serving().answer() == Serving.Answer.NO ? "primary, STOPPED" : "primary, UNKNOWN";
  }

  private static String kind(TargetStatus target) {
    String optional = target.required() ? "" : ", optional";
    return switch (target.role()) {
      case "deadman" -> "dead-man switch";

      case "shield" -> "shield" + optional;
      default -> target.layer() + " fence, level " + target.level() + optional;
    };
  }

  private String state(TargetStatus target) {
    boolean fenced = target.state() == FenceState.FENCED;
    if (target.role().equals("deadman")) {
      return "";
    } else if (target.state() == FenceState.UNKNOWN) {
      return "UNKNOWN";
    } else if (target.role().equals("shield")) {
      return fenced ? "up" : "down";

    } else if (!isWorkingPrimary() && !isWorkingStandby() && !isUnreadyStandby()) {
      return fenceState(target.state(), target.durable());
    }
    return switch (target.layer()) {
      case "workload" -> fenced ? "passive" : "active";
      case "power" -> fenced ? "off" : "on";
      default -> fenced ? "disconnected" : "connected";
    };
  }

  private static String fenceState(FenceState state, boolean durable) {
    return state == FenceState.FENCED && !durable ? "FENCED (transient)" : state.name();
  }

  /** A driver that has nothing more to tell gives the fence state as its detail. */
  private static boolean repeatsState(TargetStatus target) {
    return target.state() != FenceState.UNKNOWN && target.detail().endsWith(target.state().name());
  }

  /** Whether a finding below the table says why this target cannot be read. */
  private boolean isExplainedBelow(TargetStatus target) {
    if (target.state() != FenceState.UNKNOWN || target.role().equals("deadman")) {
      return false;
    }
    // The leader reads a BMC, so the silence of the site's node does not explain a BMC's error.
    return findings.stream()
        .filter(finding -> name.equals(finding.site()))
        .anyMatch(
            finding ->
                finding.code() == Code.SITE_DOWN
                    || (finding.code() == Code.NODE_SILENT && !target.layer().equals("power"))
                    || finding.message().contains(target.detail()));
  }
}
