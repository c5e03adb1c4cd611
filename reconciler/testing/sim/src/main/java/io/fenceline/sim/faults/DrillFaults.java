package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.state.Action;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.world.SimCopy;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;

/** Drills, and what can go wrong in them. */
final class DrillFaults {
  private static final Duration DRILL_TIME = Duration.ofSeconds(5);

  static final List<Disturbance> ALL =
      List.of(
          new Disturbance("a drill", DrillFaults::drill),
          new Disturbance(
              "a drill of every plan",
              context ->
                  context
                      .injector()
                      .plans()
                      .forEach(
                          plan ->
                              context.submit(
                                  plan.name(),
                                  context.simNode(),
                                  new Command.Drill(null, Duration.ZERO)))),
          new Disturbance("a cancelled drill", DrillFaults::cancel),
          new Disturbance(
              "a drill's call that fails",
              context -> breakCall(context, "fails", context.instance().copy()::setFailing)),
          new Disturbance(
              "a drill's call that is slow",
              context -> breakCall(context, "is slow", context.instance().copy()::setSlow)),
          new Disturbance("a node that dies in a drill", DrillFaults::kill),
          new Disturbance(
              "a change to the drills",
              context ->
                  context.commit(
                      context.plan(),
                      "drill_every=" + context.pick(List.of("", "4", "15")),
                      "drill=" + context.pick(List.of("", "0", "1", "3")))));

  private DrillFaults() {}

  private static void drill(FaultContext context) {
    context.submit(
        new Command.Drill(
            context.owner().filter(context.site()::equals).isPresent() ? null : context.site(),
            context.oneIn(3) ? Duration.ofSeconds(context.upTo(8)) : Duration.ZERO));
  }

  /** Half of the time another drill follows at once, while the first copy is still there. */
  private static void cancel(FaultContext context) {
    drill(context);
    context.later(
        context.upTo(DRILL_TIME),
        () -> {
          context.submit(new Command.CancelDrill());
          if (context.oneIn(2)) {
            context.later(context.upTo(Duration.ofMillis(500)), () -> drill(context));
          }
        });
  }

  private static void breakCall(FaultContext context, String how, BiConsumer<Action, Boolean> set) {
    Action call = context.pick(SimCopy.CALLS);
    context.fault(
        call + " of " + context.instance() + " " + how,
        () -> set.accept(call, true),
        () -> set.accept(call, false));
    drill(context);
  }

  private static void kill(FaultContext context) {
    SimNode simNode = context.sim().simNode(context.site());
    drill(context);
    context.later(
        context.upTo(DRILL_TIME),
        () -> {
          boolean withJournal = context.oneIn(3) && !context.injector().hasLostStore();
          context.fault(
              "death of node " + simNode.name() + (withJournal ? ", and loss of its journal" : ""),
              withJournal ? simNode::loseJournal : simNode::kill,
              simNode::start);
        });
  }
}
