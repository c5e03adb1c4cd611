package io.fenceline.sim.storm;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.sim.world.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What people do to the repository. */
final class Commits {
  static final List<Act> ALL =
      List.of(
          new Act(
              "Git out of reach",
              turn ->
                  turn.fault(
                      "Git is out of reach",
                      () -> turn.sim().repository().setReachable(false),
                      () -> turn.sim().repository().setReachable(true))),
          new Act(
              "an invalid commit",
              turn ->
                  turn.fault(
                      "an invalid commit",
                      turn.sim().repository()::commitInvalid,
                      () -> turn.commit(turn.plan()))),
          new Act(
              "an emptied repository",
              turn ->
                  turn.fault(
                      "an emptied repository",
                      () -> turn.sim().repository().commit(List.of()),
                      () -> turn.commit(turn.plan()))),
          new Act("a revert", Commits::revert),
          new Act(
              "a forced push",
              turn -> {
                turn.note("a forced push");
                turn.sim()
                    .repository()
                    .rewrite(turn.storm().plans().stream().map(Blueprint::plan).toList());
              }),
          new Act("a committed move", Commits::move),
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
          new Act(
              "a change of hardware",
              turn ->
                  turn.commit(
                      turn.storm().plans().get(0),
                      turn.site() + ".bmc=" + turn.pick(List.of("", "new")))),
          new Act("a mistyped port", Commits::mistypedPort),
          new Act("a change of sites", Commits::sites),
          new Act("a dropped target", Commits::dropTarget));

  private Commits() {}

  private static Act setting(String name, String... choices) {
    return new Act(name, turn -> turn.commit(turn.plan(), turn.pick(List.of(choices))));
  }

  private static void mistypedPort(Turn turn) {
    turn.commit(
        turn.plan(),
        turn.site() + ".db_port=wrong",
        turn.site() + ".probe_port=" + turn.pick(List.of("", "wrong", "wrong")));
    turn.sim().timeline().run(turn.upTo(Duration.ofSeconds(10)));
  }

  private static void revert(Turn turn) {
    turn.note("a revert");
    turn.sim().repository().previous().ifPresent(turn.sim().repository()::commit);
  }

  private static void move(Turn turn) {
    long generation =
        turn.sim().state(turn.plan().name()).map(state -> state.generation().value()).orElse(0L);
    turn.commit(
        turn.plan(),
        "move="
            + turn.anySite()
            + "@"
            + (turn.oneIn(4) ? Math.max(1, generation - 1) : generation));
    if (turn.oneIn(
        2)) { // Refused while it is paused, and then brought back by two reverts once it could run.
      turn.submit(new Command.Pause(Duration.ofSeconds(4)));
      turn.later(Duration.ofSeconds(3), () -> revert(turn));
      turn.later(Duration.ofSeconds(6), () -> revert(turn));
      turn.sim().timeline().run(Duration.ofSeconds(9));
    }
  }

  /** Drops a site, or adds it again. A valid plan keeps its initial owner and one other. */
  private static void sites(Turn turn) {
    Set<SiteName> sites = new TreeSet<>(turn.plan().sites());
    if (!sites.add(turn.site())
        && sites.size() > 2
        && !turn.site().equals(turn.plan().initialOwner())) {
      sites.remove(turn.site());
    }
    turn.commit(turn.plan(), "sites=" + join(sites));
  }

  /** Writes a site off, as one might after a fire. */
  static void dropSite(Turn turn, SiteName lost, SiteName heir) {
    List<SiteName> rest = turn.plan().sites().stream().filter(site -> !site.equals(lost)).toList();
    if (rest.contains(heir)) {
      turn.commit(turn.plan(), "sites=" + join(rest), "initial_owner=" + heir);
    }
  }

  private static void dropTarget(Turn turn) {
    List<TargetName> targets = new ArrayList<>(turn.plan().targets(turn.site()));
    targets.remove(turn.pick(List.of(Blueprint.SHIELD, Blueprint.PORT, Blueprint.BMC)));
    String key = turn.site() + ".targets=";
    turn.commit(turn.plan(), turn.oneIn(3) ? key : key + join(targets));
  }

  private static String join(Collection<?> names) {
    return names.stream().map(Object::toString).collect(Collectors.joining(","));
  }
}
