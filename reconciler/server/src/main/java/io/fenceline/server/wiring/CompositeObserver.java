package io.fenceline.server.wiring;

import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Passes the engine's events on to several observers: the metrics and the notifier. */
record CompositeObserver(List<NodeObserver> all) implements NodeObserver {
  @Override
  public void called(Devices.Task task, CallResult result, Duration took) {
    all.forEach(each -> each.called(task, result, took));
  }

  @Override
  public void recorded(PlanName plan, HistoryEntry entry) {
    all.forEach(each -> each.recorded(plan, entry));
  }

  @Override
  public void decided(PlanName plan, Set<String> rules) {
    all.forEach(each -> each.decided(plan, rules));
  }

  @Override
  public void selfFenceIn(PlanName plan, SiteName site, @Nullable Duration left) {
    all.forEach(each -> each.selfFenceIn(plan, site, left));
  }
}
