package io.fenceline.review;

import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.review.Danger.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The dangers that two versions of a plan show by themselves, with no live state. */
final class PlanDangers {
  private final Plan before;
  private final Plan after;
  private final List<Danger> dangers = new ArrayList<>();

  private PlanDangers(Plan before, Plan after) {
    this.before = before;
    this.after = after;
  }

  static List<Danger> between(@Nullable Plan before, @Nullable Plan after) {
    if (before == null || after == null) {
      return before == null ? ofNew(after) : ofRemoved(before);
    }
    PlanDangers found = new PlanDangers(before, after);
    found.enforcement();
    if (!after.retired()) {
      found.move();
      found.secrets();
      found.automation();
      found.drift();
      found.selfFencing();
      found.dangers.addAll(SiteDangers.between(before, after));
    }
    return found.dangers;
  }

  static Danger revival(PlanName plan) {
    return new Danger(
        plan, Code.ARMS, "comes back from retirement, frozen until an admin names its owner");
  }

  private static List<Danger> ofNew(@Nullable Plan plan) {
    return plan == null || plan.retired() || plan.observesOnly()
        ? List.of()
        : List.of(
            new Danger(
                plan.name(),
                Code.ARMS,
                "is enforced: if it is new to the cluster, then once every other site reads fenced, %s is promoted"
                    .formatted(plan.initialOwner())));
  }

  private static List<Danger> ofRemoved(Plan plan) {
    return plan.retired()
        ? List.of()
        : List.of(
            new Danger(
                plan.name(),
                Code.ORPHANS,
                "is removed, which does not end it: it stays enforced, as an orphan. To end it, keep"
                    + " it with retired: true"));
  }

  private void enforcement() {
    if (after.retired()) {
      add(
          !before.retired(),
          Code.ENDS_ENFORCEMENT,
          "is retired: nothing fences it or fails it over, and its lease is never active again");
      return;
    }
    if (before.retired()) {
      dangers.add(revival(after.name()));
    }
    add(
        after.observesOnly() && !before.observesOnly(),
        Code.ENDS_ENFORCEMENT,
        "is only observed: nothing fences it or fails it over");
    add(
        before.observesOnly() && !after.observesOnly(),
        Code.ARMS,
        "starts being enforced: its devices may now be changed");
    add(
        before.sharedStorage() && !after.sharedStorage(),
        Code.WEAKENS_FENCING,
        "no longer declares shared storage, so a network fence alone counts as proof");
  }

  private void move() {
    Move move = after.move();
    if (move != null && !move.equals(before.move())) {
      add(
          true,
          Code.MOVES,
          "moves to %s, if it is then idle at generation %s; writes stop meanwhile"
              .formatted(move.to(), move.fromGeneration()));
    }
  }

  private void automation() {
    boolean was = before.failover().automatic();
    boolean is = after.failover().automatic();
    add(is && !was, Code.ARMS, "starts failing over with no operator");
    add(was && !is, Code.DISARMS, "no longer fails over by itself");
    add(
        was && is && after.failover().detect().compareTo(before.failover().detect()) < 0,
        Code.ARMS,
        "takes its owner for dead sooner");
    add(
        after.failover().maxLagBytes() > before.failover().maxLagBytes(),
        Code.RISKS_DATA,
        "may lose more in a failover: the lag allowed rises from %d to %d bytes"
            .formatted(before.failover().maxLagBytes(), after.failover().maxLagBytes()));
    add(
        after.failover().maxLoss().compareTo(before.failover().maxLoss()) > 0,
        Code.RISKS_DATA,
        "may lose more in a failover: max_loss_seconds rises from %s to %s"
            .formatted(
                SecondsText.format(before.failover().maxLoss()),
                SecondsText.format(after.failover().maxLoss())));
    add(
        was && is && after.failover().cooldown().compareTo(before.failover().cooldown()) < 0,
        Code.ARMS,
        "may fail over again sooner");
  }

  private void drift() {
    Fencing.OnDrift was = before.fencing().onDrift();
    Fencing.OnDrift is = after.fencing().onDrift();
    boolean stronger = is == Fencing.OnDrift.FENCE || was == Fencing.OnDrift.ALERT;
    add(
        was != is,
        stronger ? Code.ARMS : Code.DISARMS,
        switch (is) {
          case ALERT -> "no longer fences another site that is found running";
          case DEMOTE ->
              stronger
                  ? "starts fencing the workload of a second writer, never its power"
                  : "fences only the workload of a second writer, and no longer its power";
          case FENCE -> "starts fencing any other site that is found running, by power if need be";
        });
  }

  private void secrets() {
    Set<SecretUse> earlier = SecretUse.in(before);
    for (Site site : after.sites().values()) {
      for (Target target : site.targetsAndProbe()) {
        SecretUse.by(after, site, target).stream()
            .filter(use -> !earlier.contains(use))
            .map(SecretUse::secret)
            .distinct()
            .forEach(
                secret ->
                    add(
                        true,
                        Code.SENDS_SECRET,
                        "has %s/%s send the secret %s to a destination or program that it did not go to before; unless it is bound there already, that waits for an admin's approval"
                            .formatted(site.name(), target.name(), secret)));
      }
    }
  }

  private void selfFencing() {
    SelfFence was = before.fencing().selfFence();
    SelfFence is = after.fencing().selfFence();
    add(
        is.enabled() && !was.enabled(),
        Code.ARMS,
        "starts self-fencing: a healthy owner stops if it loses etcd");
    add(was.enabled() && !is.enabled(), Code.DISARMS, "stops self-fencing");
    add(
        was.enabled() && is.enabled() && is.after().compareTo(was.after()) < 0,
        Code.ARMS,
        "stops its owner after a shorter loss of etcd");
    add(
        is.backsFailover() && !was.backsFailover(),
        Code.ARMS,
        "lets a failover pass the owner on a timer, with no proof");
    add(
        is.enabled() && was.backsFailover() && !is.backsFailover(),
        Code.DISARMS,
        "needs an attestation to fail over from a site that is out of reach");
  }

  private void add(boolean applies, Code code, String message) {
    if (applies) {
      dangers.add(new Danger(after.name(), code, message));
    }
  }
}
