package io.fenceline.engine.leader;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.Evacuee;
import io.fenceline.core.evacuation.Manifest;
import io.fenceline.core.evacuation.Muster;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.EvacuationBoard;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.QueuedRequest;
import io.fenceline.engine.records.Stored;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Begins and cancels evacuations, one request at a time, each in one transaction. */
final class EvacuationDesk {
  private static final int MAX_OPEN = 32;

  private final Term term;
  private final EvacuationBoard board;
  private final Stored<QueuedRequest> request;
  private final Origin origin;

  private EvacuationDesk(Term term, Stored<QueuedRequest> request) {
    this.term = term;
    this.board = term.mirror().evacuations();
    this.request = request;
    this.origin = request.value().request().origin();
  }

  /** Empty for a request about one plan. */
  static Optional<Step> serve(Term term, Stored<QueuedRequest> request) {
    Command command = request.value().request().command();
    if (command instanceof Command.Evacuate evacuate) {
      return Optional.of(new EvacuationDesk(term, request).begin(evacuate.order()));
    } else if (command instanceof Command.CancelEvacuation cancel) {
      return Optional.of(new EvacuationDesk(term, request).cancel(cancel.evacuation()));
    }
    return Optional.empty();
  }

  private Step begin(EvacuationOrder order) {
    Muster muster = Muster.of(order, inForce(), unreadable(order));
    if (muster.refusal() != null) {
      return Step.answering(request, muster.refusal());
    }
    Manifest manifest = muster.manifest();
    List<Seen<Evacuation>> open =
        board.all().stream().filter(head -> head.value().state().isOpen()).toList();
    List<Seen<Evacuation>> real =
        open.stream().filter(head -> !head.value().order().dryRun()).toList();
    List<Seen<Evacuation>> repeated =
        real.stream().filter(head -> order.repeats(head.value().order())).toList();
    List<Finding> refusals = new ArrayList<>();
    real.stream()
        .filter(head -> !repeated.contains(head))
        .forEach(head -> overlap(manifest, head.value()).ifPresent(refusals::add));
    if (open.size() - repeated.size() >= MAX_OPEN) {
      refusals.add(
          new Finding(
              Code.BUSY,
              null,
              MAX_OPEN + " evacuations are under way already",
              "wait, or cancel one; see: fenceline evacuations"));
    }
    if (!refusals.isEmpty()) {
      return Step.answering(request, Reply.refused(refusals));
    }
    Step step = recording(order, muster);
    for (Seen<Evacuation> head : order.dryRun() ? List.<Seen<Evacuation>>of() : repeated) {
      step = ending(step, head, State.SUPERSEDED, "it was run again, as " + origin.id());
    }
    return step;
  }

  private List<PlanState> inForce() {
    return term.mirror().plansAfter(null).stream()
        .flatMap(entry -> Stream.ofNullable(entry.stored()))
        .map(Stored::value)
        .filter(state -> state.phase() != Phase.RETIRED)
        .toList();
  }

  /** The plans that the order might select, if their records could be read. */
  private List<PlanName> unreadable(EvacuationOrder order) {
    Mirror mirror = term.mirror();
    return mirror.plans().unreadable().stream()
        .filter(name -> mirror.plan(name).stored() == null)
        .filter(name -> mirror.content().live(name).map(order::covers).orElse(true))
        .toList();
  }

  private Step recording(EvacuationOrder order, Muster muster) {
    int plans = muster.manifest().lines().size();
    Instant now = term.loop().wallClock();
    List<Transaction.Write> writes = new ArrayList<>();
    for (Manifest page : muster.manifest().pages()) {
      writes.add(Codec.put(Keys.manifest(origin.id(), writes.size()), page));
    }
    writes.add(
        Codec.put(
            Keys.evacuation(origin.id()),
            new Evacuation(origin, order, plans, State.RUNNING, "", muster.warnings(), now, now)));
    String message =
        "%s %d plan%s from %s to %s"
            .formatted(
                order.dryRun() ? "trying out" : "evacuating",
                plans,
                plans == 1 ? "" : "s",
                order.from(),
                order.to());
    return Step.answering(request, Reply.accepted(origin.id(), message)).and(List.of(), writes);
  }

  /** A plan that the other has moved already is no longer its concern. */
  private Optional<Finding> overlap(Manifest manifest, Evacuation other) {
    Map<PlanName, Seen<Evacuee>> records = board.evacuees(other.id());
    Set<PlanName> theirs = new HashSet<>();
    for (Manifest.Line line : board.manifest(other.id()).lines()) {
      Seen<Evacuee> record = records.get(line.plan());
      if (record == null || record.value().status() != Evacuee.Status.MOVED) {
        theirs.add(line.plan());
      }
    }
    List<PlanName> both =
        manifest.lines().stream().map(Manifest.Line::plan).filter(theirs::contains).toList();
    return both.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Code.BUSY,
                other.order().to(),
                "evacuation %s by %s is moving some of these plans to %s: %s"
                    .formatted(
                        other.id(), other.origin().who(), other.order().to(), Muster.some(both)),
                "wait for it; or: " + Next.evacuation(other.id()) + " --cancel"));
  }

  private Step cancel(OperationId id) {
    Seen<Evacuation> head = board.find(id).orElse(null);
    if (head == null) {
      return Step.answering(
          request,
          Reply.notFound(
              new Finding(
                  Code.NO_SUCH_EVACUATION,
                  null,
                  "there is no evacuation " + id,
                  "fenceline evacuations")));
    }
    if (!head.value().state().isOpen()) {
      return Step.answering(
          request,
          Reply.refused(
              new Finding(
                  Code.WRONG_STATE,
                  null,
                  "evacuation " + id + " has ended already, as " + head.value().state(),
                  Next.evacuation(id))));
    }
    return ending(
        Step.answering(
            request, Reply.accepted(id, "cancelled; failovers that are under way go on")),
        head,
        State.CANCELLED,
        "cancelled by " + origin.who() + (origin.why().isEmpty() ? "" : ": " + origin.why()));
  }

  private Step ending(Step step, Seen<Evacuation> head, State state, String why) {
    Evacuation ended = head.value().entering(state, why, term.loop().wallClock());
    return step.and(List.of(head.stored().unchanged()), List.of(head.stored().replacedBy(ended)));
  }
}
