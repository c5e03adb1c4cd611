package io.fenceline.engine.front;

import static java.util.stream.Collectors.toMap;

import io.fenceline.core.decide.BrokenInvariantException;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.merge.Preview;
import io.fenceline.core.merge.Previews;
import io.fenceline.core.merge.Progress;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.mirror.Content;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds commits, proposed or accepted, against the mirror. */
public final class Commits implements RepositoryApi {
  private static final String PROPOSED = "proposed";

  private final Mirror mirror;
  private final Loop clock;
  private final Identity self;
  private final Prompter prompter;

  public Commits(Mirror mirror, Loop clock, Identity self, Prompter prompter) {
    this.mirror = mirror;
    this.clock = clock;
    this.self = self;
    this.prompter = prompter;
  }

  @Override
  public boolean leads() {
    Roster roster = mirror.roster();
    return self.leads(roster.leader()) && roster.hearing().isCurrent(clock.now());
  }

  @Override
  public List<Plan> plansInForce() {
    return mirror.plansInForce().toList();
  }

  @Override
  public Map<NodeName, Toolkit> toolkits() {
    return Facts.toolkits(mirror.roster().nodes(clock.now()));
  }

  @Override
  public List<Preview> preview(List<Plan> plans) {
    Map<PlanName, Plan> proposed = plans.stream().collect(toMap(Plan::name, Function.identity()));
    Map<PlanName, Content.Spec> accepted = mirror.content().plans();
    return Stream.concat(proposed.keySet().stream(), accepted.keySet().stream())
        .distinct()
        .sorted()
        .filter(
            name -> {
              Content.Spec spec = accepted.get(name);
              return !Objects.equals(proposed.get(name), spec == null ? null : spec.plan());
            })
        .flatMap(name -> preview(mirror.plan(name), proposed.get(name)).stream())
        .toList();
  }

  private Optional<Preview> preview(PlanEntry entry, @Nullable Plan next) {
    return entry
        .state()
        .or(() -> Optional.ofNullable(next).map(plan -> PlanState.pending(plan, PROPOSED)))
        .map(
            state ->
                mirror
                    .halted(entry)
                    .map(cause -> Preview.halted(state, cause))
                    .orElseGet(() -> decide(entry, state, next)));
  }

  private Preview decide(PlanEntry entry, PlanState state, @Nullable Plan next) {
    try {
      return Previews.of(
          state, next, plan -> mirror.facts(entry, new Facts.Desired(PROPOSED, plan), clock));
    } catch (BrokenInvariantException e) {
      return Preview.halted(state, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public Optional<String> head() {
    return Optional.ofNullable(mirror.content().source().look().attempted());
  }

  @Override
  public Optional<Rollout> rollout() {
    Content content = mirror.content();
    SourceRecord.Look look = content.source().look();
    String head = look.attempted();
    if (head != null && head.equals(content.source().acceptedCommit())) {
      return Optional.of(
          new Rollout(
              head,
              content.plans().values().stream()
                  .map(spec -> progress(head, spec.plan()))
                  .max(Comparator.comparing(Progress::stage))
                  .orElse(Progress.APPLIED)));
    }
    // While the repository is out of reach, the errors are about that and not about the commit.
    if (head == null || !look.reachable() || look.errors().isEmpty()) {
      return Optional.empty();
    }
    Progress.Stage stage = look.awaitingApproval() ? Progress.Stage.HELD : Progress.Stage.REFUSED;
    return Optional.of(new Rollout(head, new Progress(stage, look.errors().get(0))));
  }

  private Progress progress(String commit, Plan wanted) {
    PlanEntry entry = mirror.plan(wanted.name());
    Progress progress = Progress.of(commit, wanted, entry.state().orElse(null));
    return mirror
        .halted(entry)
        .filter(cause -> progress.stage() != Progress.Stage.APPLIED)
        .map(cause -> Troubles.halted(entry.name(), cause).message())
        .map(message -> new Progress(Progress.Stage.HELD, entry.name() + ": " + message))
        .orElse(progress);
  }

  @Override
  public void prompt() {
    prompter.prompt();
  }

  @Override
  public long lastPrompt() {
    return mirror.lastPrompt();
  }
}
