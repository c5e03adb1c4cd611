package io.fenceline.sim.trial;

import io.fenceline.core.plan.SiteName;
import io.fenceline.sim.world.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The sites and plans of one seed, all on the same hosts. Either they share the hosts' BMCs, or the
 * first has those, and the others have network and storage fences. Any switch is shared by all.
 */
record Estate(List<SiteName> sites, List<Blueprint> plans) {
  /** Short, so that a simulated minute holds several of everything. */
  static final Duration RECHECK = Duration.ofSeconds(5);

  static final Duration TIMEOUT = Duration.ofSeconds(6);

  private static final List<String> TIMINGS =
      List.of(
          "recheck=" + RECHECK.toSeconds(),
          "timeout=" + TIMEOUT.toSeconds(),
          "retry=2",
          "backoff=6",
          "detect=3",
          "cooldown=10",
          "max_loss=15");

  static Estate of(SplittableRandom dice, boolean shared) {
    List<SiteName> sites =
        IntStream.rangeClosed(1, pick(dice, 2, 2, 2, 3, 3, 4))
            .mapToObj(number -> new SiteName("dc" + number))
            .toList();
    Blueprint common =
        Blueprint.DEFAULT
            .with(TIMINGS)
            .with(
                List.of(
                    "sites="
                        + sites.stream().map(SiteName::value).collect(Collectors.joining(","))));
    if (shared) {
      List<Blueprint> plans = depending(dice, sharing(dice, sites, common));
      return new Estate(sites, dice.nextInt(3) == 0 ? onTheSwitch(dice, plans) : plans);
    }
    List<Blueprint> plans = new ArrayList<>(List.of(varied(dice, common.with(first(dice)))));
    for (String name : List.of("crm", "wiki").subList(0, pick(dice, 0, 0, 0, 0, 0, 1, 1, 2))) {
      plans.add(
          varied(
              dice,
              common.with(
                  List.of(
                      "name=" + name,
                      "initial_owner=" + sites.get(dice.nextInt(sites.size())),
                      pick(dice, "targets=db,edge", "targets=db,port,edge", "targets=db,disk,edge"),
                      pick(dice, "self_fence=", "self_fence=", "self_fence=on")))));
    }
    return new Estate(sites, sharingTheSwitch(dice, depending(dice, plans)));
  }

  /** Half of the plans depend on the next. */
  private static List<Blueprint> depending(SplittableRandom dice, List<Blueprint> plans) {
    List<Blueprint> all = new ArrayList<>(plans);
    for (int i = 0; i + 1 < all.size(); i++) {
      if (dice.nextBoolean()) {
        all.set(i, all.get(i).with(List.of("depends_on=" + all.get(i + 1).name())));
      }
    }
    return all;
  }

  private static List<Blueprint> sharingTheSwitch(SplittableRandom dice, List<Blueprint> plans) {
    Blueprint first = plans.get(0);
    if (plans.size() == 1 || !first.targets(first.initialOwner()).contains(Blueprint.SWITCH)) {
      return plans;
    }
    List<Blueprint> sharing = new ArrayList<>(List.of(first.with(List.of("shared=true"))));
    sharing.addAll(onTheSwitch(dice, plans.subList(1, plans.size())));
    return sharing;
  }

  /** Each plan has timings of its own, as it does while a change to a Device is held for some. */
  private static List<Blueprint> onTheSwitch(SplittableRandom dice, List<Blueprint> plans) {
    return plans.stream()
        .map(
            plan ->
                plan.with(
                    List.of(
                        "shared=true",
                        "targets=" + plan.settings().get("targets") + ",dog",
                        "self_fence=" + pick(dice, "backed", "backed", "on", ""),
                        "after=" + pick(dice, 4, 8, 20),
                        "expires=" + pick(dice, 3, 9))))
        .toList();
  }

  /** Half of these are all automatic, since only then does a dead host's BMC fire unasked. */
  private static List<Blueprint> sharing(
      SplittableRandom dice, List<SiteName> sites, Blueprint common) {
    boolean automatic = dice.nextBoolean();
    List<Blueprint> plans = new ArrayList<>();
    for (String name :
        List.of(Blueprint.PLAN.value(), "crm", "wiki").subList(0, pick(dice, 2, 2, 3))) {
      SiteName owner =
          sites.get(plans.isEmpty() || dice.nextInt(4) > 0 ? 0 : dice.nextInt(sites.size()));
      Blueprint plan =
          varied(
              dice,
              common.with(
                  List.of(
                      "name=" + name,
                      "shared=true",
                      "initial_owner=" + owner,
                      pick(
                          dice,
                          "targets=db,host,edge",
                          "targets=db,host,edge",
                          "targets=db,port,host,edge"))));
      plans.add(automatic ? plan.with(List.of("automatic=true")) : plan);
    }
    return plans;
  }

  private static List<String> first(SplittableRandom dice) {
    boolean backed = dice.nextBoolean();
    String fences = pick(dice, "db,host", "db,host", "db,host", "db,port,host", "db,disk,host");
    return List.of(
        "targets=" + fences + ",edge" + (backed ? ",dog" : ""),
        "self_fence=" + (backed ? "backed" : ""),
        "after=" + pick(dice, 4, 8),
        "expires=" + pick(dice, 3, 9),
        "shared_storage=" + fences.contains("disk"));
  }

  private static Blueprint varied(SplittableRandom dice, Blueprint plan) {
    return plan.with(
        List.of(
            pick(dice, "automatic=", "automatic=true"),
            pick(dice, "on_drift=", "on_drift=", "on_drift=alert", "on_drift=fence"),
            pick(dice, "quorum=", "quorum=", "quorum=1"),
            pick(dice, "mode=", "mode=", "mode=", "mode=always"),
            pick(dice, "optional=", "optional=", "optional=", "optional=edge", "optional=port"),
            pick(
                dice,
                "able=",
                "able=",
                "able=",
                "able=",
                "able=",
                "able=cheap",
                "able=exec",
                "able=exec")));
  }

  @SafeVarargs
  private static <T> T pick(SplittableRandom dice, T... choices) {
    return choices[dice.nextInt(choices.length)];
  }
}
