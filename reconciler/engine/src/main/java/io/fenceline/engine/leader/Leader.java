package io.fenceline.engine.leader;

import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.MirrorUpdate;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import java.time.Duration;
import java.util.Map;

/**
 * Everything that a node does while it leads: deciding for each plan, running evacuations, polling
 * Git and housekeeping. The node creates one for each term, and may call it from any thread.
 */
public final class Leader {
  private final LeaderTerm term;
  private final PlanRunner plans;
  private final GitPoller source;
  private final Housekeeper housekeeper;

  public Leader(
      Transaction.Guard guard,
      Ports ports,
      Mirror mirror,
      Duration poll,
      HousekeepingConfig housekeeping) {
    this.term = new LeaderTerm(guard, ports, new Loop(ports.leaderLoop()), mirror);
    this.plans = new PlanRunner(term);
    this.source = new GitPoller(term, poll);
    this.housekeeper = new Housekeeper(term, housekeeping);
  }

  public void start() {
    term.loop()
        .run(
            () -> {
              plans.reconsiderAll();
              plans.evacuator().start();
              source.poll();

              housekeeper.start();
            });
  }

  public boolean isFor(Transaction.Guard guard) {
    return term.guard().equals(guard);
  }

  public void updated(MirrorUpdate update) {
    if (update.gitRefreshRequested()) {
      term.loop().run(source::refreshNow);
    }
    if (update.evacuations()) {
      term.loop().run(plans.evacuator()::recordsChanged);
    }
    if (update.everyPlan() || update.source() || !update.plans().isEmpty()) {
      term.loop()
          .run(
              () -> {
                update.plans().forEach(plans::reconsider);
                plans.evacuator().plansChanged();
                plans.reconsiderLater(update.edited());
                if (update.everyPlan()) {
                  plans.reconsiderAll();
                }
                if (update.source()) {
                  source.recordChanged();
                }
              });
    }
  }

  /** The plans that it has stopped deciding for, and why. */
  public Map<PlanName, String> halted() {
    return plans.halted();
  }

  public void stop() {
    term.loop().shut();
  }
}
