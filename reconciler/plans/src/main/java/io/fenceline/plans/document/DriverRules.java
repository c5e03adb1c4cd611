package io.fenceline.plans.document;

import io.fenceline.driver.Description;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Refuses a target in a role, or on a node, that its driver's {@link Description} does not allow.
 * There it would act on the wrong thing: a power fence used as a shield, for example, would switch
 * off the owner. Built-in drivers and plugins are checked alike.
 */
final class DriverRules {
  private DriverRules() {}

  static void check(List<ParsedSite> sites) {
    Set<String> driversRunAtSites =
        sites.stream()
            .flatMap(site -> site.site().targets().stream())
            .filter(target -> target.runOn() == Place.SITE || target.unfenceOn() == Place.SITE)
            .map(Target::driver)
            .collect(Collectors.toSet());
    for (ParsedSite site : sites) {
      List<SiteName> withoutNetworks =
          sites.stream()
              .filter(other -> !other.name().equals(site.name()))
              .filter(other -> other.hasAllNetworks() && other.networks().isEmpty())
              .map(ParsedSite::name)
              .toList();
      for (Target target : site.site().targets()) {
        problem(target, site.descriptionOf(target), withoutNetworks, driversRunAtSites)
            .ifPresent(site.fieldOf(target)::report);
      }
    }
  }

  /** The checks that need no plan, for a Device document. */
  static void checkAlone(Target target, Description description, YamlField field) {
    problem(target, description, List.of(), Set.of()).ifPresent(field::report);
  }

  /** Only the first problem is reported, since the later ones tend to follow from it. */
  private static Optional<String> problem(
      Target target,
      Description description,
      List<SiteName> withoutNetworks,
      Set<String> driversRunAtSites) {
    Description.Role role = target.isShield() ? Description.Role.SHIELD : Description.Role.FENCE;
    if (!target.isDeadman() && !description.roles().contains(role)) {
      return Optional.of(wrongRole(target));
    }
    boolean siteOnly =
        switch (description.runsOn()) {
          case ANY_NODE -> false;
          case SITE_ONLY -> true;
          case SITE_ONLY_OR_ALL_ON_LEADER -> driversRunAtSites.contains(target.driver());
        };
    if (siteOnly && (target.runOn() != Place.SITE || target.unfenceOn() != Place.SITE)) {
      return Optional.of(
          "the %s driver would act on the leader's host, not at this site; remove run_on and unfence_on"
              .formatted(target.driver()));
    }
    if (target.isShield() && description.needsNetworks() && !withoutNetworks.isEmpty()) {
      return Optional.of(
          "this shield would block nothing from %s; give each other site its \"networks\""
              .formatted(withoutNetworks));
    }
    if (target.required() && description.whyUnprovable() != null) {
      return Optional.of("%.1000s".formatted(description.whyUnprovable()));
    }
    Description.FixedWait wait = description.fixedWait();
    if (wait != null && wait.length().compareTo(target.timeout()) >= 0) {
      return Optional.of(
          "a fence would wait %s for %.200s, and the call is stopped after %s; shorten the wait, or raise timeout_seconds"
              .formatted(
                  SecondsText.format(wait.length()),
                  wait.cause(),
                  SecondsText.format(target.timeout())));
    }
    if (target.hasStartGate() && target.layer() == Layer.WORKLOAD) {
      return Optional.empty();
    }
    return target.settingsOfKind(SettingKind.ENABLES_START_GATE).stream()
        .filter(key -> Boolean.TRUE.equals(target.settings().values().get(key)))
        .findFirst()
        .map(
            key ->
                "only a fence of the workload layer that runs at its site can have a start gate; remove with."
                    + key);
  }

  private static String wrongRole(Target target) {
    Set<String> shieldKeys = target.settingsOfKind(SettingKind.SELECTS_SHIELD);
    if (!shieldKeys.isEmpty()) {
      return "the %s driver takes \"%s\" exactly when the target has \"role: shield\"; change one of them"
          .formatted(target.driver(), String.join("\" or \"", shieldKeys));
    }
    if (target.isShield()) {
      return "the %s driver cannot be a shield, and raising it would fence the owner itself; make it a fence, or choose a driver that makes shields from fenceline drivers"
          .formatted(target.driver());
    }
    return "the %s driver makes shields, which do not count as fences; add \"role: shield\""
        .formatted(target.driver());
  }
}
