package io.fenceline.core.judge;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SharedPower;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Names the other plans that keep a shared power device from firing, or from being released. */
public final class Sharing {
  private static final int MOST_NAMED = 10;

  private Sharing() {}

  /** Why a device may not fire, if that is so. */
  static Optional<String> withholding(SiteEvidence site, Target device) {
    SharedPower power = site.shared(device);
    List<Stake> holders = holders(power);
    if (!holders.isEmpty()) {
      return Optional.of("shared, and may not fire while " + describe(site, holders));
    }
    return power.isBeingReleased()
        ? Optional.of("shared, and being switched on")
        : Optional.empty();
  }

  /** The refusal of levels that each have a device which other plans hold. */
  public static Optional<Finding> held(SiteEvidence site, List<Level> levels) {
    boolean all =
        levels.stream()
            .allMatch(level -> level.targets().stream().anyMatch(target -> isHeld(site, target)));
    return levels.stream()
        .filter(level -> all)
        .flatMap(level -> level.targets().stream())
        .filter(target -> isHeld(site, target))
        .findFirst()
        .map(
            device ->
                new Finding(
                    Code.SHARED_DEVICE,
                    site.name(),
                    "%s/%s is %s"
                        .formatted(
                            site.name(), device.name(), withholding(site, device).orElseThrow()),
                    toFree(site, device)));
  }

  static boolean isHeld(SiteEvidence site, Target target) {
    return site.shared(target).others().any(Stake::holds);
  }

  static String toFree(SiteEvidence site, Target device) {
    return toFree(site, holders(site.shared(device)).get(0));
  }

  private static String toFree(SiteEvidence site, Stake first) {
    return switch (first.hold()) {
      case UNKNOWN -> Next.recover(first.plan());
      case OBSERVED -> "commit enforcement: enforce for " + first.plan();
      case DESTINATION -> Next.abort(first.plan());
      case NONE, LEAVING, OWNER -> Next.evacuate(site.name());
    };
  }

  /** The plans that are not ready for the host to be switched on. */
  public static Optional<Finding> notOnGuard(SiteEvidence site, Target device) {
    List<Stake> unready = site.shared(device).others().which(stake -> !stake.onGuard());
    List<Stake> blind = unready.stream().filter(Stake::isBlind).toList();
    if (unready.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            Code.SHARED_DEVICE,
            site.name(),
            "%s/%s is shared, and stays off until every plan on it is on guard; %s"
                .formatted(
                    site.name(),
                    device.name(),
                    blind.isEmpty()
                        ? "a failover is under way, or a shield is not up, in " + names(unready)
                        : describe(site, blind)),
            blind.isEmpty() ? Next.status(unready.get(0).plan()) : toFree(site, blind.get(0))));
  }

  /** The other plans to which a site owes a fence, and which would cut its power to get it. */
  public static List<Stake> creditors(SiteEvidence site) {
    return site.site().sharedFences().stream()
        .flatMap(device -> site.shared(device).others().which(Stake::collecting).stream())
        .distinct()
        .toList();
  }

  static List<Finding> keepingItOff(SiteEvidence site) {
    List<Stake> powerOnly = creditorsToBe(site);
    return powerOnly.isEmpty()
        ? List.of()
        : List.of(
            new Finding(
                Code.SHARED_DEVICE,
                site.name(),
                "%s's host would be switched off again for %s, with no workload level there"
                    .formatted(site.name(), names(powerOnly)),
                "commit a workload target at " + site.name() + " for " + powerOnly.get(0).plan()));
  }

  private static List<Stake> creditorsToBe(SiteEvidence site) {
    return site.site().sharedFences().stream()
        .filter(device -> StandbyCourse.needsRelease(site, device))
        .flatMap(device -> site.shared(device).others().stakes().stream())
        .filter(stake -> stake.powerOnly() && !stake.holds())
        .distinct()
        .toList();
  }

  /**
   * The plans that would keep the owner's device from firing if its host died, where nothing else
   * could stand in. An evacuation takes along every plan that can be moved.
   */
  public static List<Finding> ifHostDied(Situation situation, SiteEvidence owner) {
    boolean automatic = situation.plan().failover().automatic();
    List<Finding> gaps = new ArrayList<>();
    for (Level level : owner.site().levels()) {
      if (level.targets().stream().anyMatch(target -> target.runOn() == Place.SITE)) {
        continue;
      }
      List<Finding> ofLevel = new ArrayList<>();
      for (Target device : level.targets()) {
        List<Stake> staying =
            owner.shared(device).others().staying().stream()
                .filter(stake -> stake.isBlind() || (automatic && stake.stays() != null))
                .toList();
        if (!staying.isEmpty()) {
          ofLevel.add(wouldStay(owner, device, staying));
        }
      }
      if (ofLevel.isEmpty()) {
        return List.of();
      }
      gaps.addAll(ofLevel);
    }
    return situation.plan().fencing().selfFence().backsFailover() ? List.of() : gaps;
  }

  private static Finding wouldStay(SiteEvidence owner, Target device, List<Stake> staying) {
    Stake first = staying.get(0);
    return new Finding(
        Code.SHARED_DEVICE,
        owner.name(),
        "%s/%s is shared, and could not fire if the host died: %s"
            .formatted(
                owner.name(),
                device.name(),
                list(
                    staying,
                    stake ->
                        stake.stays() == null
                            ? describe(owner, stake)
                            : stake.plan() + " " + stake.stays())),
        first.stays() == null
            ? toFree(owner, first)
            : "mend that, or move it off the host: "
                + Next.status(first.plan())
                + "; if the host dies first: "
                + Next.evacuate(owner.name()));
  }

  /** What a dry run adds to the step that changes a device. */
  static String alongWith(SiteEvidence site, Target device) {
    List<Stake> others = site.shared(device).others().stakes();
    return others.isEmpty() ? "" : ", shared with " + names(others);
  }

  public static String names(List<Stake> stakes) {
    return list(stakes, stake -> stake.plan().value());
  }

  /** Those that are leaving matter only when no other is left. */
  private static List<Stake> holders(SharedPower power) {
    List<Stake> staying = power.others().staying();
    return staying.isEmpty() ? power.others().which(Stake::holds) : staying;
  }

  private static String describe(SiteEvidence site, List<Stake> holders) {
    return holders.stream().allMatch(Sharing::owns)
        ? site.name() + " owns " + names(holders)
        : list(holders, stake -> describe(site, stake));
  }

  private static boolean owns(Stake stake) {
    return stake.hold() == Stake.Hold.OWNER || stake.hold() == Stake.Hold.LEAVING;
  }

  private static String describe(SiteEvidence site, Stake stake) {
    return switch (stake.hold()) {
      case UNKNOWN -> stake.plan() + "'s owner is not known";
      case OBSERVED -> stake.plan() + " is only observed";
      case DESTINATION -> stake.plan() + " is moving to " + site.name();
      case NONE, LEAVING, OWNER -> site.name() + " owns " + stake.plan();
    };
  }

  private static String list(List<Stake> stakes, Function<Stake, String> wording) {
    return stakes.stream().limit(MOST_NAMED).map(wording).collect(Collectors.joining(", "))
        + (stakes.size() > MOST_NAMED ? " and " + (stakes.size() - MOST_NAMED) + " more" : "");
  }
}
