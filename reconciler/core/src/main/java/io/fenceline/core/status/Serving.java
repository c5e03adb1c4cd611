package io.fenceline.core.status;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus.OperationStatus;
import io.fenceline.core.status.PlanStatus.SiteStatus;
import io.fenceline.core.status.PlanStatus.TargetStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Whether a plan's workload is serving, and where, according to the latest readings. The command
 * line and the console show it before anything else. No decision depends on it.
 *
 * @param site where it is serving; null unless the answer is YES
 * @param summary the answer as a phrase for people, whose wording may change
 */
public record Serving(Answer answer, @Nullable SiteName site, String summary) {

  /** YES always rests on a reading of the workload itself. */
  public enum Answer {
    YES,
    NO,
    UNKNOWN,
    /** The plan is retired, or its owner has no workload fence that could tell. */
    NOT_CHECKED
  }

  static Serving of(
      Phase phase,
      @Nullable SiteName owner,
      @Nullable OperationStatus operation,
      List<Finding> attention,
      Map<SiteName, SiteStatus> sites) {
    if (has(attention, Code.HALTED)) {
      return unknown("Fenceline has stopped working on this plan");
    }
    List<SiteName> running =
        sites.entrySet().stream()
            .filter(site -> site.getValue().workloads().anyMatch(Serving::isActive))
            .map(Map.Entry::getKey)
            .sorted()
            .toList();
    String failover = operation == null ? "the failover" : "the failover to " + operation.to();
    return switch (phase) {
      case RETIRED -> notChecked("the plan is retired");
      case FROZEN -> unknown("the plan is frozen until an admin names its primary");
      case PENDING ->
          running.size() == 1 && !isSilent(attention, running.get(0))
              ? yes(running.get(0), ", but Fenceline has not adopted the plan yet")
              : unknown("Fenceline has not adopted the plan yet");
      case FENCING -> unfinished(failover + " is in progress", running);
      case BLOCKED -> unfinished(failover + " is blocked", running);
      case PROMOTING ->
          unfinished(
              has(attention, Code.PROMOTION_STUCK) || has(attention, Code.SHIELD_DOWN)
                  ? "the promotion of " + owner + " is stuck"
                  : owner + " is being promoted",
              running);
      case STOPPED -> no("the primary, " + owner + ", is stopped");
      case ACTIVE ->
          operation == null
              ? atOwner(Objects.requireNonNull(owner), attention, sites, running)
              : unknown(failover + " has started");
    };
  }

  static Serving restarting(SiteName owner) {
    return unknown("the primary, " + owner + ", is restarting");
  }

  /** Until its fence works, the old primary can still be serving, although it has no lease. */
  private static Serving unfinished(String progress, List<SiteName> running) {
    return running.isEmpty()
        ? no(progress)
        : unknown(progress + ", and the workload was last seen active at " + names(running));
  }

  private static Serving atOwner(
      SiteName owner,
      List<Finding> attention,
      Map<SiteName, SiteStatus> sites,
      List<SiteName> running) {
    String primary = "the primary, " + owner + ",";
    SiteStatus site = sites.get(owner);
    List<TargetStatus> workloads = site == null ? List.of() : site.workloads().toList();
    String caveat = "";
    if (site != null && site.verdict() == FenceState.FENCED) {
      return no(primary + " is stopped");
    } else if (has(attention, Code.OWNER_DOWN) || has(attention, Code.NEEDS_ATTESTATION)) {
      return unknown(primary + " appears to be down");
    } else if (has(attention, Code.OWNER_STOPPED)) {
      return unknown(primary + " is partly stopped or cut off");
    } else if (site != null && site.contact() == SiteContact.LOST) {
      return unknown(primary + " appears to be down");
    } else if (site != null && site.contact() == SiteContact.WORKLOAD_ANSWERS) {
      caveat = ", but its node is silent";
    } else if (isSilent(attention, owner)) {
      return unknown(primary + " cannot be checked");
    } else if (workloads.isEmpty()) {
      return notChecked(primary + " has no workload fence to read");
    } else if (!workloads.stream().allMatch(Serving::isActive)) {
      return unknown(primary + " cannot be checked");
    }
    List<SiteName> others = running.stream().filter(name -> !name.equals(owner)).toList();
    if (!others.isEmpty()) {
      return yes(owner, ", but ALSO ACTIVE at " + names(others) + " (risk of split brain)");
    }
    return yes(owner, has(attention, Code.COMMITS_BLOCKED) ? ", but COMMITS ARE BLOCKED" : caveat);
  }

  private static boolean isActive(TargetStatus target) {
    return target.state() == FenceState.NOT_FENCED;
  }

  private static boolean has(List<Finding> attention, Code code) {
    return attention.stream().anyMatch(finding -> finding.code() == code);
  }

  private static boolean isSilent(List<Finding> attention, SiteName site) {
    return attention.stream()
        .anyMatch(finding -> finding.code() == Code.NODE_SILENT && site.equals(finding.site()));
  }

  private static String names(List<SiteName> sites) {
    return sites.stream().map(SiteName::value).collect(joining(" and "));
  }

  private static Serving yes(SiteName site, String caveat) {
    return new Serving(Answer.YES, site, "Serving at " + site + caveat);
  }

  private static Serving no(String why) {
    return new Serving(Answer.NO, null, "NOT SERVING: " + why);
  }

  private static Serving unknown(String why) {
    return new Serving(Answer.UNKNOWN, null, "MAY NOT BE SERVING: " + why);
  }

  private static Serving notChecked(String why) {
    return new Serving(Answer.NOT_CHECKED, null, "Not known to be serving: " + why);
  }
}
