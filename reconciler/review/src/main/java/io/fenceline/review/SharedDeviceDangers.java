package io.fenceline.review;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.DeadmanTargets;
import io.fenceline.review.Danger.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Warns when a change to one plan affects the others that share its host through a Device. Such a
 * danger cannot be seen in one plan alone, so {@link Reviewer} passes in all of them.
 */
final class SharedDeviceDangers {
  private static final int MAX_PLANS_NAMED = 3;

  private final Host before;
  private final Host after;
  private final List<Danger> dangers = new ArrayList<>();

  /** One plan's use of a Device. */
  private record Use(Plan plan, SiteName site, Target target) {

    boolean armsDeadman() {
      return target.isDeadman() && plan.fencing().selfFence().enabled() && !plan.observesOnly();
    }

    String place() {
      return "the Device " + target.shared() + " at " + site;
    }
  }

  /** The uses of one piece of hardware, as a fence and as a switch. */
  private record Host(List<Use> uses) {
    static final Host UNUSED = new Host(List.of());

    Set<PlanName> plans(Predicate<Use> which) {
      return uses.stream()
          .filter(which)
          .map(use -> use.plan().name())
          .collect(Collectors.toCollection(TreeSet::new));
    }

    Set<PlanName> automatic() {
      return plans(use -> use.target().isFence() && use.plan().failsOverAutomatically());
    }

    Set<PlanName> manual() {
      return plans(use -> use.target().isFence() && !use.plan().failsOverAutomatically());
    }

    Set<PlanName> armed() {
      return plans(Use::armsDeadman);
    }

    Set<PlanName> unarmed() {
      return without(plans(use -> true), armed());
    }

    String place(Predicate<Use> which) {
      return uses.stream().filter(which).findFirst().map(Use::place).orElse("");
    }
  }

  private SharedDeviceDangers(Host before, Host after) {
    this.before = before;
    this.after = after;
  }

  static List<Danger> between(List<Plan> base, List<Plan> merged) {
    Map<String, Host> before = hosts(base);
    Map<PlanName, Plan> inFiles = Reviewer.byName(merged, Plan::name);
    List<Danger> dangers = new ArrayList<>();
    hosts(merged)
        .forEach(
            (identity, host) -> {
              SharedDeviceDangers found =
                  new SharedDeviceDangers(before.getOrDefault(identity, Host.UNUSED), host);
              found.findBlockedPowerFences();
              found.findDeadmanSideEffects();
              found.findPlansLeavingDevice(inFiles.keySet());
              dangers.addAll(found.dangers);
            });
    return dangers;
  }

  private static Map<String, Host> hosts(List<Plan> plans) {
    Map<String, Host> hosts = new TreeMap<>();
    for (Plan plan : plans) {
      for (Site site : plan.sites().values()) {
        for (Target target : site.targets()) {
          if (target.isShared() && !plan.retired()) {
            hosts
                .computeIfAbsent(
                    DeadmanTargets.hostDevice(target.device()),
                    unused -> new Host(new ArrayList<>()))
                .uses()
                .add(new Use(plan, site.name(), target));
          }
        }
      }
    }
    return hosts;
  }

  private void findBlockedPowerFences() {
    String place = after.place(use -> use.target().isFence());
    reportConflict(
        Host::manual,
        Host::automatic,
        Code.CANNOT_FAIL_OVER,
        others ->
            "does not fail over automatically, so while its primary is at that site, it prevents %s from being used to fence the automatic %s"
                .formatted(place, others),
        others ->
            "cannot rely on %s in an automatic failover: it is not used while that site is the primary of the manual %s"
                .formatted(place, others));
  }

  private void findDeadmanSideEffects() {
    String place = after.place(Use::armsDeadman);
    reportConflict(
        Host::armed,
        Host::unarmed,
        Code.ARMS,
        others ->
            "arms %s; if it fires, it also stops the %s, for which that self-fencing is not enabled"
                .formatted(place, others),
        others ->
            "would stop with its host if %s fired for the self-fencing %s"
                .formatted(place, others));
  }

  /**
   * Warns each plan that starts to cause a conflict on this host, and each plan that starts to
   * suffer from one that existed before.
   */
  private void reportConflict(
      Function<Host, Set<PlanName>> causing,
      Function<Host, Set<PlanName>> suffering,
      Code code,
      UnaryOperator<String> toCause,
      UnaryOperator<String> toSufferer) {
    Set<PlanName> causes = causing.apply(after);
    Set<PlanName> sufferers = suffering.apply(after);
    Set<PlanName> newCauses = without(causes, causing.apply(before));
    if (!sufferers.isEmpty()) {
      add(newCauses, code, toCause.apply(named(sufferers)));
    }
    if (newCauses.size() < causes.size()) {
      add(without(sufferers, suffering.apply(before)), code, toSufferer.apply(named(causes)));
    }
  }

  /** A plan whose file is gone is an orphan, and still keeps its Devices from firing. */
  private void findPlansLeavingDevice(Set<PlanName> inFiles) {
    Predicate<Use> power = use -> use.target().isFence();
    Set<PlanName> staying = after.plans(power);
    Set<PlanName> leaving = without(before.plans(power), staying);
    leaving.retainAll(inFiles);
    if (!staying.isEmpty()) {
      add(
          leaving,
          Code.ARMS,
          "no longer protects its host from %s, which may power the host off for the %s even if other workloads still run there"
              .formatted(after.place(power), named(staying)));
    }
  }

  private void add(Set<PlanName> plans, Code code, String message) {
    plans.forEach(plan -> dangers.add(new Danger(plan, code, message)));
  }

  private static String named(Set<PlanName> plans) {
    return (plans.size() == 1 ? "plan " : "plans ") + ReviewText.joinFirst(plans, MAX_PLANS_NAMED);
  }

  private static Set<PlanName> without(Set<PlanName> all, Set<PlanName> some) {
    Set<PlanName> rest = new TreeSet<>(all);
    rest.removeAll(some);
    return rest;
  }
}
