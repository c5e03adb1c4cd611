package io.fenceline.core.judge;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges who may be named the owner of a frozen plan, by what its sites have just read. */
public final class Recovery {
  private final Situation situation;
  private final Command.Recover recover;
  private final Tick fresh;

  /** Only readings that began at {@code fresh} or later count. */
  public Recovery(Situation situation, Command.Recover recover, Tick fresh) {
    this.situation = situation;
    this.recover = recover;
    this.fresh = fresh;
  }

  /** The site that was named, or else the one that runs while every other is fenced. */
  public Optional<SiteName> owner() {
    return Optional.ofNullable(recover.owner())
        .or(() -> ambiguity().isPresent() ? Optional.empty() : Optional.of(running().get(0)));
  }

  public List<Finding> refusals() {
    Optional<Finding> superseded = superseded();
    if (superseded.isPresent()) {
      return List.of(superseded.get());
    }
    SiteName named = recover.owner();
    if (named == null) {
      return ambiguity().stream()
          .map(
              why ->
                  new Finding(
                      Code.FROZEN,
                      null,
                      "the owner is not evident: " + why,
                      "find the site with the newest data, then: "
                          + Next.recover(situation.name())
                          + " --dry-run"))
          .toList();
    }
    return recover.acceptDataLoss() ? List.of() : rivals(named);
  }

  /** What an admin should know, though it refuses nothing. */
  public List<Finding> warnings(SiteName owner) {
    PlanName plan = situation.name();
    List<Finding> warnings = new ArrayList<>(recover.acceptDataLoss() ? rivals(owner) : List.of());
    if (!running().contains(owner)) {
      warnings.add(
          new Finding(
              Code.NOT_READY,
              owner,
              owner + " does not read as running, and would be started with whatever data it has",
              "make sure that no other site has newer data"));
    }
    if (situation.at(owner).owesFence()) {
      warnings.add(
          new Finding(
              Code.OWES_FENCE,
              owner,
              owner + " owes a fence: when that was recorded, another site had taken over from it",
              "fenceline history " + plan));
    }
    for (SiteName site : unread()) {
      if (!site.equals(owner)) {
        warnings.add(
            new Finding(
                Code.UNPROVEN,
                site,
                site + " reads neither as running nor as fenced, and may be the true owner",
                Next.check(plan, site)));
      }
    }
    Plan wanted = situation.facts().wanted();
    if (wanted != null && !wanted.sites().equals(situation.plan().sites())) {
      warnings.add(
          new Finding(
              Code.HELD,
              null,
              "a change of sites or devices is held, so the recovery would use the older ones",
              "if Git's are the right ones, first: " + Next.approve(plan)));
    }
    return warnings;
  }

  public String dataAtRisk(SiteName owner) {
    List<SiteName> others =
        Stream.concat(running().stream(), unread().stream())
            .filter(site -> !site.equals(owner))
            .toList();
    if (others.isEmpty() && running().contains(owner)) {
      return "none that can be seen: " + owner + " is running, and every other site is fenced";
    }
    return "whatever %s has accepted and %s lacks"
        .formatted(others.isEmpty() ? "another site" : names(others, " or "), owner);
  }

  /** A line for each site, saying what it reads. */
  public List<DryRun.Step> readings() {
    return situation.allSites().stream()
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
                            String.join("; ", site.describe(site.site().provers())))))
        .toList();
  }

  /** Two plans on one device would each fence the other's owner. */
  private Optional<Finding> superseded() {
    Plan wanted = situation.facts().wanted();
    return situation.facts().takenDevices().entrySet().stream()
        .filter(taken -> wanted == null || wanted.retired())
        .findFirst()
        .map(
            taken ->
                new Finding(
                    Code.ORPHANED,
                    null,
                    "Git has ended %s, and plan %s has its device %s now"
                        .formatted(situation.name(), taken.getValue(), taken.getKey()),
                    "commit it with retired: true, then: " + Next.approve(situation.name())));
  }

  private List<Finding> rivals(SiteName owner) {
    String naming = "fenceline recover " + situation.name() + " --owner ";
    return running().stream()
        .filter(site -> !site.equals(owner))
        .map(
            site ->
                new Finding(
                    Code.SEEN_ACTIVE,
                    site,
                    "%s is running: naming %s fences it, and discards whatever %s lacks"
                        .formatted(site, owner, owner),
                    "%s%s; or, to lose that data: %s%s --accept-data-loss"
                        .formatted(naming, site, naming, owner)))
        .toList();
  }

  private Optional<String> ambiguity() {
    List<SiteName> running = running();
    if (running.size() != 1) {
      return Optional.of(
          running.isEmpty()
              ? "no site reads as running"
              : names(running, " and ") + " are running at once");
    }
    SiteName only = running.get(0);
    if (!unread().isEmpty()) {
      return Optional.of(
          "%s is running, but %s cannot be read, and may be too"
              .formatted(only, names(unread(), " and ")));
    }
    return situation.at(only).owesFence()
        ? Optional.of(only + " is running, but it owes a fence, so it may be an old owner")
        : Optional.empty();
  }

  private List<SiteName> running() {
    return situation.allSites().stream().filter(this::isRunning).map(SiteEvidence::name).toList();
  }

  private List<SiteName> unread() {
    return situation.allSites().stream()
        .filter(site -> !isRunning(site) && !isFenced(site))
        .map(SiteEvidence::name)
        .toList();
  }

  /** With no workload to ask, a site that nothing fences has to be taken as running. */
  private boolean isRunning(SiteEvidence site) {
    return site.site().workloads().isEmpty()
        ? site.site().provers().stream()
            .allMatch(target -> site.readsSince(target, FenceState.NOT_FENCED, fresh))
        : site.workloadSeenActiveSince(fresh);
  }

  private boolean isFenced(SiteEvidence site) {
    return site.site().levels().stream()
        .anyMatch(
            level ->
                level.targets().stream()
                    .allMatch(target -> site.proves(target) && site.of(target).readSince(fresh)));
  }

  private static String names(List<SiteName> sites, String between) {
    return sites.stream().map(SiteName::value).collect(Collectors.joining(between));
  }
}
