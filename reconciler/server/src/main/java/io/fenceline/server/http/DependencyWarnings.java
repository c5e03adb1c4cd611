package io.fenceline.server.http;

import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.access.Token;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Warns, for the failover of one plan, about each plan in its {@code depends_on} that is not
 * serving in the destination's zone. Only an evacuation waits for those plans.
 */
record DependencyWarnings(NodeApi node, Token token) {

  List<Finding> of(PlanName name, SiteName to) {
    Plan plan = node.versions(name).map(PlanVersions::inForce).orElse(null);
    if (plan == null || plan.dependsOn().isEmpty()) {
      return List.of();
    }
    return node.status(name).map(status -> status.sites().get(to)).stream()
        .flatMap(
            destination ->
                plan.dependsOn().stream()
                    .flatMap(needed -> warning(name, needed, destination.zone()).stream()))
        .toList();
  }

  private Optional<Finding> warning(PlanName plan, PlanName needed, String zone) {
    String which = plan + " depends on " + needed + ", which ";
    if (!token.covers(needed)) {
      return finding(
          which + "your token does not cover",
          Remedy.manual("check that " + needed + " is serving at " + zone));
    }
    PlanStatus status = node.status(needed).orElse(null);
    if (status == null) {
      return finding(which + "is not in force", Remedy.status());
    }
    Serving.Answer answer = status.serving().answer();
    // A plan with no workload fence is never read as serving, so its state has to do.
    boolean serving =
        answer == Serving.Answer.YES
            || (answer == Serving.Answer.NOT_CHECKED && status.state() == Phase.ACTIVE);
    List<SiteName> there =
        status.sites().entrySet().stream()
            .filter(
                site -> site.getValue().zone().equals(zone) && !site.getValue().decommissioned())
            .map(Map.Entry::getKey)
            .toList();
    SiteName at = answer == Serving.Answer.YES ? status.serving().site() : status.owner();
    boolean isThere = at != null && there.contains(at);
    boolean blocked =
        status.attention().stream().anyMatch(each -> each.code() == Finding.Code.COMMITS_BLOCKED);
    if (serving && isThere) {
      return blocked
          ? finding(which + "has its commits blocked", Remedy.status(needed))
          : Optional.empty();
    }
    String message =
        which
            + (serving
                ? "is at " + at + ", not at " + zone
                : answer == Serving.Answer.UNKNOWN ? "may not be serving" : "is not serving");
    if (isThere
        || there.isEmpty()
        || status.state() != Phase.ACTIVE
        || status.operation() != null) {
      return finding(message, Remedy.status(needed));
    }
    SiteName to = there.size() == 1 ? there.get(0) : null;
    Remedy move = serving ? Remedy.plannedFailover(needed, to) : Remedy.failover(needed, to);
    return finding(message, move.withAdvice("to move it too: "));
  }

  private static Optional<Finding> finding(String message, Remedy remedy) {
    return Optional.of(new Finding(Finding.Code.DEPENDENCY, null, message, remedy));
  }
}
