package io.fenceline.core.evacuation;

import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.PlanResult.Kind;
import io.fenceline.core.evacuation.PlanResult.Status;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which plans of an evacuation may go now, and what the status of each is. The leader calls
 * it whenever one of them changes. It works only from stored records, so a new leader can go on.
 */
public final class EvacuationScheduler {
  /** A dry run changes no device, so it asks more plans at once than may move. */
  private static final int DRY_RUN_SLOTS = 256;

  private final Evacuation evacuation;
  private final EvacuationOrder order;
  private final EvacuationInputs inputs;
  private final Map<PlanName, Member> members = new LinkedHashMap<>();
  private final Map<Integer, List<Member>> groups = new TreeMap<>();
  private final Map<PlanName, EvacuationRequest> requests = new TreeMap<>();
  private final Set<PlanName> plansWithSlot = new TreeSet<>();

  /** The state of the plans that a plan depends on, from best to worst. */
  private enum DependencyStatus {
    MET,
    COMING,
    BLOCKED,
    /** One of them will not leave the old site unless an operator acts. */
    STAYING
  }

  private record Member(
      EvacuationManifest.Line line,
      PlanResult result,
      @Nullable PlanState state,
      PlanProgress progress,
      DependencyStatus dependencies) {

    boolean is(Status status) {
      return progress.status() == status;
    }

    boolean awaitsRequest() {
      return result.answer().isPending() && (is(Status.WAITING) || is(Status.HELD_BACK));
    }
  }

  private EvacuationScheduler(Evacuation evacuation, EvacuationInputs inputs) {
    this.evacuation = evacuation;
    this.order = evacuation.order();
    this.inputs = inputs;
  }

  /**
   * Works out the next round. If the evacuation has ended, it starts nothing, and only records how
   * the failovers that were under way end.
   */
  public static EvacuationRound next(
      Evacuation evacuation,
      EvacuationManifest manifest,
      EvacuationInputs inputs,
      Set<PlanName> earlierSlots) {
    EvacuationScheduler scheduler = new EvacuationScheduler(evacuation, inputs);
    manifest.lines().forEach(scheduler::addMember);
    if (evacuation.state().isOpen()) {
      scheduler.assignSlots(earlierSlots);
      scheduler.groups.values().forEach(scheduler::requestGroup);
    }
    return scheduler.round();
  }

  private void addMember(EvacuationManifest.Line line) {
    PlanResult record = inputs.result(line.plan());
    PlanState state = inputs.state(line.plan());
    PlanProgress progress = PlanProgress.of(evacuation, line, record, state, inputs);
    boolean foreseen = record.answer().kind() == Kind.FORESEEN;
    DependencyStatus worst = DependencyStatus.MET;
    List<Finding> unmet = new ArrayList<>();
    if (state != null && (progress.status() == Status.WAITING || foreseen)) {
      for (PlanName earlier : state.plan().dependsOn()) {
        DependencyStatus status = dependencyStatus(earlier);
        worst = Collections.max(List.of(worst, status));
        if (status == DependencyStatus.BLOCKED || status == DependencyStatus.STAYING) {
          unmet.add(unmetDependency(line, earlier));
        }
      }
    }
    if (!unmet.isEmpty()) {
      unmet.addAll(progress.findings());
      progress = new PlanProgress(Status.HELD_BACK, unmet, progress.underWay());
    } else if (worst == DependencyStatus.COMING) {
      progress = new PlanProgress(Status.WAITING, List.of(), progress.underWay());
    }
    Member member = new Member(line, record, state, progress, worst);
    members.put(line.plan(), member);
    if (line.group() != 0) {
      groups.computeIfAbsent(line.group(), none -> new ArrayList<>()).add(member);
    }
  }

  private DependencyStatus dependencyStatus(PlanName plan) {
    Member member = members.get(plan);
    PlanState state = member == null ? inputs.state(plan) : member.state;
    if (state == null) {
      return inputs.hasUnknownOwner(plan) ? DependencyStatus.STAYING : DependencyStatus.MET;
    }
    // The dependency serves at the destination or at a third site, so it will not move
    // again.
    if (state.phase() == Phase.ACTIVE
        && order.sources(state.plan()).stream().noneMatch(state::isOwner)) {
      return DependencyStatus.MET;
    }
    if (member == null) {
      Operation operation = state.operation();
      if (operation == null || order.sources(state.plan()).contains(operation.to())) {
        return DependencyStatus.STAYING;
      }
      return operation.obstacles().isEmpty() ? DependencyStatus.COMING : DependencyStatus.BLOCKED;
    }
    return switch (member.progress.status()) {
      case READY -> DependencyStatus.MET;
      case WAITING, MOVING -> DependencyStatus.COMING;
      case BLOCKED -> DependencyStatus.BLOCKED;
      case HELD_BACK -> member.dependencies;
      case MOVED, REFUSED, FAILED, SKIPPED -> DependencyStatus.STAYING;
    };
  }

  private Finding unmetDependency(EvacuationManifest.Line line, PlanName earlier) {
    boolean selected = members.containsKey(earlier);
    return EvacuationFindings.unmetDependency(
        line.plan(), earlier, selected, order.to(), line.destination(order));
  }

  private void assignSlots(Set<PlanName> earlierSlots) {
    long free =
        order.dryRun()
            ? DRY_RUN_SLOTS
            : order.parallel()
                - members.values().stream().filter(member -> member.is(Status.MOVING)).count();
    // Plans that got a slot in an earlier round keep it, since their start may be
    // committing. Next come plans that are already revoked, because they are down while they
    // wait.
    List<Member> due =
        members.values().stream()
            .filter(this::isDue)
            .sorted(
                Comparator.comparing((Member member) -> !earlierSlots.contains(member.line.plan()))
                    .thenComparing(member -> !member.progress.underWay()))
            .limit(Math.max(0, free))
            .toList();
    for (Member member : due) {
      plansWithSlot.add(member.line.plan());
      if (!member.awaitsRequest()) {
        request(member, EvacuationRequest.Kind.RELEASE, null);
      } else if (member.line.group() == 0) {
        request(member, EvacuationRequest.Kind.GO, null);
      }
    }
  }

  private boolean isDue(Member member) {
    return order.dryRun()
        ? member.awaitsRequest()
        : member.is(Status.WAITING) && member.dependencies == DependencyStatus.MET;
  }

  /** Once one plan of a group has a slot, checks all of them for refusals, and then revokes all. */
  private void requestGroup(List<Member> group) {
    boolean groupHasSlot =
        group.stream()
            .anyMatch(
                member ->
                    plansWithSlot.contains(member.line.plan())
                        || member.result.answer().operation() != null);
    if (!groupHasSlot) {
      return;
    }
    List<Member> unasked = group.stream().filter(Member::awaitsRequest).toList();
    List<Member> unvetted =
        unasked.stream().filter(member -> !member.result.answer().isVetted()).toList();
    if (!unvetted.isEmpty()) {
      unvetted.forEach(member -> request(member, EvacuationRequest.Kind.VET, null));
      return;
    }
    // A plan whose dependency is staying could not be promoted. It is revoked anyway only if
    // another plan needs the shared device, which cannot fire while this one owns the site.
    boolean needsDevice = group.stream().anyMatch(EvacuationScheduler::needsDevice);
    List<Member> going =
        unasked.stream()
            .filter(
                member ->
                    order.dryRun()
                        || needsDevice
                        || member.dependencies != DependencyStatus.STAYING)
            .toList();
    Set<PlanName> together =
        Stream.concat(going.stream(), group.stream().filter(EvacuationScheduler::isLeaving))
            .map(member -> member.line.plan())
            .collect(Collectors.toUnmodifiableSet());
    for (Member member : going) {
      boolean hasSlot = order.dryRun() || plansWithSlot.contains(member.line.plan());
      request(
          member,
          hasSlot ? EvacuationRequest.Kind.GO : EvacuationRequest.Kind.GO_AND_WAIT,
          together);
    }
  }

  private static boolean needsDevice(Member member) {
    return member.dependencies != DependencyStatus.STAYING && member.result.answer().needsDevice();
  }

  private static boolean isLeaving(Member member) {
    return member.progress.underWay() || member.result.answer().kind() == Kind.FORESEEN;
  }

  private void request(
      Member member, EvacuationRequest.Kind kind, @Nullable Set<PlanName> together) {
    requests.put(member.line.plan(), new EvacuationRequest(kind, member.line, together));
  }

  private EvacuationRound round() {
    Map<PlanName, PlanResult> changes = new LinkedHashMap<>();
    boolean open = evacuation.state().isOpen();
    boolean underWay = false;
    boolean frozen = false;
    for (Member member : members.values()) {
      PlanResult before = member.result;
      if (!open && !hasUnfinishedFailover(before)) {
        continue;
      }
      PlanResult after = resultOf(member, open);
      // If the plan gets a request, its own decision writes its result.
      if (!after.equals(before) && !requests.containsKey(member.line.plan())) {
        changes.put(member.line.plan(), after);
      }
      underWay |= member.progress.underWay();
      frozen |= member.state != null && member.state.phase() == Phase.FROZEN;
    }
    return new EvacuationRound(
        changes,
        requests,
        plansWithSlot,
        open ? state(underWay) : evacuation.state(),
        underWay,
        frozen);
  }

  private static boolean hasUnfinishedFailover(PlanResult record) {
    return record.answer().operation() != null
        && !Set.of(Status.MOVED, Status.FAILED, Status.SKIPPED).contains(record.status());
  }

  private PlanResult resultOf(Member member, boolean open) {
    PlanState state = member.state;
    Operation operation = state == null ? null : state.operation();
    PlanProgress progress = member.progress;
    if (!open && operation != null && (member.is(Status.WAITING) || member.is(Status.HELD_BACK))) {
      progress = new PlanProgress(Status.BLOCKED, operation.obstacles(), true);
    }
    PlanResult before = member.result;
    return new PlanResult(
        progress.status(),
        progress.underWay() && state != null && state.ownership().owner() == null,
        progress.findings(),
        before.answer(),
        progress.status() == before.status() ? before.since() : inputs.wallClock());
  }

  private State state(boolean underWay) {
    Collection<Member> all = members.values();
    if (!requests.isEmpty()
        || all.stream().anyMatch(member -> member.is(Status.WAITING) || member.is(Status.MOVING))) {
      return State.RUNNING;
    }
    if (underWay && !order.dryRun()) {
      return State.BLOCKED;
    }
    return evacuation.warnings().isEmpty()
            && all.stream().allMatch(member -> member.is(Status.MOVED) || member.is(Status.READY))
        ? State.COMPLETED
        : State.INCOMPLETE;
  }
}
