package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What people do to the repository. */
final class RandomCommits {
  static final List<Disturbance> ALL =
      List.of(
          new Disturbance(
              "Git out of reach",
              context ->
                  context.fault(
                      "Git is out of reach",
                      () -> context.sim().repository().setReachable(false),
                      () -> context.sim().repository().setReachable(true))),
          new Disturbance(
              "an invalid commit",
              context ->
                  context.fault(
                      "an invalid commit",
                      context.sim().repository()::commitInvalid,
                      () -> context.commit(context.plan()))),
          new Disturbance(
              "an emptied repository",
              context ->
                  context.fault(
                      "an emptied repository",
                      () -> context.sim().repository().commit(List.of()),
                      () -> context.commit(context.plan()))),
          new Disturbance("a revert", RandomCommits::revert),
          new Disturbance(
              "a forced push",
              context -> {
                context.trace("a forced push");
                context
                    .sim()
                    .repository()
                    .rewrite(context.injector().plans().stream().map(PlanTemplate::plan).toList());
              }),
          new Disturbance("a committed move", RandomCommits::move),
          setting(
              "a change of settings",
              "timeout=4",
              "timeout=6",
              "mode=always",
              "mode=",
              "on_drift=fence",
              "on_drift=alert",
              "on_drift=",
              "automatic=true",
              "automatic=",
              "move="),
          setting(
              "a change of self-fencing",
              "after=4",
              "after=8",
              "after=20",
              "expires=3",
              "expires=9",
              "self_fence=",
              "self_fence=on"),
          setting(
              "a change of enforcement",
              "enforcement=observe",
              "enforcement=",
              "retired=true",
              "retired="),
          new Disturbance(
              "a change of hardware",
              context ->
                  context.commit(
                      context.injector().plans().get(0),
                      context.site() + ".bmc=" + context.pick(List.of("", "new")))),
          new Disturbance("a mistyped port", RandomCommits::mistypedPort),
          new Disturbance("a change of sites", RandomCommits::sites),
          new Disturbance("a dropped target", RandomCommits::dropTarget));

  private RandomCommits() {}

  static Disturbance setting(String name, String... choices) {
    return new Disturbance(
        name, context -> context.commit(context.plan(), context.pick(List.of(choices))));
  }

  private static void mistypedPort(FaultContext context) {
    context.commit(
        context.plan(),
        context.site() + ".db_port=wrong",
        context.site() + ".probe_port=" + context.pick(List.of("", "wrong", "wrong")));
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(10)));
  }

  private static void revert(FaultContext context) {
    context.trace("a revert");
    context.sim().repository().previous().ifPresent(context.sim().repository()::commit);
  }

  private static void move(FaultContext context) {
    long generation =
        context
            .sim()
            .state(context.plan().name())
            .map(state -> state.generation().value())
            .orElse(0L);
    context.commit(
        context.plan(),
        "move="
            + context.anySite()
            + "@"
            + (context.oneIn(4) ? Math.max(1, generation - 1) : generation));
    if (context.oneIn(
        2)) { // Refused while it is paused, and then brought back by two reverts once it could run.
      context.submit(new Command.Pause(Duration.ofSeconds(4)));
      context.later(Duration.ofSeconds(3), () -> revert(context));
      context.later(Duration.ofSeconds(6), () -> revert(context));
      context.sim().timeline().run(Duration.ofSeconds(9));
    }
  }

  /** Drops a site, or adds it again. A valid plan keeps its initial owner and one other. */
  private static void sites(FaultContext context) {
    Set<SiteName> sites = new TreeSet<>(context.plan().sites());
    if (!sites.add(context.site())
        && sites.size() > 2
        && !context.site().equals(context.plan().initialOwner())) {
      sites.remove(context.site());
    }
    context.commit(context.plan(), "sites=" + join(sites));
  }

  /** Writes a site off, as one might after a fire. */
  static void dropSite(FaultContext context, SiteName lost, SiteName heir) {
    List<SiteName> rest =
        context.plan().sites().stream().filter(site -> !site.equals(lost)).toList();
    if (rest.contains(heir)) {
      context.commit(context.plan(), "sites=" + join(rest), "initial_owner=" + heir);
    }
  }

  private static void dropTarget(FaultContext context) {
    List<TargetName> targets = new ArrayList<>(context.plan().targets(context.site()));
    targets.remove(context.pick(List.of(PlanTemplate.SHIELD, PlanTemplate.PORT, PlanTemplate.BMC)));
    String key = context.site() + ".targets=";
    context.commit(context.plan(), context.oneIn(3) ? key : key + join(targets));
  }

  private static String join(Collection<?> names) {
    return names.stream().map(Object::toString).collect(Collectors.joining(","));
  }
}
