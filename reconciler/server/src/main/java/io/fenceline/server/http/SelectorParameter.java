package io.fenceline.server.http;

import io.fenceline.engine.api.NodeApi.ListedPlan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code selector} query parameter. */
final class SelectorParameter {
  private SelectorParameter() {}

  static Selector of(QueryParameters query) {
    try {
      return Selector.parse(query.text("selector").orElse(""));
    } catch (IllegalArgumentException e) {
      throw QueryParameters.invalid("selector", "cannot be used: " + e.getMessage());
    }
  }

  /** The matching plans whose names come after a cursor. */
  static List<PlanName> after(
      @Nullable PlanName cursor, List<ListedPlan> plans, Selector selector) {
    return plans.stream()
        .filter(plan -> cursor == null || plan.name().compareTo(cursor) > 0)
        .filter(plan -> selector.matches(plan.labels()))
        .map(ListedPlan::name)
        .toList();
  }

  /** What to say if no plan at all matches. */
  static Optional<String> explainIfNoMatch(List<ListedPlan> plans, Selector selector) {
    return plans.stream().anyMatch(plan -> selector.matches(plan.labels()))
        ? Optional.empty()
        : Optional.of(selector.explainNoMatch(plans.stream().map(ListedPlan::labels).toList()));
  }
}
