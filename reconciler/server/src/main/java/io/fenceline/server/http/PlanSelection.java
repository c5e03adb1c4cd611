package io.fenceline.server.http;

import io.fenceline.engine.api.NodeApi.ListedPlan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.javalin.http.HttpStatus;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The plans that the query parameters {@code plan}, {@code selector} and {@code cursor} ask for, in
 * the routes that go through plans a page at a time.
 *
 * @param cursor the last plan of the previous page
 */
record PlanSelection(@Nullable PlanName only, Selector selector, @Nullable PlanName cursor) {
  static PlanSelection of(UrlParameters url) {
    return new PlanSelection(
        url.name("plan", PlanName::new), url.selector(), url.name("cursor", PlanName::new));
  }

  /** The selected plans that come after the cursor. */
  Stream<PlanName> remaining(Stream<ListedPlan> plans) {
    return plans
        .filter(plan -> cursor == null || plan.name().compareTo(cursor) > 0)
        .filter(plan -> hasName(plan) && selector.matches(plan.labels()))
        .map(ListedPlan::name);
  }

  /** Answers 404 if nothing is selected, so that a mistyped name does not look like good news. */
  void requireMatch(List<ListedPlan> plans) {
    List<ListedPlan> named = plans.stream().filter(this::hasName).toList();
    if (only != null && named.isEmpty()) {
      throw ProblemException.noSuchPlan(only);
    }
    Optional<String> noMatch = explainIfNoMatch(named);
    if (noMatch.isPresent()) {
      throw new ProblemException(HttpStatus.NOT_FOUND, noMatch.get());
    }
  }

  /** If the selector matches no plan at all, a message that lists the labels in use. */
  Optional<String> explainIfNoMatch(List<ListedPlan> plans) {
    return plans.stream().anyMatch(plan -> selector.matches(plan.labels()))
        ? Optional.empty()
        : Optional.of(selector.explainNoMatch(plans.stream().map(ListedPlan::labels).toList()));
  }

  private boolean hasName(ListedPlan plan) {
    return only == null || only.equals(plan.name());
  }
}
