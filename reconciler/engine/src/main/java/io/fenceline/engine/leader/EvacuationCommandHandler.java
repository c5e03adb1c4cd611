package io.fenceline.engine.leader;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationFindings;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.core.evacuation.EvacuationPlanner;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.engine.mirror.EvacuationRecords;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Serves the commands that begin and cancel an evacuation, for {@link DecisionBuilder}. They share
 * one request queue, so they are served one at a time, each in one transaction.
 */
final class EvacuationCommandHandler {
  private static final int MAX_OPEN = 32;

  private final LeaderTerm term;
  private final EvacuationRecords board;
  private final Stored<QueuedRequest> request;
  private final Origin origin;

  private EvacuationCommandHandler(LeaderTerm term, Stored<QueuedRequest> request) {
    this.term = term;
    this.board = term.mirror().evacuations();
    this.request = request;
    this.origin = request.value().request().origin();
  }

  /** Returns empty if the request is an ordinary one about a single plan. */
  static Optional<DecisionTransaction> serve(LeaderTerm term, Stored<QueuedRequest> request) {
    Command command = request.value().request().command();
    if (command instanceof Command.Evacuate evacuate) {
      return Optional.of(new EvacuationCommandHandler(term, request).begin(evacuate.order()));
    } else if (command instanceof Command.CancelEvacuation cancel) {
      return Optional.of(new EvacuationCommandHandler(term, request).cancel(cancel.evacuation()));
    }
    return Optional.empty();
  }

  private DecisionTransaction begin(EvacuationOrder order) {
    EvacuationPlanner selection =
        EvacuationPlanner.of(order, inForce(), unreadable(order), this::context);
    if (selection.refusal() != null) {
      return DecisionTransaction.answering(request, selection.refusal());
    }
    EvacuationManifest manifest = selection.manifest();
    List<Seen<Evacuation>> open =
        board.all().stream().filter(head -> head.value().state().isOpen()).toList();
    List<Seen<Evacuation>> real =
        open.stream().filter(head -> !head.value().order().dryRun()).toList();
    List<Seen<Evacuation>> repeated =
        real.stream().filter(head -> order.isRerunOf(head.value().order())).toList();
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
              Remedy.evacuations().withAdvice("wait, or cancel one; see: ")));
    }
    if (!refusals.isEmpty()) {
      return DecisionTransaction.answering(request, Reply.refused(refusals));
    }
    DecisionTransaction transaction = createRecords(order, selection);
    for (Seen<Evacuation> head : order.dryRun() ? List.<Seen<Evacuation>>of() : repeated) {
      transaction =
          withEnded(transaction, head, State.SUPERSEDED, "it was run again, as " + origin.id());
    }
    return transaction;
  }

  private PlanContext context(PlanState state) {
    Mirror mirror = term.mirror();
    return new PlanContext(state, mirror.facts(mirror.plan(state.plan().name()), term.loop()));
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
        .filter(name -> mirror.desiredPlans().unretired(name).map(order::covers).orElse(true))
        .toList();
  }

  private DecisionTransaction createRecords(EvacuationOrder order, EvacuationPlanner selection) {
    int plans = selection.manifest().lines().size();
    Instant now = term.loop().wallClock();
    List<Transaction.Write> writes = new ArrayList<>();
    for (EvacuationManifest page : selection.manifest().pages()) {
      writes.add(RecordCodec.put(StoreKeys.manifest(origin.id(), writes.size()), page));
    }
    writes.add(
        RecordCodec.put(
            StoreKeys.evacuation(origin.id()),
            new Evacuation(
                origin, order, plans, State.RUNNING, "", selection.warnings(), now, now)));
    String message =
        "%s %d plan%s from %s to %s"
            .formatted(
                order.dryRun() ? "trying out" : "evacuating",
                plans,
                plans == 1 ? "" : "s",
                order.from(),
                order.to());
    return DecisionTransaction.answering(request, Reply.accepted(origin.id(), message))
        .and(List.of(), writes);
  }

  /**
   * Refuses an evacuation that has plans in common with another open one. Plans that the other has
   * already moved do not count.
   */
  private Optional<Finding> overlap(EvacuationManifest manifest, Evacuation other) {
    Map<PlanName, Seen<PlanResult>> records = board.results(other.id());
    Set<PlanName> theirs = new HashSet<>();
    for (EvacuationManifest.Line line : board.manifest(other.id()).lines()) {
      Seen<PlanResult> record = records.get(line.plan());
      if (record == null || record.value().status() != PlanResult.Status.MOVED) {
        theirs.add(line.plan());
      }
    }
    List<PlanName> both =
        manifest.lines().stream()
            .map(EvacuationManifest.Line::plan)
            .filter(theirs::contains)
            .toList();
    return both.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Finding(
                Code.BUSY,
                other.order().to(),
                "evacuation %s by %s is moving some of these plans to %s: %s"
                    .formatted(
                        other.id(),
                        other.origin().who(),
                        other.order().to(),
                        EvacuationFindings.abbreviate(both)),
                Remedy.manual("wait for it"),
                Remedy.cancelEvacuation(other.id())));
  }

  private DecisionTransaction cancel(OperationId id) {
    Seen<Evacuation> head = board.find(id).orElse(null);
    if (head == null) {
      return DecisionTransaction.answering(
          request,
          Reply.notFound(
              new Finding(
                  Code.NO_SUCH_EVACUATION,
                  null,
                  "there is no evacuation " + id,
                  Remedy.evacuations())));
    }
    if (!head.value().state().isOpen()) {
      return DecisionTransaction.answering(
          request,
          Reply.refused(
              new Finding(
                  Code.WRONG_STATE,
                  null,
                  "evacuation " + id + " has ended already, as " + head.value().state(),
                  Remedy.evacuations(id))));
    }
    return withEnded(
        DecisionTransaction.answering(
            request, Reply.accepted(id, "cancelled; failovers that have already started continue")),
        head,
        State.CANCELLED,
        "cancelled by " + origin.who() + (origin.why().isEmpty() ? "" : ": " + origin.why()));
  }

  private DecisionTransaction withEnded(
      DecisionTransaction transaction, Seen<Evacuation> head, State state, String why) {
    Evacuation ended = head.value().entering(state, why, term.loop().wallClock());
    return transaction.and(
        List.of(head.stored().unchanged()), List.of(head.stored().replacedBy(ended)));
  }
}
