package io.fenceline.server.console;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a plan's status that the overview needs, which {@link PlanSummaryCache} keeps for
 * every plan.
 *
 * @param findings its attention list, then its other reasons for not being able to fail over
 * @param obstacle the first reason why it cannot fail over; null if it can
 * @param sites those that are not decommissioned
 * @param devices the shared devices that it uses
 * @param searchable its name, description and labels, in lower case
 */
public record PlanSummary(
    PlanName plan,
    String description,
    Map<String, String> labels,
    Grade grade,
    Serving serving,
    Phase state,
    @Nullable SiteName owner,
    Generation generation,
    boolean canFailOver,
    List<Finding> findings,
    @Nullable Finding obstacle,
    Map<SiteName, SiteSummary> sites,
    Set<String> devices,
    String searchable) {

  static PlanSummary of(PlanStatus status) {
    Map<SiteName, SiteSummary> sites = new TreeMap<>();
    status
        .sites()
        .forEach(
            (name, site) -> {
              if (!site.decommissioned() && status.state() != Phase.RETIRED) {
                sites.put(name, SiteSummary.of(status, name, site));
              }
            });
    return new PlanSummary(
        status.plan(),
        status.description(),
        status.labels(),
        Grade.of(status),
        status.serving(),
        status.state(),
        status.owner(),
        status.generation(),
        status.canFailOver(),
        Stream.concat(
                UnexplainedGap.omitFrom(status.attention()).stream(),
                status.cannotFailOver().stream())
            .distinct()
            .toList(),
        status.cannotFailOver().stream().findFirst().orElse(null),
        sites,
        status.sites().values().stream()
            .flatMap(site -> site.targets().values().stream())
            .flatMap(target -> Stream.ofNullable(target.sharedDevice()))
            .collect(toUnmodifiableSet()),
        Stream.concat(
                Stream.of(status.plan().value(), status.description()),
                status.labels().entrySet().stream()
                    .map(label -> label.getKey() + "=" + label.getValue()))
            .collect(joining(" "))
            .toLowerCase(Locale.ROOT));
  }
}
