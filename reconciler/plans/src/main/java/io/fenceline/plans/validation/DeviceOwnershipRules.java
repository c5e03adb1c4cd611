package io.fenceline.plans.validation;

import static java.util.stream.Collectors.groupingBy;

import io.fenceline.driver.SettingKind;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.DeadmanTargets;
import io.fenceline.plans.document.DeviceDefinition;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.schema.DriverCatalog;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks that each device belongs to one target, or else is shared as a Device at one site and
 * node. Otherwise fencing one plan's site would also stop another's.
 */
final class DeviceOwnershipRules {
  private final RepositoryProblems problems;
  private final DeviceHolders<Holder> holders;
  private final DeviceHolders<Orphaned> orphaned;
  private final Set<String> driversWithParts;

  /** The Devices already reported as duplicates of another Device. */
  private final Set<String> duplicateDevices = new HashSet<>();

  /** The inline targets already reported as duplicates of a Device. */
  private final Set<Holder> inlineDuplicates = Collections.newSetFromMap(new IdentityHashMap<>());

  private DeviceOwnershipRules(Set<String> driversWithParts, RepositoryProblems problems) {
    this.driversWithParts = driversWithParts;
    this.holders = new DeviceHolders<>(driversWithParts);
    this.orphaned = new DeviceHolders<>(driversWithParts);
    this.problems = problems;
  }

  /**
   * Reports what is wrong.
   *
   * @param orphans the plans that are still enforced although their files are gone
   */
  static void check(
      Collection<ParsedPlan> plans,
      List<DeviceDefinition> devices,
      List<Plan> orphans,
      DriverCatalog drivers,
      RepositoryProblems problems) {
    DeviceOwnershipRules rules =
        new DeviceOwnershipRules(drivers.namesWithSetting(SettingKind.SELECTS_PART), problems);
    orphans.forEach(rules::addOrphan);
    rules.checkDistinct(devices);
    Map<String, List<Holder>> users = new LinkedHashMap<>();
    for (ParsedPlan plan : plans) {
      for (ParsedPlan.DeviceClaim deviceClaim : plan.claims()) {
        Holder holder = new Holder(plan, deviceClaim);
        String shared = deviceClaim.shared();
        if (shared != null) {
          users.computeIfAbsent(shared, unused -> new ArrayList<>()).add(holder);
        }
        // Users are compared in pairs, so stop at the limit. Exceeding it is reported below.
        if (!problems.isFull()
            && (shared == null
                || users.getOrDefault(shared, List.of()).size()
                    <= RepositoryLimits.MAX_PLANS_PER_DEVICE)) {
          rules.addHolder(holder);
        }
      }
    }
    users.forEach(rules::checkSharing);
  }

  private void addOrphan(Plan plan) {
    for (Site site : plan.sites().values()) {
      for (Target target : site.targets()) {
        orphaned.add(
            DeadmanTargets.hostDevice(target.device()),
            new Orphaned(
                plan.name(), new ParsedPlan.DeviceLocation(site.name(), site.node()), target));
      }
    }
  }

  private void checkDistinct(List<DeviceDefinition> devices) {
    DeviceHolders<DeviceDefinition> seen = new DeviceHolders<>(driversWithParts);
    for (DeviceDefinition device : devices) {
      String identity = device.identity();
      if (identity != null && !problems.isFull()) {
        seen.holdersOf(identity)
            .filter(first -> first.deadman() == device.deadman())
            .findFirst()
            .ifPresent(
                first -> {
                  duplicateDevices.add(device.name());
                  problems.add(
                      device.at(),
                      "this is the same device as the Device %s (%s); keep one \"kind: Device\" for it, and name that in every plan"
                          .formatted(first.name(), first.at()));
                });
        seen.add(identity, device);
      }
    }
  }

  private void addHolder(Holder holder) {
    ParsedPlan.DeviceClaim deviceClaim = holder.claim();
    if (deviceClaim.shared() != null && duplicateDevices.contains(deviceClaim.shared())) {
      return;
    }
    Holder first =
        holders
            .holdersOf(deviceClaim.device())
            .filter(holder::conflictsWith)
            .findFirst()
            .orElse(null);
    if (first == null) {
      orphaned
          .holdersOf(deviceClaim.device())
          .flatMap(orphan -> orphan.clashWith(deviceClaim).stream())
          .findFirst()
          .ifPresent(clash -> report(holder, clash));
    } else if (deviceClaim.shared() == null) {
      inlineDuplicates.add(holder);
      report(holder, holder.clashWith(first));
    } else if (first.claim().shared() == null) {
      // Report the one inline target, and not each of the plans that use the Device.
      if (inlineDuplicates.add(first)) {
        report(first, first.clashWith(holder));
      }
    } else {
      duplicateDevices.add(deviceClaim.shared());
      report(holder, holder.clashWith(first));
    }
    holders.add(deviceClaim.device(), holder);
  }

  private void checkSharing(String device, List<Holder> users) {
    List<Holder> most =
        Collections.max(
            users.stream()
                .collect(
                    groupingBy(
                        user -> user.claim().location(), LinkedHashMap::new, Collectors.toList()))
                .values(),
            Comparator.comparingInt(List::size));
    Holder usual = most.get(0);
    for (Holder user : users) {
      if (!user.claim().location().equals(usual.claim().location()) && !problems.isFull()) {
        report(
            user,
            "the Device %s is used here at %s, but in plan %s (%s) at %s; a device is in one place, so use it under one site name and one node"
                .formatted(
                    device,
                    user.claim().location(),
                    usual.plan().name(),
                    usual.claim().at(),
                    usual.claim().location()));
      }
    }
    long orphans =
        orphaned
            .holdersOf(usual.claim().device())
            .filter(orphan -> orphan.target().isDeadman() == usual.claim().deadman())
            .count();
    if (most.size() + orphans > RepositoryLimits.MAX_PLANS_PER_DEVICE) {
      report(
          most.get((int) Math.max(0, RepositoryLimits.MAX_PLANS_PER_DEVICE - orphans)),
          "%d plans use the Device %s%s; keep it to %d"
              .formatted(
                  most.size() + orphans,
                  device,
                  orphans == 0 ? "" : ", with " + orphans + " whose files are gone",
                  RepositoryLimits.MAX_PLANS_PER_DEVICE));
    }
  }

  private void report(Holder holder, String message) {
    problems.add(holder.plan(), holder.claim().at(), message);
  }

  private record Orphaned(PlanName plan, ParsedPlan.DeviceLocation location, Target target) {
    Optional<String> clashWith(ParsedPlan.DeviceClaim deviceClaim) {
      String gone = "plan %s, which is still enforced although its file is gone".formatted(plan);
      String retire = "restore that plan with \"retired: true\"";
      if (!target.isShared()) {
        return Optional.of("this device belongs to " + gone + "; " + retire);
      }
      boolean alike =
          deviceClaim.shared() != null
              && deviceClaim.location().equals(location)
              && (deviceClaim.deadman() != target.isDeadman()
                  || deviceClaim.device().equals(DeadmanTargets.hostDevice(target.device())));
      return alike
          ? Optional.empty()
          : Optional.of(
              "this device is shared, as the Device %s at %s, with %s; use it as that \"kind: Device\" in the same place, or %s"
                  .formatted(target.shared(), location, gone, retire));
    }
  }

  private record Holder(ParsedPlan plan, ParsedPlan.DeviceClaim claim) {
    /** One site may use a device both as a fence and as its switch, as with a BMC's watchdog. */
    boolean conflictsWith(Holder other) {
      boolean samePlan = plan.name().equals(other.plan.name());
      boolean sameLocation = claim.location().equals(other.claim.location());
      if (claim.shared() != null && claim.shared().equals(other.claim.shared())) {
        return samePlan && sameLocation;
      }
      boolean bothShared = claim.shared() != null && other.claim.shared() != null;
      return claim.deadman() == other.claim.deadman() || !sameLocation || !(samePlan || bothShared);
    }

    String clashWith(Holder first) {
      return "this is the same device as target %s of site %s in plan %s (%s), so %s; %s"
          .formatted(
              first.claim.target(),
              first.claim.location().site(),
              first.plan.name(),
              first.claim.at(),
              claim.deadman() && first.claim.deadman()
                  ? "renewing one switch would keep the other from firing"
                  : "fencing one would fence the other",
              fix(first));
    }

    private String fix(Holder first) {
      String own = "point each target at a device of its own";
      if (plan.name().equals(first.plan.name()) || !claim.shareable()) {
        return own;
      }
      return first.claim.shared() != null && claim.deadman() == first.claim.deadman()
          ? "share its \"kind: Device\" with \"device: %s\", or %s"
              .formatted(first.claim.shared(), own)
          : "share it as one \"kind: Device\", or " + own;
    }
  }

  /**
   * Whatever holds each device. A target that names a whole device, such as a BMC, is the same
   * device as a target that names one of its parts, such as one system behind that BMC.
   */
  private static final class DeviceHolders<T> {
    private final Map<String, List<T>> byDevice = new HashMap<>();
    private final Map<String, List<T>> partsByWhole = new HashMap<>();
    private final Set<String> driversWithParts;

    /**
     * @param driversWithParts those with a setting of the kind {@link SettingKind#SELECTS_PART}
     */
    DeviceHolders(Set<String> driversWithParts) {
      this.driversWithParts = driversWithParts;
    }

    void add(String device, T holder) {
      byDevice.computeIfAbsent(device, unused -> new ArrayList<>(1)).add(holder);
      String whole = wholeOf(device);
      if (!whole.equals(device)) {
        partsByWhole.computeIfAbsent(whole, unused -> new ArrayList<>(1)).add(holder);
      }
    }

    Stream<T> holdersOf(String device) {
      String whole = wholeOf(device);
      Map<String, List<T>> overlapping = whole.equals(device) ? partsByWhole : byDevice;
      return Stream.concat(
          byDevice.getOrDefault(device, List.of()).stream(),
          overlapping.getOrDefault(whole, List.of()).stream());
    }

    /** The device that this one is a part of, or else itself. */
    private String wholeOf(String device) {
      int part = device.indexOf('#');
      return part >= 0 && driversWithParts.contains(device.substring(0, device.indexOf(':')))
          ? device.substring(0, part)
          : device;
    }
  }
}
