package io.fenceline.core.evacuation;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an evacuation asks of one plan now.
 *
 * @param together the plans of its group that go; null for a plan that has no group
 */
public record EvacuationRequest(
    Kind kind, EvacuationManifest.Line line, @Nullable Set<PlanName> together) {

  /** The kinds of question. */
  public enum Kind {
    /**
     * Say whether a failover would be refused. Every plan of a group is asked before any is
     * revoked.
     */
    VET,
    /** Fail over; in a dry run, say how that would go. */
    GO,
    /** Be revoked with the group, and wait before the grant. */
    GO_AND_WAIT,
    /** The plan now has a slot, so it may go on to the grant. */
    RELEASE
  }

  /** The command for the plan's decider. Empty if the plan has changed since it was scheduled. */
  public Optional<Request> toRequest(Evacuation evacuation, PlanState state) {
    EvacuationOrder order = evacuation.order();
    Command command;
    if (kind == Kind.RELEASE) {
      if (!PlanProgress.isHeldFor(line.destination(order), state)) {
        return Optional.empty();
      }
      command = Command.Failover.to(line.destination(order));
    } else {
      if (!PlanProgress.isUnchangedSinceSelection(order, line, state)) {
        return Optional.empty();
      }
      command =
          new Command.EvacuationFailover(
              order.failover(
                  state.plan(),
                  line.destination(order),
                  state.generation(),
                  kind == Kind.VET || order.dryRun()),
              order.maxLossBytes(),
              kind == Kind.GO_AND_WAIT,
              together);
    }
    return Optional.of(new Request(evacuation.origin(), command));
  }

  /** The plan's result, once it has replied to this request. */
  public PlanResult resultAfter(PlanResult before, Reply reply) {
    DryRun run = reply.dryRun();
    String risk = run == null ? "" : run.dataAtRisk();
    List<Finding> refusals = run == null ? reply.refusals() : run.refusals();
    PlanResult.Answer answer;
    if (!refusals.isEmpty()) {
      // A plan that refuses to go on counts as failed, so that it is not asked again.
      PlanResult.Kind refused =
          kind == Kind.RELEASE ? PlanResult.Kind.FAILED : PlanResult.Kind.REFUSED;
      answer = new PlanResult.Answer(refused, refusals, null, risk, false);
    } else if (run == null) {
      answer =
          new PlanResult.Answer(
              PlanResult.Kind.ACCEPTED,
              List.of(),
              reply.operation(),
              "",
              before.answer().needsDevice());
    } else if (kind == Kind.VET) {
      boolean needsDevice =
          run.blockers().stream().anyMatch(each -> each.code() == Finding.Code.SHARED_DEVICE);
      answer = new PlanResult.Answer(PlanResult.Kind.VETTED, List.of(), null, "", needsDevice);
    } else {
      answer = new PlanResult.Answer(PlanResult.Kind.FORESEEN, run.blockers(), null, risk, false);
    }
    return before.withAnswer(answer);
  }
}
