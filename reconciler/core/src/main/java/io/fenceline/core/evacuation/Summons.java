package io.fenceline.core.evacuation;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Request;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.PlanState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an evacuation asks of one plan now.
 *
 * @param together the plans of its group that go; null for a plan that has no group
 */
public record Summons(Kind kind, Manifest.Line line, @Nullable Set<PlanName> together) {

  /** The kinds of question. */
  public enum Kind {
    /** Would it be refused? Asked of a whole group before any of it is revoked. */
    VET,
    /** Fail over; in a dry run, say how that would go. */
    GO,
    /** Be revoked with the group, and wait before the grant. */
    GO_AND_WAIT,
    /** Wait no longer. */
    RELEASE
  }

  /** Empty if the plan is no longer as it was when this was decided. */
  public Optional<Request> request(Evacuation evacuation, PlanState state) {
    EvacuationOrder order = evacuation.order();
    Command command;
    if (kind == Kind.RELEASE) {
      if (!Fate.isHeldFor(order.to(), state)) {
        return Optional.empty();
      }
      command = Command.Failover.unplanned(order.to());
    } else {
      if (!Fate.isAsSelected(order, line, state)) {
        return Optional.empty();
      }
      command =
          new Command.Depart(
              order.failover(state.plan(), state.generation(), kind == Kind.VET || order.dryRun()),
              order.maxLossBytes(),
              kind == Kind.GO_AND_WAIT,
              together);
    }
    return Optional.of(new Request(evacuation.origin(), command));
  }

  /** The plan's record, once it has replied. */
  public Evacuee answered(Evacuee before, Reply reply) {
    DryRun run = reply.dryRun();
    String risk = run == null ? "" : run.dataAtRisk();
    List<Finding> refusals = run == null ? reply.refusals() : run.refusals();
    Evacuee.Answer answer;
    if (!refusals.isEmpty()) {
      // One that refuses its release is not offered it again.
      Evacuee.Kind refused = kind == Kind.RELEASE ? Evacuee.Kind.FAILED : Evacuee.Kind.REFUSED;
      answer = new Evacuee.Answer(refused, refusals, null, risk, false);
    } else if (run == null) {
      answer =
          new Evacuee.Answer(
              Evacuee.Kind.ACCEPTED,
              List.of(),
              reply.operation(),
              "",
              before.answer().needsDevice());
    } else if (kind == Kind.VET) {
      boolean needsDevice =
          run.blockers().stream().anyMatch(each -> each.code() == Finding.Code.SHARED_DEVICE);
      answer = new Evacuee.Answer(Evacuee.Kind.VETTED, List.of(), null, "", needsDevice);
    } else {
      answer = new Evacuee.Answer(Evacuee.Kind.FORESEEN, run.blockers(), null, risk, false);
    }
    return before.answering(answer);
  }
}
