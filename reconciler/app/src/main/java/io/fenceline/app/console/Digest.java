package io.fenceline.app.console;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an overview keeps of a plan's status.
 *
 * @param findings its attention list, then its other reasons for not being able to fail over
 * @param devices the shared ones that it uses
 * @param searchable its name, description and labels, in lower case
 */
public record Digest(
    PlanName plan,
    String description,
    Map<String, String> labels,
    Grade grade,
    Phase state,
    @Nullable SiteName owner,
    Generation generation,
    boolean canFailOver,
    List<Finding> findings,
    Set<String> devices,
    String searchable) {

  static Digest of(PlanStatus status) {
    return new Digest(
        status.plan(),
        status.description(),
        status.labels(),
        Grade.of(status),
        status.state(),
        status.owner(),
        status.generation(),
        status.canFailOver(),
        Stream.concat(status.attention().stream(), status.cannotFailOver().stream())
            .distinct()
            .toList(),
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
