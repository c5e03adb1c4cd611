package io.fenceline.engine.leader;

import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.Ports;
import io.fenceline.engine.api.Upkeep;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Update;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.Map;

/** The work of one term. Its methods may be called from any thread. */
public final class Leader {
  private final Term term;
  private final PlanRunner plans;
  private final SourceSync source;
  private final Housekeeper housekeeper;

  public Leader(Transaction.Guard guard, Ports ports, Mirror mirror, Duration poll, Upkeep upkeep) {
    this.term = new Term(guard, ports, new Loop(ports.leaderLoop()), mirror);
    this.plans = new PlanRunner(term);
    this.source = new SourceSync(term, poll);
    this.housekeeper = new Housekeeper(term, upkeep);
  }

  public void start() {
    term.loop()
        .run(
            () -> {
              plans.reconsiderAll();
              plans.evacuator().start();
              source.poll();
              new ReplySweeper(term).sweep();
              housekeeper.start();
            });
  }

  public boolean isFor(Transaction.Guard guard) {
    return term.guard().equals(guard);
  }

  public void updated(Update update) {
    if (update.prompted()) {
      term.loop().run(source::prompt);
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
