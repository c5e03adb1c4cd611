package io.fenceline.core.failover;

import io.fenceline.driver.FenceState;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which site {@code fenceline recover} may name as the owner of a frozen plan, from fresh
 * readings of every site.
 */
final class RecoveryAssessment {
  private final PlanContext context;
  private final Command.Recover recover;
  private final Tick freshSince;

  /** Only readings that began at or after {@code freshSince} count. */
  RecoveryAssessment(PlanContext context, Command.Recover recover, Tick freshSince) {
    this.context = context;
    this.recover = recover;
    this.freshSince = freshSince;
  }

  /** The site that was named, or else the one that runs while every other is fenced. */
  Optional<SiteName> owner() {
    return Optional.ofNullable(recover.owner())
        .or(
            () ->
                whyOwnerIsUnclear().isPresent()
                    ? Optional.empty()
                    : Optional.of(runningSites().get(0)));
  }

  List<Finding> refusals() {
    Optional<Finding> superseded = deviceTakenByOtherPlan();
    if (superseded.isPresent()) {
      return List.of(superseded.get());
    }
    SiteName named = recover.owner();
    if (named == null) {
      return whyOwnerIsUnclear().stream()
          .map(why -> RecoveryFindings.ownerUnclear(context.name(), why))
          .toList();
    }
    return recover.acceptDataLoss() ? List.of() : otherRunningSites(named);
  }

  /** Risks that the admin is told about, but that do not prevent the recovery. */
  List<Finding> warnings(SiteName owner) {
    PlanName plan = context.name();
    List<Finding> warnings =
        new ArrayList<>(recover.acceptDataLoss() ? otherRunningSites(owner) : List.of());
    if (!runningSites().contains(owner)) {
      warnings.add(RecoveryFindings.ownerNotRunning(owner));
    }
    if (context.at(owner).owesFence()) {
      warnings.add(RecoveryFindings.ownerOwesFence(plan, owner));
    }
    for (SiteName site : unknownSites()) {
      if (!site.equals(owner)) {
        warnings.add(RecoveryFindings.siteUnknown(plan, site));
      }
    }
    Plan wanted = context.facts().desiredPlan();
    if (wanted != null && !wanted.sites().equals(context.plan().sites())) {
      warnings.add(RecoveryFindings.changeHeld(plan));
    }
    return warnings;
  }

  String dataAtRisk(SiteName owner) {
    List<SiteName> others =
        Stream.concat(runningSites().stream(), unknownSites().stream())
            .filter(site -> !site.equals(owner))
            .toList();
    if (others.isEmpty() && runningSites().contains(owner)) {
      return "none that can be seen: " + owner + " is running, and every other site is fenced";
    }
    return "whatever %s has accepted and %s lacks"
        .formatted(others.isEmpty() ? "another site" : names(others, " or "), owner);
  }

  /** A line for each site, saying what it reads. */
  List<DryRun.Step> readings() {
    return context.allSites().stream()
        .map(
            site ->
                new DryRun.Step(
                    DryRun.Kind.CHECK,
                    site.name(),
                    null,
                    "%s %s (%s)"
                        .formatted(
                            site.name(),
                            isRunning(site)
                                ? "is RUNNING"
                                : isFenced(site) ? "is fenced" : "is UNKNOWN",
                            String.join("; ", site.describe(site.site().requiredFences())))))
        .toList();
  }

  /** Two plans on one device would each fence the other's owner. */
  private Optional<Finding> deviceTakenByOtherPlan() {
    Plan wanted = context.facts().desiredPlan();
    return context.facts().takenDevices().entrySet().stream()
        .filter(taken -> wanted == null || wanted.retired())
        .findFirst()
        .map(
            taken ->
                RecoveryFindings.deviceTaken(context.name(), taken.getKey(), taken.getValue()));
  }

  private List<Finding> otherRunningSites(SiteName owner) {

    return runningSites().stream()
        .filter(site -> !site.equals(owner))
        .map(site -> RecoveryFindings.otherSiteRunning(context.name(), site, owner))
        .toList();
  }

  private Optional<String> whyOwnerIsUnclear() {
    List<SiteName> running = runningSites();
    if (running.size() != 1) {
      return Optional.of(
          running.isEmpty()
              ? "no site appears to be running"
              : names(running, " and ") + " are running at once");
    }
    SiteName only = running.get(0);
    if (!unknownSites().isEmpty()) {
      return Optional.of(
          "%s is running, but %s cannot be read, and may be running too"
              .formatted(only, names(unknownSites(), " and ")));
    }
    return context.at(only).owesFence()
        ? Optional.of(only + " is running, but it owes a fence, so it may be an old owner")
        : Optional.empty();
  }

  private List<SiteName> runningSites() {
    return context.allSites().stream().filter(this::isRunning).map(SiteEvidence::name).toList();
  }

  private List<SiteName> unknownSites() {
    return context.allSites().stream()
        .filter(site -> !isRunning(site) && !isFenced(site))
        .map(SiteEvidence::name)
        .toList();
  }

  /** With no workload to ask, a site that nothing fences has to be taken as running. */
  private boolean isRunning(SiteEvidence site) {
    return site.site().workloads().isEmpty()
        ? site.site().requiredFences().stream()
            .allMatch(target -> site.readsSince(target, FenceState.NOT_FENCED, freshSince))
        : site.workloadSeenActiveSince(freshSince);
  }

  private boolean isFenced(SiteEvidence site) {
    return site.site().levels().stream()
        .anyMatch(
            level ->
                level.targets().stream()
                    .allMatch(
                        target -> site.proves(target) && site.of(target).readSince(freshSince)));
  }

  private static String names(List<SiteName> sites, String between) {
    return sites.stream().map(SiteName::value).collect(Collectors.joining(between));
  }
}
