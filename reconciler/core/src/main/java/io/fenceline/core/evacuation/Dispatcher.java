package io.fenceline.core.evacuation;

import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.Evacuee.Kind;
import io.fenceline.core.evacuation.Evacuee.Status;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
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

/** Decides whose turn it is. It keeps nothing between rounds that a new leader would miss. */
public final class Dispatcher {
  /** A dry run changes no device, so it asks more plans at once than may move. */
  private static final int DRY_RUN_SLOTS = 256;

  private final Evacuation evacuation;
  private final EvacuationOrder order;
  private final Scene scene;
  private final Map<PlanName, Member> members = new LinkedHashMap<>();
  private final Map<Integer, List<Member>> groups = new TreeMap<>();
  private final Map<PlanName, Summons> summonses = new TreeMap<>();
  private final Set<PlanName> turns = new TreeSet<>();

  /** How the plans that one depends on stand, the worst last. */
  private enum Dependencies {
    MET,
    COMING,
    BLOCKED,
    /** One is not going to arrive unless somebody acts. */
    STAYING
  }

  private record Member(
      Manifest.Line line,
      Evacuee record,
      @Nullable PlanState state,
      Fate fate,
      Dependencies dependencies) {

    boolean is(Status status) {
      return fate.status() == status;
    }

    boolean isUnasked() {
      return record.answer().isPending() && (is(Status.WAITING) || is(Status.HELD_BACK));
    }
  }

  private Dispatcher(Evacuation evacuation, Scene scene) {
    this.evacuation = evacuation;
    this.order = evacuation.order();
    this.scene = scene;
  }

  /** Of an evacuation that has ended, it only follows the failovers that were under way. */
  public static Round next(
      Evacuation evacuation, Manifest manifest, Scene scene, Set<PlanName> earlierTurns) {
    Dispatcher dispatcher = new Dispatcher(evacuation, scene);
    manifest.lines().forEach(dispatcher::enrol);
    if (evacuation.state().isOpen()) {
      dispatcher.giveTurns(earlierTurns);
      dispatcher.groups.values().forEach(dispatcher::summonGroup);
    }
    return dispatcher.round();
  }

  private void enrol(Manifest.Line line) {
    Evacuee record = scene.record(line.plan());
    PlanState state = scene.state(line.plan());
    Fate fate = Fate.of(evacuation, line, record, state, scene);
    boolean foreseen = record.answer().kind() == Kind.FORESEEN;
    Dependencies worst = Dependencies.MET;
    List<Finding> lacking = new ArrayList<>();
    if (state != null && (fate.status() == Status.WAITING || foreseen)) {
      for (PlanName earlier : state.plan().dependsOn()) {
        Dependencies standing = standing(earlier);
        worst = Collections.max(List.of(worst, standing));
        if (standing == Dependencies.BLOCKED || standing == Dependencies.STAYING) {
          lacking.add(lacking(line.plan(), earlier));
        }
      }
    }
    if (!lacking.isEmpty()) {
      lacking.addAll(fate.findings());
      fate = new Fate(Status.HELD_BACK, lacking, fate.underWay());
    } else if (worst == Dependencies.COMING) {
      fate = new Fate(Status.WAITING, List.of(), fate.underWay());
    }
    Member member = new Member(line, record, state, fate, worst);
    members.put(line.plan(), member);
    if (line.group() != 0) {
      groups.computeIfAbsent(line.group(), none -> new ArrayList<>()).add(member);
    }
  }

  private Dependencies standing(PlanName plan) {
    Member member = members.get(plan);
    PlanState state = member == null ? scene.state(plan) : member.state;
    if (state == null) {
      return scene.isUnaccountedFor(plan) ? Dependencies.STAYING : Dependencies.MET;
    }
    // One that serves at a third site is as far from this evacuation as it will get.
    if (state.phase() == Phase.ACTIVE && !state.isOwner(order.from())) {
      return Dependencies.MET;
    }
    if (member == null) {
      Operation operation = state.operation();
      if (operation == null || operation.to().equals(order.from())) {
        return Dependencies.STAYING;
      }
      return operation.obstacles().isEmpty() ? Dependencies.COMING : Dependencies.BLOCKED;
    }
    return switch (member.fate.status()) {
      case READY -> Dependencies.MET;
      case WAITING, MOVING -> Dependencies.COMING;
      case BLOCKED -> Dependencies.BLOCKED;
      case HELD_BACK -> member.dependencies;
      case MOVED, REFUSED, FAILED, SKIPPED -> Dependencies.STAYING;
    };
  }

  private Finding lacking(PlanName plan, PlanName earlier) {
    boolean selected = members.containsKey(earlier);
    return new Finding(
        Finding.Code.DEPENDENCY,
        null,
        "%s depends on %s, which %s"
            .formatted(
                plan,
                earlier,
                selected
                    ? "is not active at " + order.to()
                    : "is neither in this evacuation nor active at " + order.to()),
        (selected ? "see to " + earlier : "select " + earlier + " too")
            + ", then run the evacuation again; or, to go without it: "
            + Next.failover(plan, order.to()));
  }

  private void giveTurns(Set<PlanName> earlierTurns) {
    long free =
        order.dryRun()
            ? DRY_RUN_SLOTS
            : order.parallel()
                - members.values().stream().filter(member -> member.is(Status.MOVING)).count();
    // Those whose start may be in flight come first, and then those that are down.
    List<Member> due =
        members.values().stream()
            .filter(this::isDue)
            .sorted(
                Comparator.comparing((Member member) -> !earlierTurns.contains(member.line.plan()))
                    .thenComparing(member -> !member.fate.underWay()))
            .limit(Math.max(0, free))
            .toList();
    for (Member member : due) {
      turns.add(member.line.plan());
      if (!member.isUnasked()) {
        summon(member, Summons.Kind.RELEASE, null);
      } else if (member.line.group() == 0) {
        summon(member, Summons.Kind.GO, null);
      }
    }
  }

  private boolean isDue(Member member) {
    return order.dryRun()
        ? member.isUnasked()
        : member.is(Status.WAITING) && member.dependencies == Dependencies.MET;
  }

  /** A group goes when one of it has its turn, and only once all of it has been vetted. */
  private void summonGroup(List<Member> group) {
    boolean called =
        group.stream()
            .anyMatch(
                member ->
                    turns.contains(member.line.plan())
                        || member.record.answer().operation() != null);
    if (!called) {
      return;
    }
    List<Member> unasked = group.stream().filter(Member::isUnasked).toList();
    List<Member> unvetted =
        unasked.stream().filter(member -> !member.record.answer().isVetted()).toList();
    if (!unvetted.isEmpty()) {
      unvetted.forEach(member -> summon(member, Summons.Kind.VET, null));
      return;
    }
    // One that could not be promoted is taken down only if the others cannot go without that.
    boolean needsDevice = group.stream().anyMatch(Dispatcher::needsDevice);
    List<Member> going =
        unasked.stream()
            .filter(
                member ->
                    order.dryRun() || needsDevice || member.dependencies != Dependencies.STAYING)
            .toList();
    Set<PlanName> together =
        Stream.concat(going.stream(), group.stream().filter(Dispatcher::hasAgreed))
            .map(member -> member.line.plan())
            .collect(Collectors.toUnmodifiableSet());
    for (Member member : going) {
      boolean itsTurn = order.dryRun() || turns.contains(member.line.plan());
      summon(member, itsTurn ? Summons.Kind.GO : Summons.Kind.GO_AND_WAIT, together);
    }
  }

  private static boolean needsDevice(Member member) {
    return member.dependencies != Dependencies.STAYING && member.record.answer().needsDevice();
  }

  private static boolean hasAgreed(Member member) {
    return member.fate.underWay() || member.record.answer().kind() == Kind.FORESEEN;
  }

  private void summon(Member member, Summons.Kind kind, @Nullable Set<PlanName> together) {
    summonses.put(member.line.plan(), new Summons(kind, member.line, together));
  }

  private Round round() {
    Map<PlanName, Evacuee> changes = new LinkedHashMap<>();
    boolean open = evacuation.state().isOpen();
    boolean underWay = false;
    boolean frozen = false;
    for (Member member : members.values()) {
      Evacuee before = member.record;
      if (!open && !isFollowed(before)) {
        continue;
      }
      Evacuee after = recordOf(member, open);
      // A plan's own decision is about to write the record of one that is summoned.
      if (!after.equals(before) && !summonses.containsKey(member.line.plan())) {
        changes.put(member.line.plan(), after);
      }
      underWay |= member.fate.underWay();
      frozen |= member.state != null && member.state.phase() == Phase.FROZEN;
    }
    return new Round(
        changes, summonses, turns, open ? state(underWay) : evacuation.state(), underWay, frozen);
  }

  private static boolean isFollowed(Evacuee record) {
    return record.answer().operation() != null
        && !Set.of(Status.MOVED, Status.FAILED, Status.SKIPPED).contains(record.status());
  }

  private Evacuee recordOf(Member member, boolean open) {
    PlanState state = member.state;
    Operation operation = state == null ? null : state.operation();
    Fate fate = member.fate;
    if (!open && operation != null && (member.is(Status.WAITING) || member.is(Status.HELD_BACK))) {
      fate = new Fate(Status.BLOCKED, operation.obstacles(), true);
    }
    Evacuee before = member.record;
    return new Evacuee(
        fate.status(),
        fate.underWay() && state != null && state.ownership().owner() == null,
        fate.findings(),
        before.answer(),
        fate.status() == before.status() ? before.since() : scene.wallClock());
  }

  private State state(boolean underWay) {
    Collection<Member> all = members.values();
    if (!summonses.isEmpty()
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
