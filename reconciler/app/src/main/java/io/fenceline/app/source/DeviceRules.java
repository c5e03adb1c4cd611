package io.fenceline.app.source;

import static java.util.stream.Collectors.groupingBy;

import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One holder for each device, unless a Device shares it at one site. */
final class DeviceRules {
  private final Problems problems;
  private final DeviceIndex<Holder> holders = new DeviceIndex<>();
  private final DeviceIndex<Orphaned> orphaned = new DeviceIndex<>();

  /** The Devices already reported as another's double. */
  private final Set<String> doubles = new HashSet<>();

  /** The inline targets already reported as a Device's double. */
  private final Set<Holder> copies = Collections.newSetFromMap(new IdentityHashMap<>());

  private DeviceRules(Problems problems) {
    this.problems = problems;
  }

  /**
   * Reports what is wrong.
   *
   * @param orphans the plans that are still enforced although their files are gone
   */
  static void check(
      Collection<PlanDraft> plans, List<Device> devices, List<Plan> orphans, Problems problems) {
    DeviceRules rules = new DeviceRules(problems);
    orphans.forEach(rules::addOrphan);
    rules.distinct(devices);
    Map<String, List<Holder>> users = new LinkedHashMap<>();
    for (PlanDraft plan : plans) {
      for (PlanDraft.Claim claim : plan.claims()) {
        Holder holder = new Holder(plan, claim);
        String shared = claim.shared();
        if (shared != null) {
          users.computeIfAbsent(shared, unused -> new ArrayList<>()).add(holder);
        }
        // Comparing each user with each is bounded by the limit, which is reported below.
        if (!problems.isFull()
            && (shared == null
                || users.getOrDefault(shared, List.of()).size() <= Limits.PLANS_PER_DEVICE)) {
          rules.hold(holder);
        }
      }
    }
    users.forEach(rules::sharing);
  }

  private void addOrphan(Plan plan) {
    for (Site site : plan.sites().values()) {
      for (Target target : site.targets()) {
        orphaned.add(
            Switches.housing(target.device()),
            new Orphaned(plan.name(), new PlanDraft.Seat(site.name(), site.node()), target));
      }
    }
  }

  private void distinct(List<Device> devices) {
    DeviceIndex<Device> seen = new DeviceIndex<>();
    for (Device device : devices) {
      String identity = device.identity();
      if (identity != null && !problems.isFull()) {
        seen.holdersOf(identity)
            .filter(first -> first.deadman() == device.deadman())
            .findFirst()
            .ifPresent(
                first -> {
                  doubles.add(device.name());
                  problems.add(
                      device.at(),
                      "this is the same device as the Device %s (%s); keep one \"kind: Device\" for it, and name that in every plan"
                          .formatted(first.name(), first.at()));
                });
        seen.add(identity, device);
      }
    }
  }

  private void hold(Holder holder) {
    PlanDraft.Claim claim = holder.claim();
    if (claim.shared() != null && doubles.contains(claim.shared())) {
      return;
    }
    Holder first =
        holders.holdersOf(claim.device()).filter(holder::excludes).findFirst().orElse(null);
    if (first == null) {
      orphaned
          .holdersOf(claim.device())
          .flatMap(orphan -> orphan.clashWith(claim).stream())
          .findFirst()
          .ifPresent(clash -> report(holder, clash));
    } else if (claim.shared() == null) {
      copies.add(holder);
      report(holder, holder.clashWith(first));
    } else if (first.claim().shared() == null) {
      // The fault is the one copy's, however many plans use the Device.
      if (copies.add(first)) {
        report(first, first.clashWith(holder));
      }
    } else {
      doubles.add(claim.shared());
      report(holder, holder.clashWith(first));
    }
    holders.add(claim.device(), holder);
  }

  private void sharing(String device, List<Holder> users) {
    List<Holder> most =
        Collections.max(
            users.stream()
                .collect(
                    groupingBy(
                        user -> user.claim().seat(), LinkedHashMap::new, Collectors.toList()))
                .values(),
            Comparator.comparingInt(List::size));
    Holder usual = most.get(0);
    for (Holder user : users) {
      if (!user.claim().seat().equals(usual.claim().seat()) && !problems.isFull()) {
        report(
            user,
            "the Device %s is used here at %s, but in plan %s (%s) at %s; it stands in one place, so use it under one site name and one node"
                .formatted(
                    device,
                    user.claim().seat(),
                    usual.plan().name(),
                    usual.claim().at(),
                    usual.claim().seat()));
      }
    }
    long orphans =
        orphaned
            .holdersOf(usual.claim().device())
            .filter(orphan -> orphan.target().isDeadman() == usual.claim().deadman())
            .count();
    if (most.size() + orphans > Limits.PLANS_PER_DEVICE) {
      report(
          most.get((int) Math.max(0, Limits.PLANS_PER_DEVICE - orphans)),
          "%d plans use the Device %s%s; keep it to %d"
              .formatted(
                  most.size() + orphans,
                  device,
                  orphans == 0 ? "" : ", with " + orphans + " whose files are gone",
                  Limits.PLANS_PER_DEVICE));
    }
  }

  private void report(Holder holder, String message) {
    problems.add(holder.plan(), holder.claim().at(), message);
  }

  private record Orphaned(PlanName plan, PlanDraft.Seat seat, Target target) {
    Optional<String> clashWith(PlanDraft.Claim claim) {
      String gone = "plan %s, which is still enforced although its file is gone".formatted(plan);
      String retire = "restore that plan with \"retired: true\"";
      if (!target.isShared()) {
        return Optional.of("this device belongs to " + gone + "; " + retire);
      }
      boolean alike =
          claim.shared() != null
              && claim.seat().equals(seat)
              && (claim.deadman() != target.isDeadman()
                  || claim.device().equals(Switches.housing(target.device())));
      return alike
          ? Optional.empty()
          : Optional.of(
              "this device is shared, as the Device %s at %s, with %s; use it as that \"kind: Device\" in the same place, or %s"
                  .formatted(target.shared(), seat, gone, retire));
    }
  }

  private record Holder(PlanDraft plan, PlanDraft.Claim claim) {
    /** One site may use a device both as a fence and as its switch, as with a BMC's watchdog. */
    boolean excludes(Holder other) {
      boolean samePlan = plan.name().equals(other.plan.name());
      boolean sameSeat = claim.seat().equals(other.claim.seat());
      if (claim.shared() != null && claim.shared().equals(other.claim.shared())) {
        return samePlan && sameSeat;
      }
      boolean bothShared = claim.shared() != null && other.claim.shared() != null;
      return claim.deadman() == other.claim.deadman() || !sameSeat || !(samePlan || bothShared);
    }

    String clashWith(Holder first) {
      return "this is the same device as target %s of site %s in plan %s (%s), so %s; %s"
          .formatted(
              first.claim.target(),
              first.claim.seat().site(),
              first.plan.name(),
              first.claim.at(),
              claim.deadman() && first.claim.deadman()
                  ? "renewing one switch would keep the other from firing"
                  : "fencing one would fence the other",
              mend(first));
    }

    private String mend(Holder first) {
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
}
