package io.fenceline.server.console;

import io.fenceline.core.status.Serving;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The answer of {@code /api/v1/overview}: counts over all plans, and one page of those that match a
 * filter.
 *
 * @param owners how many plans each site owns
 * @param sites how many plans have each site
 * @param zones the sites of each zone that has several
 * @param incidents the sites and zones that cannot be reached, the most serious first
 * @param toReturn for each site, how many plans need it returned to standby
 * @param causes the findings that the most plans have
 * @param matching how many plans match the filter
 * @param offset of the first item; that of the last page if a later one was asked for
 */
public record Overview(
    int total,
    int canFailOver,
    Map<Grade, Integer> grades,
    Map<SiteName, Integer> owners,
    Map<SiteName, Integer> sites,
    Map<SiteName, Set<SiteName>> zones,
    List<Incident> incidents,
    Map<SiteName, Integer> toReturn,
    List<Cause> causes,
    int matching,
    int offset,
    List<Item> items) {
  private static final int MAX_CAUSES = 8;

  /** How long after a node falls silent a busy leader may still be reading its sites. */
  private static final Duration READINGS_ARRIVE_WITHIN = Duration.ofSeconds(30);

  /** One kind of finding at one site. */
  public record Cause(Finding.Code code, @Nullable SiteName site, int plans) {}

  /**
   * One plan.
   *
   * @param finding the most pressing of those that the filter asks for
   * @param findings how many it has in all
   * @param obstacle the first reason why it cannot fail over; null if it can
   * @param standby the state of the site that the filter names as a standby; null without one
   */
  public record Item(
      PlanName plan,
      String description,
      Grade grade,
      Serving serving,
      Phase state,
      @Nullable SiteName owner,
      Generation generation,
      boolean canFailOver,
      @Nullable Finding finding,
      int findings,
      @Nullable Finding obstacle,
      SiteSummary.@Nullable StandbyState standby) {}

  private record Kind(Finding.Code code, @Nullable SiteName site) {}

  public static Overview of(
      List<PlanSummary> plans,
      ClusterStatus cluster,
      OverviewFilter filter,
      int offset,
      int limit) {
    Map<Grade, Integer> grades = new EnumMap<>(Grade.class);
    for (Grade grade : Grade.values()) {
      grades.put(grade, 0);
    }
    Map<SiteName, Integer> owners = new TreeMap<>();
    Map<SiteName, Integer> sites = new TreeMap<>();
    Map<SiteName, Set<SiteName>> zones = new TreeMap<>();
    Map<SiteName, Integer> toReturn = new TreeMap<>();
    for (PlanSummary plan : plans) {
      plan.sites()
          .forEach(
              (name, site) -> {
                sites.merge(name, 1, Integer::sum);
                zones.computeIfAbsent(site.zone(), zone -> new TreeSet<>()).add(name);
                if (site.standby() == SiteSummary.StandbyState.NEEDED) {
                  toReturn.merge(name, 1, Integer::sum);
                }
              });
      grades.merge(plan.grade(), 1, Integer::sum);
      if (plan.owner() != null) {
        owners.merge(plan.owner(), 1, Integer::sum);
      }
    }
    zones.values().removeIf(members -> members.size() == 1);
    List<PlanSummary> matching = plans.stream().filter(filter::matches).toList();
    int first =
        offset < matching.size() ? offset : Math.max(0, matching.size() - 1) / limit * limit;
    return new Overview(
        plans.size(),
        (int) plans.stream().filter(PlanSummary::canFailOver).count(),
        grades,
        owners,
        sites,
        zones,
        Incident.in(
            plans.stream().flatMap(plan -> plan.sites().values().stream()).toList(),
            justSilent(cluster)),
        toReturn,
        causes(plans),
        matching.size(),
        first,
        matching.stream().skip(first).limit(limit).map(plan -> item(plan, filter)).toList());
  }

  private static Set<NodeName> justSilent(ClusterStatus cluster) {
    return cluster.nodes().stream()
        .filter(node -> !node.live() && node.silence().compareTo(READINGS_ARRIVE_WITHIN) < 0)
        .map(node -> node.name())
        .collect(Collectors.toSet());
  }

  private static List<Cause> causes(List<PlanSummary> plans) {
    Map<Kind, Integer> counts = new LinkedHashMap<>();
    for (PlanSummary plan : plans) {
      plan.findings().stream()
          .map(finding -> new Kind(finding.code(), finding.site()))
          .distinct()
          .forEach(kind -> counts.merge(kind, 1, Integer::sum));
    }
    return counts.entrySet().stream()
        .map(each -> new Cause(each.getKey().code(), each.getKey().site(), each.getValue()))
        .sorted(Comparator.comparingInt(Cause::plans).reversed())
        .limit(MAX_CAUSES)
        .toList();
  }

  private static Item item(PlanSummary plan, OverviewFilter filter) {
    return new Item(
        plan.plan(),
        plan.description(),
        plan.grade(),
        plan.serving(),
        plan.state(),
        plan.owner(),
        plan.generation(),
        plan.canFailOver(),
        filter.firstFinding(plan).orElse(null),
        plan.findings().size(),
        plan.obstacle(),
        Optional.ofNullable(filter.standby())
            .map(plan.sites()::get)
            .map(SiteSummary::standby)
            .orElse(null));
  }
}
