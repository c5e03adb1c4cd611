package io.fenceline.core.decider;

import io.fenceline.driver.Ability;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceEscalation;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.Tick;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out an operator's fence or check of one site. Each target is tried once. */
final class SiteTaskRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      SiteTask task = site.state().task();
      if (task == null) {
        continue;
      }
      if (task.command() instanceof Command.FenceSite fence) {
        fence(draft, site, task.began(), fence.level());
      } else if (task.command() instanceof Command.CheckSite check) {
        check(draft, site, task.began(), check.level());
      }
    }
  }

  private static void fence(Draft draft, SiteEvidence site, Tick began, @Nullable Integer only) {

    List<Level> levels = site.site().levels(only);
    FenceEscalation escalation =
        FenceEscalation.of(site.site(), began).untilDurable(site.owesFence()).once();
    FenceEscalation.Result result =
        (only == null ? escalation : escalation.within(levels)).run(draft, site);
    boolean provenTransiently =
        levels.stream().anyMatch(level -> level.targets().stream().allMatch(site::proves));
    if (result == FenceEscalation.Result.PROVEN
        || (result == FenceEscalation.Result.EXHAUSTED && provenTransiently)) {
      draft.endTask(
          site.name(),
          Event.COMPLETED,
          site.name()
              + " is fenced"
              + (site.verdict().durable() ? " durably" : ", but not durably"));
    } else if (result == FenceEscalation.Result.EXHAUSTED) {
      draft.endTask(site.name(), Event.FAILED, Findings.unproven(site, levels, began, List.of()));
    }
  }

  private static void check(Draft draft, SiteEvidence site, Tick began, @Nullable Integer level) {
    List<Target> targets =
        level == null
            ? site.site().readableTargets()
            : site.site().levels(level).stream().flatMap(each -> each.targets().stream()).toList();
    boolean complete = draft.awaitReadings(site, targets, began);
    Phase phase = draft.state().phase();
    if (!draft.state().isOwner(site.name()) && (phase.isSettled() || phase == Phase.PENDING)) {
      for (Target workload : site.site().workloads(Ability.READINESS)) {
        if (targets.contains(workload)
            && site.canReach(workload, Action.READINESS)
            && !site.of(workload).sampledSince(began)) {
          draft.want(site, workload, Action.READINESS);
          complete = false;
        }
      }
    }
    if (complete) {
      draft.endTask(site.name(), Event.COMPLETED, site.name() + " reads " + site.verdict().state());
    }
  }
}
