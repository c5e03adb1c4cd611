package io.fenceline.core.rules;

import io.fenceline.core.command.Command;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Errand;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out an operator's fence or check of one site. Each target is tried once. */
final class ErrandRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.allSites()) {
      Errand errand = site.state().errand();
      if (errand == null) {
        continue;
      }
      if (errand.command() instanceof Command.FenceSite fence) {
        fence(draft, site, errand.began(), fence.level());
      } else if (errand.command() instanceof Command.CheckSite check) {
        check(draft, site, errand.began(), check.level());
      }
    }
  }

  private static void fence(Draft draft, SiteEvidence site, Tick began, @Nullable Integer only) {

    List<Level> levels = site.site().levels(only);
    Climb climb = Climb.of(site.site(), began).untilDurable(site.owesFence()).once();
    Climb.Result result = (only == null ? climb : climb.within(levels)).run(draft, site);
    boolean provenTransiently =
        levels.stream().anyMatch(level -> level.targets().stream().allMatch(site::proves));
    if (result == Climb.Result.PROVEN || (result == Climb.Result.EXHAUSTED && provenTransiently)) {
      draft.endErrand(
          site.name(),
          Event.COMPLETED,
          site.name()
              + " is fenced"
              + (site.verdict().durable() ? " durably" : ", but not durably"));
    } else if (result == Climb.Result.EXHAUSTED) {
      draft.endErrand(
          site.name(), Event.FAILED, Troubles.unproven(site, levels, began, "").message());
    }
  }

  private static void check(Draft draft, SiteEvidence site, Tick began, @Nullable Integer level) {
    List<Target> targets =
        level == null
            ? site.site().readable()
            : site.site().levels(level).stream().flatMap(each -> each.targets().stream()).toList();
    boolean complete = draft.refresh(site, targets, began);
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
      draft.endErrand(
          site.name(), Event.COMPLETED, site.name() + " reads " + site.verdict().state());
    }
  }
}
