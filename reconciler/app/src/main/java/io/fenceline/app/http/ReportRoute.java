package io.fenceline.app.http;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.fenceline.app.tokens.Token;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Selector;
import io.fenceline.core.report.Audit;
import io.fenceline.core.report.PlanReport;
import io.fenceline.core.report.Scope;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Deadline;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.ReportPage;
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
  private static final long MAX_PAGE = 1000;
  private static final int PLANS_AT_ONCE = 8;
  private static final int RECORDS_AT_ONCE = 200;

  /** A page takes on no more plans once it has taken this long, or holds this many operations. */
  private static final Duration PAGE_TIME = Duration.ofSeconds(2);

  private static final int PAGE_OPERATIONS = 2000;

  private final NodeApi node;
  private final Router router;

  ReportRoute(NodeApi node, Router router) {
    this.node = node;
    this.router = router;
  }

  void add() {
    router.getAs("/api/v1/report", this::report);
  }

  private void report(Context context, Token token) {
    Query query =
        Query.of(
            context, "operation", "tag", "since", "until", "plan", "selector", "limit", "cursor");
    Scope scope = scope(query);
    int limit = query.number("limit", 1, MAX_PAGE).orElse(MAX_PAGE).intValue();
    List<PlanName> left = plans(query, token);
    List<PlanName> page = left.subList(0, Math.min(limit, left.size()));
    router.later(
        context,
        () -> search(page, scope, new ArrayList<>(), Deadline.after(PAGE_TIME)),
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
  private List<EvacuationStatus> evacuations(Scope scope, Set<PlanName> covered) {
    return node.evacuations().stream()
        .filter(scope::includes)
        .flatMap(head -> node.evacuation(head.operation(), 0).stream())
        .filter(
            whole ->
                whole.plans().isEmpty()
                    || whole.plans().stream().anyMatch(row -> covered.contains(row.plan())))
        .toList();
  }

  private static Scope scope(Query query) {
    Instant since = moment(query, "since");
    Instant until = moment(query, "until");
    if (since != null && until != null && !since.isBefore(until)) {
      throw Query.bad("until", "must be later than since");
    }
    return new Scope(
        query.name("operation").map(OperationId::new).orElse(null),
        query.name("tag").orElse(null),
        since,
        until);
  }

  private static @Nullable Instant moment(Query query, String parameter) {
    try {
      return query.text(parameter).map(text -> OffsetDateTime.parse(text).toInstant()).orElse(null);
    } catch (DateTimeParseException e) {
      throw Query.bad(parameter, "must be a time with its zone, such as 2027-01-31T03:00:00Z");
    }
  }

  /** The plans that are still to be searched. */
  private List<PlanName> plans(Query query, Token token) {
    Selector selector = Selections.of(query);
    Optional<PlanName> only = query.name("plan").map(PlanName::new);
    only.ifPresent(plan -> Gate.requireCovered(token, plan));
    PlanName cursor = query.name("cursor").map(PlanName::new).orElse(null);
    ClusterStatus cluster = StatusRoutes.loaded(node);
    if (!cluster.quorum()) {
      throw new Problem(HttpStatus.SERVICE_UNAVAILABLE, "this node does not reach the store");
    }
    // A plan that only the nodes remember is searched too, so that the report says it is missing.
    List<NodeApi.Listed> known =
        Stream.concat(
                node.listing(null),
                cluster.lostPlans().stream()
                    .map(lost -> new NodeApi.Listed(lost.plan(), Map.of(), false)))
            .filter(plan -> token.covers(plan.name()))
            .filter(plan -> only.isEmpty() || only.get().equals(plan.name()))
            .sorted(Comparator.comparing(NodeApi.Listed::name))
            .toList();
    if (only.isPresent() && known.isEmpty()) {
      throw Problem.noSuchPlan(only.get());
    }
    Optional<String> noMatch = Selections.noMatch(known, selector);
    if (noMatch.isPresent()) {
      throw new Problem(HttpStatus.NOT_FOUND, noMatch.get());
    }
    return Selections.after(cursor, known, selector);
  }

  private CompletableFuture<List<PlanReport>> search(
      List<PlanName> plans, Scope scope, List<PlanReport> found, Deadline time) {
    List<CompletableFuture<PlanReport>> wave =
        plans.stream()
            .skip(found.size())
            .limit(PLANS_AT_ONCE)
            .map(plan -> read(plan, null, new Audit(plan, scope)).thenApplyAsync(Audit::report))
            .toList();
    return CompletableFuture.allOf(wave.toArray(CompletableFuture<?>[]::new))
        .thenCompose(
            done -> {
              wave.forEach(report -> found.add(report.join()));
              int operations = found.stream().mapToInt(plan -> plan.operations().size()).sum();
              return found.size() == plans.size() || time.expired() || operations >= PAGE_OPERATIONS
                  ? completedFuture(found)
                  : search(plans, scope, found, time);
            });
  }

  /** One plan that cannot be read does not cost the report of the others. */
  private CompletableFuture<Audit> read(PlanName plan, @Nullable Tick before, Audit audit) {
    return node.history(plan, before, RECORDS_AT_ONCE)
        .thenCompose(
            page -> {
              audit.addOlder(page.items());
              return page.next() == null ? completedFuture(audit) : read(plan, page.next(), audit);
            })
        .exceptionally(
            thrown -> {
              Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : null;
              audit.cutShort(
                  String.valueOf(Objects.requireNonNullElse(cause, thrown).getMessage()));
              return audit;
            });
  }
}
