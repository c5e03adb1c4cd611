package io.fenceline.sim.campaign;

import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.world.PlanTemplate;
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
record RandomDeployment(List<SiteName> sites, List<PlanTemplate> plans) {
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

  static RandomDeployment of(SplittableRandom random, boolean shared) {
    List<SiteName> sites =
        IntStream.rangeClosed(1, pick(random, 2, 2, 2, 3, 3, 4))
            .mapToObj(number -> new SiteName("dc" + number))
            .toList();
    PlanTemplate common =
        PlanTemplate.DEFAULT
            .with(TIMINGS)
            .with(
                List.of(
                    "sites="
                        + sites.stream().map(SiteName::value).collect(Collectors.joining(","))));
    if (shared) {
      List<PlanTemplate> plans = withDependencies(random, plansSharingBmcs(random, sites, common));
      return new RandomDeployment(
          sites, random.nextInt(3) == 0 ? withSharedDeadman(random, plans) : plans);
    }
    List<PlanTemplate> plans =
        new ArrayList<>(List.of(withRandomOptions(random, common.with(firstPlanSettings(random)))));
    for (String name : List.of("crm", "wiki").subList(0, pick(random, 0, 0, 0, 0, 0, 1, 1, 2))) {
      plans.add(
          withRandomOptions(
              random,
              common.with(
                  List.of(
                      "name=" + name,
                      "initial_owner=" + sites.get(random.nextInt(sites.size())),
                      pick(
                          random,
                          "targets=db,edge",
                          "targets=db,port,edge",
                          "targets=db,disk,edge"),
                      pick(random, "self_fence=", "self_fence=", "self_fence=on")))));
    }
    return new RandomDeployment(sites, shareDeadmanIfAny(random, withDependencies(random, plans)));
  }

  /** Gives each plan a mode of replication, and half of them zones and priorities. */
  RandomDeployment withSynchronousCommit(SplittableRandom random) {
    List<PlanTemplate> all = new ArrayList<>();
    for (PlanTemplate plan : plans) {
      List<String> settings =
          new ArrayList<>(
              List.of(
                  "replication="
                      + pick(random, "sync", "sync", "sync", "strict", "strict", "manual"),
                  "standbys=" + pick(random, 1, 1, 2),
                  "able=" + pick(random, "", "switchover", "cheap"),
                  "quorum=",
                  "shared_storage="));
      if (random.nextBoolean()) {
        for (SiteName site : sites) {
          settings.add(site + ".zone=" + pick(random, "east", "west"));
          settings.add(site + ".priority=" + pick(random, 0, 1, 1, 1, 2));
        }
      }
      all.add(plan.with(settings));
    }
    return new RandomDeployment(sites, all);
  }

  /** Gives each plan both routes, and half of them shields in {@code debt} mode. */
  RandomDeployment withRoutes(SplittableRandom random) {
    return new RandomDeployment(
        sites,
        plans.stream()
            .map(
                plan ->
                    plan.with(
                        List.of(
                            "routes=pool,vip",
                            "pool.node=" + pick(random, "", "", "witness", "dc1"),
                            pick(random, "mode=", "mode=debt"))))
            .toList());
  }

  /** Lets each plan be drilled. A third have a weekly drill, of which the first is due at once. */
  RandomDeployment withDrills(SplittableRandom random) {
    return new RandomDeployment(
        sites,
        plans.stream()
            .map(
                plan ->
                    plan.with(
                        List.of(
                            "drill=" + pick(random, 0, 1, 2),
                            "drill_every=" + pick(random, "", "", "604800"),
                            "drill_timeout=" + pick(random, 10, 600))))
            .toList());
  }

  /** Half of the plans depend on the next. */
  private static List<PlanTemplate> withDependencies(
      SplittableRandom random, List<PlanTemplate> plans) {
    List<PlanTemplate> all = new ArrayList<>(plans);
    for (int i = 0; i + 1 < all.size(); i++) {
      if (random.nextBoolean()) {
        all.set(i, all.get(i).with(List.of("depends_on=" + all.get(i + 1).name())));
      }
    }
    return all;
  }

  private static List<PlanTemplate> shareDeadmanIfAny(
      SplittableRandom random, List<PlanTemplate> plans) {
    PlanTemplate first = plans.get(0);
    if (plans.size() == 1 || !first.targets(first.initialOwner()).contains(PlanTemplate.DEADMAN)) {
      return plans;
    }
    List<PlanTemplate> sharing = new ArrayList<>(List.of(first.with(List.of("shared=true"))));
    sharing.addAll(withSharedDeadman(random, plans.subList(1, plans.size())));
    return sharing;
  }

  /** Each plan has timings of its own, as it does while a change to a Device is held for some. */
  private static List<PlanTemplate> withSharedDeadman(
      SplittableRandom random, List<PlanTemplate> plans) {
    return plans.stream()
        .map(
            plan ->
                plan.with(
                    List.of(
                        "shared=true",
                        "targets=" + plan.settings().get("targets") + ",dog",
                        "self_fence=" + pick(random, "backed", "backed", "on", ""),
                        "after=" + pick(random, 4, 8, 20),
                        "expires=" + pick(random, 3, 9))))
        .toList();
  }

  /** Half of these are all automatic, since only then does a dead host's BMC fire unasked. */
  private static List<PlanTemplate> plansSharingBmcs(
      SplittableRandom random, List<SiteName> sites, PlanTemplate common) {
    boolean automatic = random.nextBoolean();
    List<PlanTemplate> plans = new ArrayList<>();
    for (String name :
        List.of(PlanTemplate.PLAN.value(), "crm", "wiki").subList(0, pick(random, 2, 2, 3))) {
      SiteName owner =
          sites.get(plans.isEmpty() || random.nextInt(4) > 0 ? 0 : random.nextInt(sites.size()));
      PlanTemplate plan =
          withRandomOptions(
              random,
              common.with(
                  List.of(
                      "name=" + name,
                      "shared=true",
                      "initial_owner=" + owner,
                      pick(
                          random,
                          "targets=db,host,edge",
                          "targets=db,host,edge",
                          "targets=db,port,host,edge"))));
      plans.add(automatic ? plan.with(List.of("automatic=true")) : plan);
    }
    return plans;
  }

  private static List<String> firstPlanSettings(SplittableRandom random) {
    boolean backed = random.nextBoolean();
    String fences = pick(random, "db,host", "db,host", "db,host", "db,port,host", "db,disk,host");
    return List.of(
        "targets=" + fences + ",edge" + (backed ? ",dog" : ""),
        "self_fence=" + (backed ? "backed" : ""),
        "after=" + pick(random, 4, 8),
        "expires=" + pick(random, 3, 9),
        "shared_storage=" + fences.contains("disk"));
  }

  private static PlanTemplate withRandomOptions(SplittableRandom random, PlanTemplate plan) {
    return plan.with(
        List.of(
            pick(random, "automatic=", "automatic=true"),
            pick(random, "on_drift=", "on_drift=", "on_drift=alert", "on_drift=fence"),
            pick(random, "quorum=", "quorum=", "quorum=1"),
            pick(random, "mode=", "mode=", "mode=", "mode=always"),
            pick(random, "optional=", "optional=", "optional=", "optional=edge", "optional=port"),
            pick(
                random,
                "able=",
                "able=",
                "able=switchover",
                "able=switchover",
                "able=switchover",
                "able=cheap",
                "able=exec",
                "able=exec")));
  }

  @SafeVarargs
  private static <T> T pick(SplittableRandom random, T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
