package io.fenceline.app.http;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Selector;
import io.fenceline.engine.api.NodeApi.Listed;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code selector} query parameter. */
final class Selections {
  private Selections() {}

  static Selector of(Query query) {
    try {
      return Selector.parse(query.text("selector").orElse(""));
    } catch (IllegalArgumentException e) {
      throw Query.bad("selector", "cannot be used: " + e.getMessage());
    }
  }

  /** The matching plans whose names come after a cursor. */
  static List<PlanName> after(@Nullable PlanName cursor, List<Listed> plans, Selector selector) {
    return plans.stream()
        .filter(plan -> cursor == null || plan.name().compareTo(cursor) > 0)
        .filter(plan -> selector.matches(plan.labels()))
        .map(Listed::name)
        .toList();
  }

  /** What to say if no plan at all matches. */
  static Optional<String> noMatch(List<Listed> plans, Selector selector) {
    return plans.stream().anyMatch(plan -> selector.matches(plan.labels()))
        ? Optional.empty()
        : Optional.of(selector.explainNoMatch(plans.stream().map(Listed::labels).toList()));
  }
}
