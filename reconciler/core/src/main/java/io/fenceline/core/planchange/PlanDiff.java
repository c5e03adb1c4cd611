package io.fenceline.core.planchange;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Perimeter.Allowance;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.Endpoint;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import java.time.Duration;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What differs between two versions of a plan. The reconciler asks it what to hold and which
 * readings still count, and the pull-request review asks it what to warn of, so the two cannot
 * disagree about what a commit changes. It knows nothing of the plan's state, and words no message.
 *
 * <p>Sites and targets are paired by name. Each answer is computed when it is asked for.
 */
public record PlanDiff(Plan before, Plan after) {
  /** Empty unless both versions have the site. */
  public Optional<SiteDiff> site(SiteName name) {
    return before.sites().containsKey(name) && after.sites().containsKey(name)
        ? Optional.of(new SiteDiff(before.site(name), after.site(name)))
        : Optional.empty();
  }

  /** Empty unless both versions have the target at that site. */
  public Optional<TargetDiff> target(SiteName site, TargetName name) {
    return site(site).flatMap(diff -> diff.target(name));
  }

  /** Whether a condition is false of the old version and true of the new one. */
  public boolean turnsOn(Predicate<Plan> condition) {
    return !condition.test(before) && condition.test(after);
  }

  public boolean turnsOff(Predicate<Plan> condition) {
    return turnsOn(condition.negate());
  }

  /** Whether a condition is true of both versions. */
  public boolean keeps(Predicate<Plan> condition) {
    return condition.test(before) && condition.test(after);
  }

  public <T extends Comparable<T>> boolean raises(Function<Plan, T> value) {
    return value.apply(after).compareTo(value.apply(before)) > 0;
  }

  public <T extends Comparable<T>> boolean lowers(Function<Plan, T> value) {
    return value.apply(after).compareTo(value.apply(before)) < 0;
  }

  /**
   * Whether no reading of the old version shows that a target of the new version works: the target
   * is new, or its device, role, place or any setting has changed, credentials included.
   */
  public boolean isUntested(SiteName site, TargetName name) {
    return target(site, name)
        .map(diff -> !diff.keepsEvidence() || diff.settingsChanged())
        .orElse(true);
  }

  /**
   * A target of the new version that would send a secret somewhere new.
   *
   * @param site null for a route
   */
  public record NewSecretUse(@Nullable SiteName site, TargetName target, String secret) {
    public String label() {
      return site == null ? "the route " + target : site + "/" + target;
    }
  }

  /** The new version's uses of secrets that are not among those already {@code known}. */
  public Set<NewSecretUse> secretUsesBeyond(Set<SecretUse> known) {
    Set<NewSecretUse> found = new LinkedHashSet<>();
    for (Site site : after.sites().values()) {
      for (Target target : site.targetsAndProbe()) {
        for (SecretUse use : SecretUse.by(after, site, target)) {
          if (!known.contains(use)) {
            found.add(new NewSecretUse(site.name(), target.name(), use.secret()));
          }
        }
      }
    }
    for (RouteInstance instance : RouteInstance.of(after)) {
      SecretUse.by(instance).stream()
          .filter(use -> !known.contains(use))
          .forEach(use -> found.add(new NewSecretUse(null, instance.route().name(), use.secret())));
    }
    return found;
  }

  /** Whether routes would send the clients of a site that both versions have somewhere else. */
  public boolean redirectsClients(SiteDiff site) {
    Endpoint was = site.before().endpoint();
    Endpoint is = site.after().endpoint();
    return is != null && !is.equals(was) && (was != null || !before.routes().isEmpty());
  }

  /**
   * Whether a shield that both versions have would pass traffic that it blocks now, because of its
   * own ports and allowances or because of the other sites' networks, replicas and zones.
   *
   * <p>Addresses are compared as ranges, so widening a network, splitting it in two or moving it to
   * a third site lets nothing more through. A dropped site's addresses do not count: dropping a
   * site is held and reported as a change of its own.
   */
  public boolean letsMoreThrough(SiteName site, TargetDiff shield) {
    return shield.opensPorts()
        || debtorsToCompare().anyMatch(debtors -> unblocksOtherSite(site, shield, debtors));
  }

  /** What a shield blocks in its own zone depends on who owes a fence, so both extremes count. */
  private Stream<Set<SiteName>> debtorsToCompare() {
    return Stream.of(Set.of(), before.sites().keySet());
  }

  private boolean unblocksOtherSite(SiteName site, TargetDiff shield, Set<SiteName> debtors) {
    return !Cidrs.cover(
        blocked(after, site, shield.after(), debtors),
        blocked(before, site, shield.before(), debtors));
  }

  /** Only the sites of the new version count, each with all the addresses that it lists. */
  private List<String> blocked(Plan version, SiteName site, Target shield, Set<SiteName> debtors) {
    Map<SiteName, Site> sites = new TreeMap<>(version.sites());
    sites.keySet().retainAll(after.sites().keySet());
    sites.replaceAll((name, each) -> each.withKept(false));
    Perimeter perimeter = requireNonNull(version.withSites(sites).perimeter(site, shield, debtors));
    return Cidrs.subtract(perimeter.reject(), perimeter.replicas());
  }

  /**
   * Whether a shield's driver is given other arguments. Even if they block the same traffic, the
   * rules on the device may be written differently, so the shield has to be checked again.
   */
  boolean perimeterChanged(SiteName site, TargetDiff target) {
    return debtorsToCompare()
        .anyMatch(
            debtors ->
                !Objects.equals(
                    before.perimeter(site, target.before(), debtors),
                    after.perimeter(site, target.after(), debtors)));
  }

  /** A change to a target that could make a site count as fenced, or shielded, while it is not. */
  public enum Weakening {
    DROPPED,
    MADE_OPTIONAL,
    OTHER_DEVICE,
    OTHER_LEVEL_OR_LAYER,
    /** It is called from the leader instead of the site's node, or the other way round. */
    OTHER_PLACE,
    /** The settings that decide what it stops, or what it takes as proof. */
    OTHER_PROOF_SETTINGS
  }

  /** Two versions of one site. */
  public record SiteDiff(Site before, Site after) {
    public SiteName name() {
      return before.name();
    }

    /** Empty unless both versions have a target, probe or trial of this name. */
    public Optional<TargetDiff> target(TargetName name) {
      return before
          .target(name)
          .flatMap(was -> after.target(name).map(is -> new TargetDiff(was, is)));
    }

    /**
     * What a target of the old version has become: the target of the same name and role or, for a
     * fence that was renamed, the fence on the same device. Empty if it was dropped.
     */
    public Optional<TargetDiff> successorOf(Target target) {
      return after
          .target(target.name())
          .filter(is -> is.role() == target.role())
          .or(
              () ->
                  after.fences().stream()
                      .filter(is -> target.isFence() && is.device().equals(target.device()))
                      .findFirst())
          .map(is -> new TargetDiff(target, is));
    }

    /** How a target of the old version is weakened, in the order of {@link Weakening}. */
    public Set<Weakening> weakeningsOf(Target target) {
      return successorOf(target).map(TargetDiff::weakenings).orElse(Set.of(Weakening.DROPPED));
    }

    /** Any one level proves a site fenced, so a new level is a way around all the others. */
    public List<Integer> addedLevels() {
      return after.levels().stream()
          .map(Level::number)
          .filter(number -> before.levels(number).isEmpty())
          .toList();
    }

    public boolean nodeChanged() {
      return !after.node().equals(before.node());
    }

    public boolean zoneChanged() {
      return !after.zone().equals(before.zone());
    }

    /** With {@code lease_gated}, a reboot counts as a fence although nothing can verify that. */
    public boolean becomesLeaseGated() {
      return after.leaseGated() && !before.leaseGated();
    }

    /** Whether the site could be taken as fenced on less evidence than before. */
    boolean weakensFencing() {
      return before.requiredFences().stream().anyMatch(fence -> !weakeningsOf(fence).isEmpty())
          || !addedLevels().isEmpty()
          || nodeChanged()
          || becomesLeaseGated();
    }

    /** Whether some level has a required fence, by name and device, that it did not have before. */
    public boolean addsToALevel() {
      return after.requiredFences().stream()
          .anyMatch(
              fence ->
                  target(fence.name())
                      .filter(
                          diff ->
                              diff.before().isRequiredFence()
                                  && diff.before().level() == fence.level()
                                  && !diff.deviceChanged())
                      .isEmpty());
    }

    /** Whether some required fence is on a device that no required fence was on before. */
    public boolean addsFenceDevice() {
      return !fenceDevices(before).containsAll(fenceDevices(after));
    }

    /** Whether the required fences both gain and lose a device, as when the site changes hosts. */
    boolean replacesFenceDevice() {
      return addsFenceDevice() && !fenceDevices(after).containsAll(fenceDevices(before));
    }

    private static Set<String> fenceDevices(Site site) {
      return site.requiredFences().stream().map(Target::device).collect(Collectors.toSet());
    }
  }

  /** Two versions of one target. */
  public record TargetDiff(Target before, Target after) {
    private static final Duration MIN_RENEWAL_TIMEOUT = Duration.ofSeconds(1);

    boolean changed() {
      return !after.equals(before);
    }

    public boolean deviceChanged() {
      return !after.device().equals(before.device()) || !after.driver().equals(before.driver());
    }

    public boolean levelOrLayerChanged() {
      return after.level() != before.level() || after.layer() != before.layer();
    }

    /** Any of the driver's settings, credentials included. */
    public boolean settingsChanged() {
      return !after.settings().equals(before.settings());
    }

    boolean timeoutShortened() {
      return after.timeout().compareTo(before.timeout()) < 0;
    }

    /** Whether anything has changed apart from the credentials and the time-out. */
    boolean changedBeyondCredentialsAndTimeout() {
      return !before.withCredentialsAndTimeoutOf(after).equals(after);
    }

    /** Whether readings taken with the old version still describe what the new version acts on. */
    boolean keepsEvidence() {
      return !deviceChanged()
          && after.role() == before.role()
          && after.runOn() == before.runOn()
          && before.withCredentialsAndTimeoutOf(after).settings().equals(after.settings());
    }

    /** Whether a check could fail with the new version while it succeeds with the old one. */
    boolean mayBreakChecks() {
      return !after.driver().equals(before.driver())
          || settingsChanged()
          || after.runOn() != before.runOn()
          || timeoutShortened();
    }

    /**
     * Whether the new credentials or time-out of a dead-man switch could make its renewals fail. A
     * running switch would then reset its host.
     */
    boolean mayBreakRenewals() {
      return !before.withCredentialsAndTimeoutOf(after).settings().equals(before.settings())
          || (timeoutShortened() && after.timeout().compareTo(MIN_RENEWAL_TIMEOUT) < 0);
    }

    private Set<Weakening> weakenings() {
      Set<Weakening> found = EnumSet.noneOf(Weakening.class);
      if (before.required() && !after.required()) {
        found.add(Weakening.MADE_OPTIONAL);
      }
      if (after.isRequiredFence() && levelOrLayerChanged()) {
        found.add(Weakening.OTHER_LEVEL_OR_LAYER);
      }
      if (deviceChanged()) {
        found.add(Weakening.OTHER_DEVICE);
      } else if (before.isRequiredFence() && after.runOn() != before.runOn()) {
        found.add(Weakening.OTHER_PLACE);
      } else if (before.isRequiredFence()
          && !before.settingsDecidingProof().equals(after.settingsDecidingProof())) {
        found.add(Weakening.OTHER_PROOF_SETTINGS);
      }
      return found;
    }

    /** Whether a shield guards fewer ports, or allows more. An empty list of ports means all. */
    private boolean opensPorts() {
      Shield was = requireNonNull(before.shield());
      Shield is = requireNonNull(after.shield());
      return !includesPorts(is.ports(), was.ports())
          || !is.allow().stream().allMatch(allowance -> isAllowedBy(was.allow(), allowance));
    }

    private static boolean includesPorts(List<Integer> outer, List<Integer> inner) {
      return outer.isEmpty() || (!inner.isEmpty() && outer.containsAll(inner));
    }

    /** Each port is looked at alone, because two old allowances may have been joined into one. */
    private static boolean isAllowedBy(List<Allowance> old, Allowance allowance) {
      return allowance.ports().isEmpty()
          ? isAllowedBy(old, allowance.from(), List.of())
          : allowance.ports().stream()
              .allMatch(port -> isAllowedBy(old, allowance.from(), List.of(port)));
    }

    private static boolean isAllowedBy(
        List<Allowance> old, List<String> from, List<Integer> ports) {
      List<String> allowed =
          old.stream()
              .filter(each -> includesPorts(each.ports(), ports))
              .flatMap(each -> orEveryAddress(each.from()).stream())
              .toList();
      return Cidrs.cover(allowed, orEveryAddress(from));
    }

    private static List<String> orEveryAddress(List<String> from) {
      return from.isEmpty() ? List.of("0.0.0.0/0", "::/0") : from;
    }
  }
}
