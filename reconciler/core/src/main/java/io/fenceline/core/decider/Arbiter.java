package io.fenceline.core.decider;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Turns the rules' wants into device calls.
 *
 * <p>Calls run on other nodes and can arrive late. If an unfence were sent while a fence was still
 * in flight, the fence could land second and stop the new owner. So the arbiter never issues a
 * change while an opposite one is open at the same site. It also withdraws the changes that no rule
 * wants any more.
 */
final class Arbiter {
  /** Calls written or deleted by one decision, under the store's limit on a transaction. */
  private static final int MAX_CALL_RECORDS = 110;

  private final Draft draft;
  private final List<DeviceCall> issued = new ArrayList<>();
  private final List<CallRecord> cancelled = new ArrayList<>();

  Arbiter(Draft draft) {
    this.draft = draft;
  }

  List<DeviceCall> issued() {
    return List.copyOf(issued);
  }

  List<CallRecord> cancelled() {
    return List.copyOf(cancelled);
  }

  void arbitrate(List<Want> all) {
    List<Want> wants = withoutConflicts(all);
    for (OpenCall open : List.copyOf(draft.openCalls())) {
      if (hasRoom() && !open.record().finished() && isObsolete(open.record(), wants)) {
        retract(open);
      }
    }
    for (Want want : wants) {
      if (hasRoom()
          && !draft.at(want.site()).isUnderWay(want.target(), want.action())
          && !mustWaitForOtherCalls(want)
          && draft.openCalls().stream().noneMatch(open -> opposes(want, open.call()))) {
        issue(want);
      }
    }
  }

  /** On a shared host, a call also waits for the other plans' opposite calls. */
  private boolean mustWaitForOtherCalls(Want want) {
    SiteEvidence site = draft.at(want.site());
    return site.shared(want.target()).mustWait(want.action())
        || (want.action() == Action.UNFENCE && want.target().isFence() && site.isBeingFenced());
  }

  private boolean hasRoom() {
    return issued.size() + cancelled.size() + draft.closed().size() < MAX_CALL_RECORDS;
  }

  /** Drops wants that cannot be served, and those that an earlier want repeats or contradicts. */
  private List<Want> withoutConflicts(List<Want> all) {
    boolean readOnly = !draft.state().isEnforced();
    List<Want> winners = new ArrayList<>();
    for (Want want : all) {
      boolean allowed =
          !(readOnly && want.action().changes())
              && !(want.action() == Action.FENCE && draft.at(want.site()).isMiswired(want.target()))
              && draft.at(want.site()).canReach(want.target(), want.action())
              && draft.at(want.site()).shared(want.target()).permits(want.action());
      if (allowed
          && winners.stream()
              .map(earlier -> call(earlier, ""))
              .noneMatch(earlier -> want.matches(earlier) || opposes(want, earlier))) {
        winners.add(want);
      }
    }
    return winners;
  }

  /**
   * Whether a want and a call go in opposite directions. All of a site's fences count as one group.
   * Each shield is independent.
   */
  private static boolean opposes(Want want, DeviceCall call) {
    boolean related =
        call.target().equals(want.target().name())
            || (want.target().isFence() && call.role() == Target.Role.FENCE);
    return call.site().equals(want.site()) && related && want.action().opposes(call.action());
  }

  private boolean isObsolete(CallRecord record, List<Want> wants) {
    DeviceCall call = record.call();
    if (!draft.isCurrent(record)) {
      return true;
    }
    return call.action().changes()
        && wants.stream().noneMatch(want -> isServedBy(want, record))
        && !isOptionalFence(call, wants);
  }

  /**
   * Whether an open call is what a want asks for. A repeating call reports only its first attempt
   * while the device is silent, so after that it cannot serve a want that needs a result.
   */
  private static boolean isServedBy(Want want, CallRecord record) {
    return want.matches(record.call()) && (want.repeating() || record.result() == null);
  }

  /**
   * Whether a call is an optional fence that should still run. It is tried once, even if the
   * required fences give proof first and no rule wants it any more.
   */
  private boolean isOptionalFence(DeviceCall call, List<Want> wants) {
    PlanState state = draft.state();
    return call.action() == Action.FENCE
        && call.targetIn(draft.state())
            .filter(target -> target.isFence() && !target.required())
            .filter(target -> !draft.at(call.site()).isMiswired(target))
            .filter(target -> draft.at(call.site()).shared(target).permits(Action.FENCE))
            .isPresent()
        && !state.isOwner(call.site())
        && !state.isDestination(call.site())
        && state.isEnforced()
        && wants.stream().noneMatch(want -> opposes(want, call));
  }

  /**
   * Withdraws a call. One that a node has claimed may already be acting on the device, so it stays
   * open until it ends or expires, and can only be told to stop repeating.
   */
  private void retract(OpenCall open) {
    CallRecord record = open.record();
    if (record.claim() == null) {
      draft.close(open);
    } else if (open.call().isRepeating() && !record.cancelled()) {
      cancelled.add(record.withCancelled(true));
    }
  }

  private void issue(Want want) {
    issued.add(call(want, draft.now() + "-" + issued.size()));
  }

  private DeviceCall call(Want want, String id) {
    Target target = want.target();
    return new DeviceCall(
        id,
        draft.now(),
        draft.state().generation(),
        want.site(),
        target.name(),
        target.role(),
        want.action(),
        SiteEvidence.executor(draft.plan().site(want.site()), target, want.action()),
        Objects.requireNonNullElse(want.timeout(), target.timeout()),
        want.repeating() ? draft.plan().fencing().retry() : null,
        want.position(),
        want.discardDiverged(),
        want.source(),
        want.cleanStop());
  }
}
