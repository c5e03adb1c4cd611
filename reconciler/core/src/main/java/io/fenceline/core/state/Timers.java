package io.fenceline.core.state;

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
    Automation automation = state.automation();
    add.accept(state.guard().mark());
    add.accept(automation.cooldownSince());
    Optional.ofNullable(automation.pause()).map(Window::start).ifPresent(add);
    Optional.ofNullable(automation.detection()).map(Automation.Detection::mark).ifPresent(add);
    Optional.ofNullable(state.inquiry()).map(Inquiry::began).ifPresent(add);
    for (Operation operation = state.operation();
        operation != null;
        operation = operation.replaces()) {
      add.accept(operation.stageBegan());
      add.accept(operation.confirmingSince());
    }
    for (SiteState site : state.sites().values()) {
      Optional.ofNullable(site.preparing()).map(Window::start).ifPresent(add);
      Optional.ofNullable(site.errand()).map(Errand::began).ifPresent(add);
      Optional.ofNullable(site.errand()).map(Errand::stepBegan).ifPresent(add);
      for (TargetState target : site.targets().values()) {
        Optional.ofNullable(target.evidence()).map(Evidence::since).ifPresent(add);
        Optional.ofNullable(target.evidence())
            .filter(evidence -> evidence.reading().qualifier() == Reading.Qualifier.PRIMARY)
            .map(Evidence::recorded)
            .ifPresent(add);
        add.accept(target.lastFenced());
        Optional.ofNullable(target.latest()).map(Sample::recorded).ifPresent(add);
        Optional.ofNullable(target.trusted()).map(Sample::recorded).ifPresent(add);
        target.attempts().values().forEach(attempt -> ticks.add(attempt.ended()));
      }
    }
    return ticks;
  }
}
