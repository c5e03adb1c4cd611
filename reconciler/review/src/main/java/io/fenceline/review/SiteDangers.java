package io.fenceline.review;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SettingKinds;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.IpNetwork;
import io.fenceline.review.Danger.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The dangers in a change of sites and their targets. */
final class SiteDangers {
  private final Plan before;
  private final Plan after;
  private final List<Danger> dangers = new ArrayList<>();

  private SiteDangers(Plan before, Plan after) {
    this.before = before;
    this.after = after;
  }

  static List<Danger> between(Plan before, Plan after) {
    SiteDangers found = new SiteDangers(before, after);
    for (Site site : before.sites().values()) {
      Site later = after.sites().get(site.name());
      if (later == null) {
        found.add(
            Code.WEAKENS_FENCING,
            "drops the site " + site.name() + ": nothing will check or fence it");
      } else {
        found.site(site, later);
      }
    }
    after.sites().values().forEach(found::newFences);
    return found.dangers;
  }

  private void site(Site site, Site later) {
    if (outlivesItsNode(site) && !outlivesItsNode(later)) {
      add(
          Code.CANNOT_FAIL_OVER,
          "leaves " + site.name() + " with no fence that works while its host is down");
    }
    if (!site.node().equals(later.node())) {
      add(
          Code.CHANGES_DEVICE,
          "hands %s from node %s to node %s".formatted(site.name(), site.node(), later.node()));
    }
    if (later.leaseGated() && !site.leaseGated()) {
      add(
          Code.WEAKENS_FENCING,
          "takes it on trust that a reboot leaves " + site.name() + " stopped");
    }
    site.targets().forEach(target -> target(site, target, later));
  }

  private void newFences(Site site) {
    Site earlier = before.sites().get(site.name());
    if (earlier == null) {
      add(
          Code.CHANGES_DEVICE,
          "adds the site " + site.name() + ", whose devices may be fenced from now on");
    }
    boolean unread = earlier == null;
    for (Target fence : site.fences()) {
      if (earlier == null) {
        break;
      }
      Target old = earlier.target(fence.name()).filter(Target::isFence).orElse(null);
      if (old == null || (fence.required() && !old.required())) {
        boolean alone = fence.required() && earlier.levels(fence.level()).isEmpty();
        add(
            Code.CHANGES_DEVICE,
            "%s the fence %s/%s%s; make sure that its device is %s's"
                .formatted(
                    old == null ? "adds" : "starts to rely on",
                    site.name(),
                    fence.name(),
                    alone ? ", at a level that by itself would prove the site fenced" : "",
                    site.name()));
      }
      unread |=
          fence.required()
              && (old == null
                  || !old.required()
                  || old.level() != fence.level()
                  || !old.device().equals(fence.device()));
    }
    if (unread && after.fencing().onDrift() == Fencing.OnDrift.FENCE && !after.observesOnly()) {
      add(
          Code.ACTS_AT_ONCE,
          "may fence %s as soon as it applies, power included: with on_drift: fence, it is enough that the site is not the owner and a new target reads as not fenced"
              .formatted(site.name()));
    }
  }

  private static boolean outlivesItsNode(Site site) {
    return site.levels().stream()
        .map(Level::targets)
        .anyMatch(level -> level.stream().allMatch(target -> target.runOn() == Place.LEADER));
  }

  private void target(Site site, Target target, Site laterSite) {
    String label =
        (target.isShield()
                ? "the shield "
                : target.isDeadman() ? "the dead-man switch " : "the fence ")
            + site.name()
            + "/"
            + target.name();
    Code weakens = target.isShield() ? Code.WEAKENS_SHIELD : Code.WEAKENS_FENCING;
    Target later =
        laterSite.target(target.name()).filter(it -> it.role() == target.role()).orElse(null);
    if (later == null) {
      add(weakens, "drops " + label);
      return;
    }
    if (target.required() && !later.required()) {
      add(weakens, "makes " + label + " optional");
    } else if (later.isRequiredFence()
        && (later.level() != target.level() || later.layer() != target.layer())) {
      add(weakens, "changes the level or layer of " + label + ", and so what counts as proof");
    }
    boolean onlyNodeChanged =
        !site.node().equals(laterSite.node()) && later.settings().equals(target.settings());
    if (!later.device().equals(target.device()) && !onlyNodeChanged) {
      add(
          Code.CHANGES_DEVICE,
          "points " + label + " at another device; make sure that it is " + site.name() + "'s");
    }
    if (target.isRequiredFence()
        && later.device().equals(target.device())
        && (later.runOn() != target.runOn()
            || !SettingKinds.decidingProof(later).equals(SettingKinds.decidingProof(target)))) {
      add(
          weakens,
          "changes the settings or the place of " + label + ", and so what counts as proof");
    }
    if (target.isShield()) {
      shield(label, site, target, later);
    }
  }

  private void shield(String label, Site site, Target shield, Target later) {
    Perimeter was = requireNonNull(before.perimeter(site.name(), shield));
    Perimeter is = requireNonNull(after.perimeter(site.name(), later));
    // No ports means all of them.
    boolean fewerPorts =
        !is.ports().isEmpty() && (was.ports().isEmpty() || !covers(is.ports(), was.ports()));
    if (fewerPorts
        || !IpNetwork.cover(is.reject(), was.reject())
        || !IpNetwork.cover(was.replicas(), is.replicas())
        || !covers(was.allow(), is.allow())) {
      add(Code.WEAKENS_SHIELD, "may let more through " + label);
    }
    if (requireNonNull(shield.shield()).mode() != requireNonNull(later.shield()).mode()) {
      boolean always = requireNonNull(later.shield()).mode() == Shield.Mode.ALWAYS;
      add(
          always ? Code.ARMS : Code.WEAKENS_SHIELD,
          (always ? "keeps " + label + " up" : "no longer keeps " + label + " up")
              + " for as long as its site owns the plan");
    }
  }

  private static boolean covers(List<?> all, List<?> some) {
    return Set.copyOf(all).containsAll(some);
  }

  private void add(Code code, String message) {
    dangers.add(new Danger(after.name(), code, message));
  }
}
