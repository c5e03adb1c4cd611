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
import io.fenceline.model.access.Token;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Tick;
import io.javalin.http.Context;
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
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Searches the plans' histories for {@code fenceline report}, a page of plans at a time. */
record ReportRoute(NodeApi node, Router router) {
  private static final int MAX_PAGE_SIZE = 1000;
  private static final int CONCURRENT_PLANS = 8;
  private static final int RECORDS_PER_READ = 200;

  /** A page takes on no more plans once it has taken this long, or holds this many operations. */
  private static final Duration MAX_PAGE_TIME = Duration.ofSeconds(2);

  private static final int MAX_PAGE_OPERATIONS = 2000;

  void add() {
    router.getFiltered("/api/v1/report", this::report);
  }

  private void report(Context context, Token token) {
    UrlParameters url =
        UrlParameters.of(
            context, "operation", "tag", "since", "until", "plan", "selector", "limit", "cursor");
    ReportScope scope = scope(url);
    int limit = url.limit(MAX_PAGE_SIZE, MAX_PAGE_SIZE);
    List<PlanName> left = plans(url, token);
    List<PlanName> page = left.subList(0, Math.min(limit, left.size()));
    router.respondAsync(
        context,
        () -> search(page, scope, new ArrayList<>(), Deadline.after(MAX_PAGE_TIME)),
        found ->
            context.json(
                new ReportPage(
                    found.stream().filter(PlanReport::hasContent).toList(),
                    url.text("cursor").isEmpty() && token.plans().isAll()
                        ? evacuations(scope, new HashSet<>(left))
                        : List.of(),
                    found.size(),
                    found.size() < left.size() ? left.get(found.size() - 1) : null)));
  }

  /**
   * The evacuations that bear on the report. They are listed apart from the histories, because a
   * plan that an evacuation failed to move has no entry about it.
   */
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

  private static ReportScope scope(UrlParameters url) {
    Instant since = instant(url, "since");
    Instant until = instant(url, "until");
    if (since != null && until != null && !since.isBefore(until)) {
      throw UrlParameters.invalid("until", "must be later than since");
    }
    return new ReportScope(
        url.name("operation", OperationId::new), url.name("tag", String::valueOf), since, until);
  }

  private static @Nullable Instant instant(UrlParameters url, String parameter) {
    try {
      return url.text(parameter).map(text -> OffsetDateTime.parse(text).toInstant()).orElse(null);
    } catch (DateTimeParseException e) {
      throw UrlParameters.invalid(
          parameter, "must be a time with its zone, such as 2027-01-31T03:00:00Z");
    }
  }

  /** The plans that are still to be searched. */
  private List<PlanName> plans(UrlParameters url, Token token) {
    PlanSelection selection = PlanSelection.of(url);
    if (selection.only() != null) {
      AccessControl.requireCovered(token, selection.only());
    }
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    if (!cluster.quorum()) {
      throw ProblemException.noQuorum("");
    }
    // A plan that only the nodes remember is searched too, so that the report says it is missing.
    List<NodeApi.ListedPlan> known =
        Stream.concat(
                node.listing(null),
                cluster.lostPlans().stream()
                    .map(lost -> new NodeApi.ListedPlan(lost.plan(), Map.of(), false)))
            .filter(plan -> token.covers(plan.name()))
            .sorted(Comparator.comparing(NodeApi.ListedPlan::name))
            .toList();
    selection.requireMatch(known);
    return selection.remaining(known.stream()).toList();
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

  /** Reads one plan's history. A failure is noted in that plan's report, and the others go on. */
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
