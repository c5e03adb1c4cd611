package io.fenceline.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.status.PlanReport;
import io.fenceline.core.status.PlanReportBuilder;
import io.fenceline.core.status.ReportScope;
import io.fenceline.driver.Deadline;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.ReportPage;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.state.Tick;
import io.fenceline.server.auth.Token;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Searches the plans' histories for a report, some plans to a page. */
final class ReportRoute {
  private static final long MAX_PAGE_SIZE = 1000;
  private static final int CONCURRENT_PLANS = 8;
  private static final int RECORDS_PER_READ = 200;

  /** A page takes on no more plans once it has taken this long, or holds this many operations. */
  private static final Duration MAX_PAGE_TIME = Duration.ofSeconds(2);

  private static final int MAX_PAGE_OPERATIONS = 2000;

  private final NodeApi node;
  private final Router router;

  ReportRoute(NodeApi node, Router router) {
    this.node = node;
    this.router = router;
  }

  void add() {
    router.getFiltered("/api/v1/report", this::report);
  }

  private void report(Context context, Token token) {
    QueryParameters query =
        QueryParameters.of(
            context, "operation", "tag", "since", "until", "plan", "selector", "limit", "cursor");
    ReportScope scope = scope(query);
    int limit = query.number("limit", 1, MAX_PAGE_SIZE).orElse(MAX_PAGE_SIZE).intValue();
    List<PlanName> left = plans(query, token);
    List<PlanName> page = left.subList(0, Math.min(limit, left.size()));
    router.respondAsync(
        context,
        () -> search(page, scope, new ArrayList<>(), Deadline.after(MAX_PAGE_TIME)),
        found ->
            context.json(
                new ReportPage(
                    found.stream().filter(PlanReport::hasContent).toList(),
                    query.text("cursor").isEmpty() && token.plans().isAll()
                        ? evacuations(scope, new HashSet<>(left))
                        : List.of(),
                    found.size(),
                    found.size() < left.size() ? left.get(found.size() - 1) : null)));
  }

  /** A plan that an evacuation never moved has no trace of it in its history. */
  private List<EvacuationStatus> evacuations(ReportScope scope, Set<PlanName> covered) {
    return node.evacuations().stream()
        .filter(scope::includes)
        .flatMap(head -> node.evacuation(head.operation(), 0).stream())
        .filter(
            whole ->
                whole.plans().isEmpty()
                    || whole.plans().stream().anyMatch(row -> covered.contains(row.plan())))
        .toList();
  }

  private static ReportScope scope(QueryParameters query) {
    Instant since = instant(query, "since");
    Instant until = instant(query, "until");
    if (since != null && until != null && !since.isBefore(until)) {
      throw QueryParameters.invalid("until", "must be later than since");
    }
    return new ReportScope(
        query.name("operation").map(OperationId::new).orElse(null),
        query.name("tag").orElse(null),
        since,
        until);
  }

  private static @Nullable Instant instant(QueryParameters query, String parameter) {
    try {
      return query.text(parameter).map(text -> OffsetDateTime.parse(text).toInstant()).orElse(null);
    } catch (DateTimeParseException e) {
      throw QueryParameters.invalid(
          parameter, "must be a time with its zone, such as 2027-01-31T03:00:00Z");
    }
  }

  /** The plans that are still to be searched. */
  private List<PlanName> plans(QueryParameters query, Token token) {
    Selector selector = SelectorParameter.of(query);
    Optional<PlanName> only = query.name("plan").map(PlanName::new);
    only.ifPresent(plan -> AccessControl.requireCovered(token, plan));
    PlanName cursor = query.name("cursor").map(PlanName::new).orElse(null);
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    if (!cluster.quorum()) {
      throw new ProblemException(
          HttpStatus.SERVICE_UNAVAILABLE, "this node does not reach the store");
    }
    // A plan that only the nodes remember is searched too, so that the report says it is missing.
    List<NodeApi.ListedPlan> known =
        Stream.concat(
                node.listing(null),
                cluster.lostPlans().stream()
                    .map(lost -> new NodeApi.ListedPlan(lost.plan(), Map.of(), false)))
            .filter(plan -> token.covers(plan.name()))
            .filter(plan -> only.isEmpty() || only.get().equals(plan.name()))
            .sorted(Comparator.comparing(NodeApi.ListedPlan::name))
            .toList();
    if (only.isPresent() && known.isEmpty()) {
      throw ProblemException.noSuchPlan(only.get());
    }
    Optional<String> noMatch = SelectorParameter.explainIfNoMatch(known, selector);
    if (noMatch.isPresent()) {
      throw new ProblemException(HttpStatus.NOT_FOUND, noMatch.get());
    }
    return SelectorParameter.after(cursor, known, selector);
  }

  private CompletableFuture<List<PlanReport>> search(
      List<PlanName> plans, ReportScope scope, List<PlanReport> found, Deadline time) {
    List<CompletableFuture<PlanReport>> wave =
        plans.stream()
            .skip(found.size())
            .limit(CONCURRENT_PLANS)
            .map(
                plan ->
                    read(plan, null, new PlanReportBuilder(plan, scope))
                        .thenApplyAsync(PlanReportBuilder::build))
            .toList();
    return CompletableFuture.allOf(wave.toArray(CompletableFuture<?>[]::new))
        .thenCompose(
            done -> {
              wave.forEach(report -> found.add(report.join()));
              int operations = found.stream().mapToInt(plan -> plan.operations().size()).sum();
              return found.size() == plans.size()
                      || time.expired()
                      || operations >= MAX_PAGE_OPERATIONS
                  ? completedFuture(found)
                  : search(plans, scope, found, time);
            });
  }

  /** One plan that cannot be read does not cost the report of the others. */
  private CompletableFuture<PlanReportBuilder> read(
      PlanName plan, @Nullable Tick before, PlanReportBuilder builder) {
    return node.history(plan, before, RECORDS_PER_READ)
        .thenCompose(
            page -> {
              builder.addOlder(page.items());
              return page.next() == null
                  ? completedFuture(builder)
                  : read(plan, page.next(), builder);
            })
        .exceptionally(
            thrown -> {
              Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : null;
              builder.markUnreadable(
                  String.valueOf(Objects.requireNonNullElse(cause, thrown).getMessage()));
              return builder;
            });
  }
}
