package io.fenceline.server.console;

import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects the plans that the overview lists. A part that is empty or null matches every plan.
 *
 * @param words in lower case; a plan must have each
 * @param codes a plan must have a finding with one of them, at {@code site} if that is given
 */
public record OverviewFilter(
    List<String> words,
    Set<Grade> grades,
    Set<Finding.Code> codes,
    @Nullable SiteName site,
    @Nullable SiteName owner,
    @Nullable String device) {

  boolean matches(PlanSummary plan) {
    return (grades.isEmpty() || grades.contains(plan.grade()))
        && (owner == null || owner.equals(plan.owner()))
        && (device == null || plan.devices().contains(device))
        && ((codes.isEmpty() && site == null) || firstFinding(plan).isPresent())
        && words.stream().allMatch(plan.searchable()::contains);
  }

  Optional<Finding> firstFinding(PlanSummary plan) {
    return plan.findings().stream()
        .filter(finding -> codes.isEmpty() || codes.contains(finding.code()))
        .filter(finding -> site == null || site.equals(finding.site()))
        .findFirst();
  }
}
