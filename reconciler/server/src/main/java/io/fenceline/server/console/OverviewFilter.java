package io.fenceline.server.console;

import io.fenceline.core.status.SiteContact;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects the plans that the overview lists. A part that is empty or null matches every plan.
 *
 * @param words in lower case; a plan must have each. One that has "=" must be a whole label
 * @param unreachable a site that the plan cannot reach, or the zone of one
 * @param standby a site that should be a standby of the plan
 * @param codes a plan must have a finding with one of them, at {@code site} if that is given
 */
public record OverviewFilter(
    List<String> words,
    Set<Grade> grades,
    Set<Finding.Code> codes,
    @Nullable SiteName site,
    @Nullable SiteName owner,
    @Nullable String device,
    @Nullable Boolean canFailOver,
    @Nullable SiteName unreachable,
    @Nullable SiteName standby) {

  boolean matches(PlanSummary plan) {
    return (grades.isEmpty() || grades.contains(plan.grade()))
        && (owner == null || owner.equals(plan.owner()))
        && (device == null || plan.devices().contains(device))
        && ((codes.isEmpty() && site == null) || firstFinding(plan).isPresent())
        && (canFailOver == null || canFailOver == plan.canFailOver())
        && (unreachable == null || plan.sites().values().stream().anyMatch(this::isUnreachable))
        && (standby == null
            || Optional.ofNullable(plan.sites().get(standby)).map(SiteSummary::standby).isPresent())
        && words.stream().allMatch(word -> hasWord(plan, word));
  }

  private boolean isUnreachable(SiteSummary each) {
    return each.contact() != SiteContact.REPORTING
        && (each.name().equals(unreachable) || each.zone().equals(unreachable));
  }

  /** A label's value may have spaces, so a word matches up to one. "env=" matches any value. */
  private static boolean hasWord(PlanSummary plan, String word) {
    String end = word.endsWith("=") ? "" : " ";
    return word.contains("=")
        ? plan.labels().entrySet().stream()
            .map(label -> (label.getKey() + "=" + label.getValue() + " ").toLowerCase(Locale.ROOT))
            .anyMatch(label -> label.startsWith(word + end))
        : plan.searchable().contains(word);
  }

  Optional<Finding> firstFinding(PlanSummary plan) {
    return plan.findings().stream()
        .filter(finding -> codes.isEmpty() || codes.contains(finding.code()))
        .filter(finding -> site == null || site.equals(finding.site()))
        .filter(finding -> standby == null || standby.equals(finding.site()))
        .findFirst();
  }
}
