package io.fenceline.review;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.planchange.PlanDiff;
import io.fenceline.core.planchange.PlanDiff.NewSecretUse;
import io.fenceline.core.planchange.PlanDiff.SiteDiff;
import io.fenceline.core.planchange.PlanDiff.TargetDiff;
import io.fenceline.core.planchange.PlanDiff.Weakening;
import io.fenceline.driver.Place;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.review.Danger.Code;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Turns the {@link PlanDiff} of two versions of a plan into warnings for a reviewer. It needs no
 * live state, so {@link Reviewer} reports these even when it is offline. Each message follows the
 * plan's name, as in "erp drops the site dc3".
 */
final class PlanDangers {
  private static final String NO_SPARE_STANDBY =
      "is strict with no standby to spare: commits wait whenever a site is down, and after a failover until the old primary has rejoined or an admin runs fenceline relax";

  private final PlanDiff diff;
  private final Plan before;
  private final Plan after;
  private final List<Danger> dangers = new ArrayList<>();

  private PlanDangers(Plan before, Plan after) {
    this.diff = new PlanDiff(before, after);
    this.before = before;
    this.after = after;
  }

  /** A null version means that the plan is added or removed. */
  static List<Danger> between(@Nullable Plan before, @Nullable Plan after) {
    if (before == null || after == null) {
      return before == null ? ofNew(after) : ofRemoved(before);
    }
    PlanDangers found = new PlanDangers(before, after);
    if (after.retired()) {
      found.addIf(
          !before.retired(),
          Code.ENDS_ENFORCEMENT,
          "is retired: Fenceline stops fencing it and failing it over, and no site gets its lease");
    } else {
      found.checkEnforcement();
      found.checkMove();
      found.checkSecrets();
      found.checkFailoverPolicy();
      found.checkReplication();
      found.checkRoutes();
      found.checkOnDrift();
      found.checkSelfFencing();
      before.sites().values().forEach(found::checkOldSite);
      after.sites().values().forEach(found::checkNewFences);
    }
    return found.dangers;
  }

  static Danger revival(PlanName plan) {
    return new Danger(
        plan,
        Code.ARMS,
        "comes back from retirement, and stays frozen until an admin names its primary");
  }

  private static List<Danger> ofNew(@Nullable Plan plan) {
    if (plan == null || plan.retired() || plan.observesOnly()) {
      return List.of();
    }
    PlanDangers found = new PlanDangers(plan, plan);
    found.add(
        Code.ARMS,
        "is enforced: if it is new to the cluster, %s is promoted as soon as every other site is found fenced"
            .formatted(plan.initialOwner()));
    found.addIf(hasNoSpareStandby(plan), Code.BLOCKS_WRITES, NO_SPARE_STANDBY);
    return found.dangers;
  }

  private static List<Danger> ofRemoved(Plan plan) {
    return plan.retired()
        ? List.of()
        : List.of(
            new Danger(
                plan.name(),
                Code.ORPHANS,
                "is removed from Git, but Fenceline keeps enforcing it, as an orphan. To end it, keep"
                    + " it with retired: true"));
  }

  private void checkEnforcement() {
    if (diff.turnsOff(Plan::retired)) {
      dangers.add(revival(after.name()));
    }
    addIf(
        diff.turnsOn(Plan::observesOnly),
        Code.ENDS_ENFORCEMENT,
        "is only observed: Fenceline stops fencing it and failing it over");
    addIf(
        diff.turnsOff(Plan::observesOnly),
        Code.ARMS,
        "starts being enforced: its devices may now be changed");
    addIf(
        diff.turnsOff(Plan::sharedStorage),
        Code.WEAKENS_FENCING,
        "no longer declares shared storage, so a network fence alone counts as proof");
  }

  private void checkMove() {
    Move move = after.move();
    if (move != null && !move.equals(before.move())) {
      add(
          Code.MOVES,
          "moves to %s, if it is still at generation %s with no operation in progress; writes stop during the switchover"
              .formatted(move.to(), move.fromGeneration()));
    }
  }

  private void checkSecrets() {
    for (NewSecretUse use : diff.secretUsesBeyond(SecretUse.in(before))) {
      add(
          Code.SENDS_SECRET,
          "has %s send the secret %s to a new destination or program; this needs an admin's approval, unless it is already bound there"
              .formatted(use.label(), use.secret()));
    }
  }

  private void checkFailoverPolicy() {
    Predicate<Plan> automatic = plan -> plan.failover().automatic();
    addIf(diff.turnsOn(automatic), Code.ARMS, "starts failing over automatically");
    addIf(diff.turnsOff(automatic), Code.DISARMS, "no longer fails over automatically");
    addIf(
        diff.keeps(automatic) && diff.lowers(plan -> plan.failover().detect()),
        Code.ARMS,
        "treats its primary as failed after a shorter time");
    addIf(
        diff.raises(plan -> plan.failover().maxLagBytes()),
        Code.RISKS_DATA,
        "may lose more data in a failover: the lag allowed rises from %d to %d bytes"
            .formatted(before.failover().maxLagBytes(), after.failover().maxLagBytes()));
    addIf(
        diff.raises(plan -> plan.failover().maxLoss()),
        Code.RISKS_DATA,
        "may lose more data in a failover: max_loss_seconds rises from %s to %s"
            .formatted(
                SecondsText.format(before.failover().maxLoss()),
                SecondsText.format(after.failover().maxLoss())));
    addIf(
        diff.keeps(automatic) && diff.lowers(plan -> plan.failover().cooldown()),
        Code.ARMS,
        "may fail over again sooner");
  }

  private void checkReplication() {
    Predicate<Plan> managed = plan -> plan.replication().isManaged();
    Predicate<Plan> strict = plan -> plan.replication().mode() == ReplicationPolicy.Mode.STRICT;
    addIf(
        diff.turnsOff(managed),
        Code.RISKS_DATA,
        "may lose acknowledged writes in a failover: Fenceline stops managing synchronous replication");
    addIf(
        diff.keeps(managed) && diff.turnsOff(strict),
        Code.RISKS_DATA,
        "is no longer strict: when its standbys are lost, it acknowledges writes that only the primary holds");
    addIf(
        diff.keeps(managed) && diff.lowers(plan -> plan.replication().standbys()),
        Code.RISKS_DATA,
        "keeps fewer copies of each acknowledged write: standbys falls from %d to %d"
            .formatted(before.replication().standbys(), after.replication().standbys()));
    addIf(
        diff.turnsOn(managed),
        Code.BLOCKS_WRITES,
        "starts synchronous replication: each commit waits for a standby, and Fenceline replaces the database's own setting");
    addIf(
        diff.keeps(managed.and(strict.negate()))
            && diff.raises(plan -> plan.replication().degradeAfter()),
        Code.BLOCKS_WRITES,
        "lets commits wait longer for a lost standby: degrade_after_seconds rises from %s to %s"
            .formatted(
                SecondsText.format(before.replication().degradeAfter()),
                SecondsText.format(after.replication().degradeAfter())));
    if (diff.turnsOn(PlanDangers::hasNoSpareStandby)) {
      add(Code.BLOCKS_WRITES, NO_SPARE_STANDBY);
    } else if (diff.turnsOn(strict)) {
      add(
          Code.BLOCKS_WRITES,
          "becomes strict: commits wait for as long as too few standbys are up");
    }
  }

  private static boolean hasNoSpareStandby(Plan plan) {
    return plan.replication().mode() == ReplicationPolicy.Mode.STRICT
        && plan.sites().size() - 1 <= plan.replication().standbys();
  }

  private void checkRoutes() {
    Map<TargetName, ClientRoute> dropped = new LinkedHashMap<>();
    before.routes().forEach(route -> dropped.put(route.name(), route));
    for (ClientRoute route : after.routes()) {
      ClientRoute old = dropped.remove(route.name());
      addIf(
          old == null
              || !Objects.equals(old.node(), route.node())
              || !old.driver().equals(route.driver())
              || !old.target()
                  .settingsDecidingProof()
                  .equals(route.target().settingsDecidingProof()),
          Code.REROUTES,
          "%s the route %s (%s), which is pointed at the primary as soon as this applies"
              .formatted(old == null ? "adds" : "changes", route.name(), route.driver()));
    }
    for (ClientRoute route : dropped.values()) {
      add(
          Code.REROUTES,
          "drops the route %s: %s"
              .formatted(
                  route.name(),
                  route.runsAtEverySite()
                      ? "it is taken off the primary's host, which cuts off its clients"
                      : "its clients no longer follow a failover"));
    }
  }

  private void checkZoneAndPriority(SiteDiff site) {
    addIf(
        site.zoneChanged(),
        Code.CHANGES_DEVICE,
        "moves the site %s from zone %s to zone %s, which changes where a failover goes and what shields block"
            .formatted(site.name(), site.before().zone(), site.after().zone()));
    Predicate<Plan> candidate = plan -> plan.site(site.name()).isAutomaticCandidate();
    if (diff.keeps(plan -> plan.failover().automatic())) {
      addIf(
          diff.turnsOff(candidate),
          Code.DISARMS,
          "no longer fails over automatically to " + site.name() + ", whose priority is now 0");
      addIf(
          diff.turnsOn(candidate), Code.ARMS, "may now fail over automatically to " + site.name());
    }
  }

  private void checkOnDrift() {
    boolean stronger = diff.raises(plan -> plan.fencing().onDrift());
    addIf(
        stronger || diff.lowers(plan -> plan.fencing().onDrift()),
        stronger ? Code.ARMS : Code.DISARMS,
        switch (after.fencing().onDrift()) {
          case ALERT -> "no longer fences another site that is found running";
          case DEMOTE ->
              stronger
                  ? "starts fencing the workload of a second primary, but never powers it off"
                  : "fences only the workload of a second primary, and no longer powers it off";
          case FENCE ->
              "starts fencing any other site that is found running, and powers it off if necessary";
        });
  }

  private void checkSelfFencing() {
    Predicate<Plan> enabled = plan -> plan.fencing().selfFence().enabled();
    Predicate<Plan> backsFailover = plan -> plan.fencing().selfFence().backsFailover();
    addIf(
        diff.turnsOn(enabled),
        Code.ARMS,
        "starts self-fencing: a healthy primary stops if it cannot reach etcd");
    addIf(diff.turnsOff(enabled), Code.DISARMS, "stops self-fencing");
    addIf(
        diff.keeps(enabled) && diff.lowers(plan -> plan.fencing().selfFence().after()),
        Code.ARMS,
        "stops its primary sooner when etcd cannot be reached");
    addIf(
        diff.turnsOn(backsFailover),
        Code.ARMS,
        "lets a failover continue without proof of fencing, once the old primary's self-fence timer has expired");
    addIf(
        enabled.test(after) && diff.turnsOff(backsFailover),
        Code.DISARMS,
        "needs an attestation to fail over from a site that cannot be reached");
  }

  private void checkOldSite(Site old) {
    SiteName name = old.name();
    SiteDiff site = diff.site(name).orElse(null);
    if (site == null) {
      add(Code.WEAKENS_FENCING, "drops the site " + name + ": nothing will check or fence it");
      return;
    }
    addIf(
        diff.turnsOff(plan -> canBeFencedWithoutItsNode(plan.site(name))),
        Code.CANNOT_FAIL_OVER,
        "leaves " + name + " with no fence that works while its host is down");
    addIf(
        site.nodeChanged(),
        Code.CHANGES_DEVICE,
        "moves the site %s from node %s to node %s"
            .formatted(name, old.node(), site.after().node()));
    addIf(
        site.becomesLeaseGated(),
        Code.WEAKENS_FENCING,
        "assumes, without checking, that a reboot leaves " + name + " stopped");
    addIf(
        diff.redirectsClients(site),
        Code.REROUTES,
        "sends the clients of %s to %s; if that site is the primary, this needs an admin's approval"
            .formatted(name, site.after().endpoint()));
    checkZoneAndPriority(site);
    old.targets().forEach(target -> checkOldTarget(site, target));
  }

  private static boolean canBeFencedWithoutItsNode(Site site) {
    return site.levels().stream()
        .map(Level::targets)
        .anyMatch(level -> level.stream().allMatch(target -> target.runOn() == Place.LEADER));
  }

  private void checkOldTarget(SiteDiff site, Target target) {
    String kind = target.isShield() ? "shield" : target.isDeadman() ? "dead-man switch" : "fence";
    String label = "the %s %s/%s".formatted(kind, site.name(), target.name());
    Code weakens = target.isShield() ? Code.WEAKENS_SHIELD : Code.WEAKENS_FENCING;
    // A local device's identity includes its node, and the change of node is reported already.
    boolean onlyNodeChanged =
        site.nodeChanged()
            && site.successorOf(target).filter(TargetDiff::settingsChanged).isEmpty();
    for (Weakening weakening : site.weakeningsOf(target)) {
      switch (weakening) {
        case DROPPED -> add(weakens, "drops " + label);
        case MADE_OPTIONAL -> add(weakens, "makes " + label + " optional");
        case OTHER_DEVICE ->
            addIf(
                !onlyNodeChanged,
                Code.CHANGES_DEVICE,
                "points %s at another device; make sure that it is %s's"
                    .formatted(label, site.name()));
        case OTHER_LEVEL_OR_LAYER ->
            add(
                weakens,
                "changes the level or layer of "
                    + label
                    + ", which changes what counts as proof of fencing");
        case OTHER_PLACE, OTHER_PROOF_SETTINGS ->
            add(
                weakens,
                "changes the settings or the place of "
                    + label
                    + ", which changes what counts as proof of fencing");
      }
    }
    if (target.isShield()) {
      site.successorOf(target).ifPresent(shield -> checkShield(label, site.name(), shield));
    }
  }

  private void checkShield(String label, SiteName site, TargetDiff shield) {
    addIf(
        diff.letsMoreThrough(site, shield),
        Code.WEAKENS_SHIELD,
        "may let more traffic through " + label);
    Shield.Mode was = requireNonNull(shield.before().shield()).mode();
    Shield.Mode is = requireNonNull(shield.after().shield()).mode();
    if (was == is) {
      return;
    }
    boolean permanent = was == Shield.Mode.ALWAYS || is == Shield.Mode.ALWAYS;
    boolean stronger = is == Shield.Mode.ALWAYS || was == Shield.Mode.DEBT;
    add(
        stronger ? Code.ARMS : Code.WEAKENS_SHIELD,
        "%s %s up %s"
            .formatted(
                stronger ? "keeps" : "no longer keeps",
                label,
                permanent
                    ? "for as long as its site owns the plan"
                    : "while another site cannot be checked"));
  }

  private void checkNewFences(Site next) {
    SiteDiff site = diff.site(next.name()).orElse(null);
    if (site == null) {
      add(
          Code.CHANGES_DEVICE,
          "adds the site " + next.name() + ", whose devices may be fenced from now on");
    } else {
      next.fences().forEach(fence -> checkNewFence(site, fence));
    }
    addIf(
        after.fencesDrift() && (site == null || site.addsToALevel()),
        Code.ACTS_AT_ONCE,
        "may fence %s as soon as it applies, and may power it off: with on_drift: fence, that happens if the site is not the primary and a new target reads as not fenced"
            .formatted(next.name()));
  }

  private void checkNewFence(SiteDiff site, Target fence) {
    Target old = site.before().target(fence.name()).filter(Target::isFence).orElse(null);
    boolean newLevel = fence.required() && site.addedLevels().contains(fence.level());
    addIf(
        old == null || (fence.required() && !old.required()),
        Code.CHANGES_DEVICE,
        "%s the fence %s/%s%s; make sure that its device is %s's"
            .formatted(
                old == null ? "adds" : "starts to rely on",
                site.name(),
                fence.name(),
                newLevel ? ", at a level that by itself would prove the site fenced" : "",
                site.name()));
  }

  private void addIf(boolean applies, Code code, String message) {
    if (applies) {
      add(code, message);
    }
  }

  private void add(Code code, String message) {
    dangers.add(new Danger(after.name(), code, message));
  }
}
