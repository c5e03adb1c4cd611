package io.fenceline.app.review;

import io.fenceline.app.review.Danger.Code;
import io.fenceline.core.plan.Fencing;
import io.fenceline.core.plan.Move;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SelfFence;
import java.util.ArrayList;
import java.util.List;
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
      found.automation();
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
    boolean fenced = before.fencing().onDrift() == Fencing.OnDrift.FENCE;
    boolean fences = after.fencing().onDrift() == Fencing.OnDrift.FENCE;
    add(fences && !fenced, Code.ARMS, "starts fencing any other site that is found running");
    add(fenced && !fences, Code.DISARMS, "no longer fences another site that is found running");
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
