package io.fenceline.engine.route;

import io.fenceline.core.route.RouteTargets;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one route's latest report to the store, whenever the plan's state has another. */
final class RouteReporter {
  private final RouteManager.Context context;
  private final PlanName plan;
  private @Nullable RouteInstance instance;
  private @Nullable RouteReport latest;
  private boolean writing;

  RouteReporter(RouteManager.Context context, PlanName plan) {
    this.context = context;
    this.plan = plan;
  }

  void report(RouteInstance about, RouteReport report) {
    instance = about;
    latest = report;
    writeIfChanged();
  }

  /** Another node reports from now on. */
  void stop() {
    latest = null;
  }

  void writeIfChanged() {
    PlanEntry entry = context.mirror().plan(plan);
    PlanState state = context.journal().trustedState(entry).orElse(null);
    RouteReport report = latest;
    RouteInstance about = instance;
    if (writing
        || report == null
        || about == null
        || state == null
        || !report.generation().equals(state.generation())) {
      return;
    }
    Seen<CallRecord> queued = entry.calls().get(about.id());
    CallResult unread = queued == null ? null : queued.value().result();
    if (report.equals(
        unread == null ? state.routing().reports().get(about.id()) : unread.routeReport())) {
      return;
    }
    String key = StoreKeys.call(plan, about.id());
    // The guard on the state keeps a write that lands late from bringing an old report back.
    Transaction write =
        new Transaction(
            List.of(
                entry.stateUnchanged(),
                Stored.unchanged(key, queued == null ? null : queued.stored())),
            List.of(
                RecordCodec.put(
                    key, RouteTargets.toCallRecord(state, about, context.self().name(), report))));
    writing = true;
    context
        .loop()
        .when(
            context.store().commit(write),
            result -> {
              writing = false;
              // Otherwise the change that it made or met is on its way, and the mirror will say so.
              if (!context.mirror().plan(plan).equals(entry)) {
                writeIfChanged();
              } else if (result instanceof CommitResult.Unknown) {
                context.loop().retry(this::writeIfChanged);
              }
            });
  }
}
