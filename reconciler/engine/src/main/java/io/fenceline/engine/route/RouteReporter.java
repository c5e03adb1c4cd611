package io.fenceline.engine.route;

import io.fenceline.core.route.RouteTargets;
import io.fenceline.engine.device.ReportWriter;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteReport;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes one route's latest report to the store, whenever the plan's state has another. */
final class RouteReporter implements ReportWriter.Source {
  private final NodeName node;
  private final ReportWriter writer;
  private @Nullable RouteInstance instance;
  private @Nullable RouteReport latest;

  RouteReporter(RouteManager.Context context, PlanName plan) {
    node = context.self().name();
    writer =
        new ReportWriter(
            context.store(), context.loop(), context.mirror(), context.journal(), plan, this);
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
    writer.writeIfChanged();
  }

  @Override
  public Optional<CallRecord> latest(PlanState state) {
    return latest == null || instance == null || !latest.generation().equals(state.generation())
        ? Optional.empty()
        : Optional.of(RouteTargets.toCallRecord(state, instance, node, latest));
  }

  @Override
  public boolean isIn(PlanState state) {
    return instance != null && Objects.equals(latest, state.routing().reports().get(instance.id()));
  }
}
