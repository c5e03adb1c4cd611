package io.fenceline.lab.support;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Phase;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** Reads a plan's status by plain names. */
public final class Statuses {
  private Statuses() {}

  public static PlanStatus.SiteStatus site(PlanStatus status, String site) {
    return Objects.requireNonNull(status.sites().get(new SiteName(site)), site);
  }

  public static PlanStatus.TargetStatus target(PlanStatus status, String site, String target) {
    return Objects.requireNonNull(site(status, site).targets().get(new TargetName(target)), target);
  }

  public static Predicate<PlanStatus> activeAt(String owner, long generation) {
    return status ->
        status.state() == Phase.ACTIVE
            && new SiteName(owner).equals(status.owner())
            && status.generation().value() == generation;
  }

  /** The kinds of finding that are about one site. */
  public static List<Finding.Code> codes(List<Finding> findings, String site) {
    return findings.stream()
        .filter(finding -> new SiteName(site).equals(finding.site()))
        .map(Finding::code)
        .toList();
  }
}
