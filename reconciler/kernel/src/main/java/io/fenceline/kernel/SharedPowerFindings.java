package io.fenceline.kernel;

import io.fenceline.driver.Place;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Findings that name the other plans which keep a shared host from being powered off, or on. */
public final class SharedPowerFindings {
  private static final int MAX_PLANS_NAMED = 10;

  private SharedPowerFindings() {}

  /** Why the device may not power the host off now, if that is so. */
  static Optional<String> whyPowerOffIsRefused(SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    List<SharedDeviceUsage> holders = holders(power);
    if (!holders.isEmpty()) {
      return Optional.of("shared, and must not cut the power while " + describe(site, holders));
    }
    return power.isBeingPoweredOn()
        ? Optional.of("shared, and being switched on")
        : Optional.empty();
  }

  /** Refuses a fence if each of its levels has a device whose site another plan holds. */
  public static Optional<Finding> heldByOtherPlans(SiteEvidence site, List<Level> levels) {
    boolean all =
        levels.stream()
            .allMatch(
                level ->
                    level.targets().stream().anyMatch(target -> isHeldByOtherPlans(site, target)));
    return levels.stream()
        .filter(level -> all)
        .flatMap(level -> level.targets().stream())
        .filter(target -> isHeldByOtherPlans(site, target))
        .findFirst()
        .map(
            device ->
                new Finding(
                    Code.SHARED_DEVICE,
                    site.name(),
                    "%s/%s is %s"
                        .formatted(
                            site.name(),
                            device.name(),
                            whyPowerOffIsRefused(site, device).orElseThrow()),
                    remedyToFree(site, device)));
  }

  static boolean isHeldByOtherPlans(SiteEvidence site, Target target) {
    return site.shared(target).others().any(SharedDeviceUsage::holdsSite);
  }

  static Remedy remedyToFree(SiteEvidence site, Target device) {
    return remedyToFree(site, holders(site.shared(device)).get(0));
  }

  private static Remedy remedyToFree(SiteEvidence site, SharedDeviceUsage first) {
    return switch (first.siteUse()) {
      case UNKNOWN -> Remedy.recover(first.plan());
      case OBSERVED -> Remedy.manual("in Git, set enforcement: enforce for " + first.plan());
      case DESTINATION -> Remedy.abort(first.plan()).withAdvice("to cancel that failover: ");
      case NONE, LEAVING, OWNER ->
          Remedy.evacuate(site.name()).withAdvice("to move all of its plans together: ");
    };
  }

  /** The plans that are not ready for the host to be switched on. */
  public static Optional<Finding> notOnGuard(SiteEvidence site, Target device) {
    List<SharedDeviceUsage> unready =
        site.shared(device).others().matching(usage -> !usage.onGuard());
    List<SharedDeviceUsage> unmanaged =
        unready.stream().filter(SharedDeviceUsage::isUnmanaged).toList();
    if (unready.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.SHARED_DEVICE,
            site.name(),
            "%s/%s is shared, and stays off until every plan on it is protected against the host's return; %s"
                .formatted(
                    site.name(),
                    device.name(),
                    unmanaged.isEmpty()
                        ? "a failover is under way, or a shield is not up, in " + planNames(unready)
                        : describe(site, unmanaged)),
            unmanaged.isEmpty()
                ? Remedy.status(unready.get(0).plan())
                : remedyToFree(site, unmanaged.get(0))));
  }

  /** The other plans to which a site owes a fence, and which would cut its power to get it. */
  public static List<SharedDeviceUsage> plansOwedAFence(SiteEvidence site) {
    return site.site().sharedFences().stream()
        .flatMap(
            device ->
                site.shared(device).others().matching(SharedDeviceUsage::collectingDebt).stream())
        .distinct()
        .toList();
  }

  public static List<Finding> wouldBePoweredOffAgain(SiteEvidence site) {
    List<SharedDeviceUsage> powerOnly = plansThatNeedHostOff(site);
    return powerOnly.isEmpty()
        ? List.of()
        : List.of(
            new Finding(
                Code.SHARED_DEVICE,
                site.name(),
                "%s's host would be switched off again, because only a power fence can fence it for %s"
                    .formatted(site.name(), planNames(powerOnly)),
                Remedy.manual(
                    "in Git, add a workload target at "
                        + site.name()
                        + " for "
                        + powerOnly.get(0).plan())));
  }

  private static List<SharedDeviceUsage> plansThatNeedHostOff(SiteEvidence site) {
    return site.site().sharedFences().stream()
        .filter(device -> site.needsRelease(device))
        .flatMap(device -> site.shared(device).others().usages().stream())
        .filter(usage -> usage.powerOnly() && !usage.holdsSite())
        .distinct()
        .toList();
  }

  /**
   * The plans that would prevent a power-off if the owner's host died, unless another level or a
   * self-fence could stand in. For a manual plan only unmanaged plans count, because the operator's
   * evacuation moves all the others too.
   */
  public static List<Finding> gapsIfHostDied(PlanContext context, SiteEvidence owner) {
    boolean automatic = context.plan().failover().automatic();
    List<Finding> gaps = new ArrayList<>();
    for (Level level : owner.site().levels()) {
      if (level.targets().stream().anyMatch(target -> target.runOn() == Place.SITE)) {
        continue;
      }
      List<Finding> ofLevel = new ArrayList<>();
      for (Target device : level.targets()) {
        List<SharedDeviceUsage> staying =
            owner.shared(device).others().staying().stream()
                .filter(
                    usage ->
                        usage.isUnmanaged()
                            || (automatic && usage.whyNoAutomaticFailover() != null))
                .toList();
        if (!staying.isEmpty()) {
          ofLevel.add(couldNotPowerOff(owner, device, staying));
        }
      }
      if (ofLevel.isEmpty()) {
        return List.of();
      }
      gaps.addAll(ofLevel);
    }
    return context.plan().fencing().selfFence().backsFailover() ? List.of() : gaps;
  }

  private static Finding couldNotPowerOff(
      SiteEvidence owner, Target device, List<SharedDeviceUsage> staying) {
    SharedDeviceUsage first = staying.get(0);
    return new Finding(
        Code.SHARED_DEVICE,
        owner.name(),
        "%s/%s is shared, and could not be used to fence the host if it failed: %s"
            .formatted(
                owner.name(),
                device.name(),
                list(
                    staying,
                    usage ->
                        usage.whyNoAutomaticFailover() == null
                            ? describe(owner, usage)
                            : usage.plan() + " " + usage.whyNoAutomaticFailover())),
        first.whyNoAutomaticFailover() == null
            ? List.of(remedyToFree(owner, first))
            : List.of(
                Remedy.status(first.plan())
                    .withAdvice("fix that plan, or move it off the host; see: "),
                Remedy.evacuate(owner.name())
                    .withAdvice("if the host fails before then: ")
                    .continuing()));
  }

  /** What a dry run adds to the step that changes a device. */
  public static String sharedWithSuffix(SiteEvidence site, Target device) {
    List<SharedDeviceUsage> others = site.shared(device).others().usages();
    return others.isEmpty() ? "" : ", shared with " + planNames(others);
  }

  public static String planNames(List<SharedDeviceUsage> usages) {
    return list(usages, usage -> usage.plan().value());
  }

  /** The plans to name. Those that are about to leave are named only if no other holds the site. */
  private static List<SharedDeviceUsage> holders(SharedPower power) {
    List<SharedDeviceUsage> staying = power.others().staying();
    return staying.isEmpty() ? power.others().matching(SharedDeviceUsage::holdsSite) : staying;
  }

  private static String describe(SiteEvidence site, List<SharedDeviceUsage> holders) {
    return holders.stream().allMatch(SharedPowerFindings::owns)
        ? site.name() + " owns " + planNames(holders)
        : list(holders, usage -> describe(site, usage));
  }

  private static boolean owns(SharedDeviceUsage usage) {
    return usage.siteUse() == SharedDeviceUsage.SiteUse.OWNER
        || usage.siteUse() == SharedDeviceUsage.SiteUse.LEAVING;
  }

  private static String describe(SiteEvidence site, SharedDeviceUsage usage) {
    return switch (usage.siteUse()) {
      case UNKNOWN -> usage.plan() + "'s owner is not known";
      case OBSERVED -> usage.plan() + " is in observe mode";
      case DESTINATION -> usage.plan() + " is moving to " + site.name();
      case NONE, LEAVING, OWNER -> site.name() + " owns " + usage.plan();
    };
  }

  private static String list(
      List<SharedDeviceUsage> usages, Function<SharedDeviceUsage, String> wording) {
    return usages.stream().limit(MAX_PLANS_NAMED).map(wording).collect(Collectors.joining(", "))
        + (usages.size() > MAX_PLANS_NAMED
            ? " and " + (usages.size() - MAX_PLANS_NAMED) + " more"
            : "");
  }
}
