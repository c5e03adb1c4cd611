package io.fenceline.model.state;

import io.fenceline.driver.Reading;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds the ticks of a state whose age a decision may ask for. */
public final class Timers {
  private Timers() {}

  public static Set<Tick> of(PlanState state) {
    Set<Tick> ticks = new HashSet<>();
    Consumer<@Nullable Tick> add = tick -> Optional.ofNullable(tick).ifPresent(ticks::add);
    AutomationState automation = state.automation();
    add.accept(state.guard().mark());
    add.accept(automation.cooldownSince());
    Optional.ofNullable(automation.pause()).map(TimedMark::start).ifPresent(add);
    Optional.ofNullable(automation.detection()).map(AutomationState.Detection::mark).ifPresent(add);
    Optional.ofNullable(state.inquiry()).map(PendingPreflight::began).ifPresent(add);
    for (Operation operation = state.operation();
        operation != null;
        operation = operation.replaces()) {
      add.accept(operation.stageBegan());
      add.accept(operation.confirmingSince());
    }
    for (SiteState site : state.sites().values()) {
      Optional.ofNullable(site.preparing()).map(TimedMark::start).ifPresent(add);
      Optional.ofNullable(site.errand()).map(SiteTask::began).ifPresent(add);
      Optional.ofNullable(site.errand()).map(SiteTask::stepBegan).ifPresent(add);
      for (TargetState target : site.targets().values()) {
        Optional.ofNullable(target.evidence()).map(Evidence::since).ifPresent(add);
        Optional.ofNullable(target.evidence())
            .filter(evidence -> evidence.reading().qualifier() == Reading.Qualifier.PRIMARY)
            .map(Evidence::recorded)
            .ifPresent(add);
        add.accept(target.lastFenced());
        Optional.ofNullable(target.latest()).map(ReadinessSample::recorded).ifPresent(add);
        Optional.ofNullable(target.trusted()).map(ReadinessSample::recorded).ifPresent(add);
        target.attempts().values().forEach(attempt -> ticks.add(attempt.ended()));
      }
    }
    return ticks;
  }
}
