package io.fenceline.core.evacuation;

import static java.util.Objects.requireNonNull;

import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Selects the plans of an evacuation, and puts them in order. The leader does this once, when it
 * accepts the command.
 *
 * @param refusal why there can be no such evacuation
 */
public record EvacuationPlanner(
    EvacuationManifest manifest, List<Finding> warnings, @Nullable Reply refusal) {

  /**
   * Selects among all the plans in force.
   *
   * @param unreadable the plans that might be selected, if their records could be read
   */
  public static EvacuationPlanner of(
      EvacuationOrder order, List<PlanState> inForce, List<PlanName> unreadable) {
    List<SiteName> named = new ArrayList<>(List.of(order.from(), order.to()));
    named.addAll(order.attested());
    for (SiteName site : named) {
      if (inForce.stream().noneMatch(state -> state.plan().sites().containsKey(site))) {
        return notFound(Code.NO_SUCH_SITE, "no plan has a site named " + site);
      }
    }
    Selector selector = Selector.parse(order.selector());
    List<PlanState> matching =
        inForce.stream()
            .filter(state -> state.plan().sites().containsKey(order.from()))
            .filter(state -> selector.matches(state.plan()))
            .toList();
    Map<PlanName, PlanState> selected = new TreeMap<>();
    matching.stream()
        .filter(state -> isLeaving(order, state))
        .forEach(state -> selected.put(state.plan().name(), state));
    List<Finding> warnings = new ArrayList<>(frozenPlansWarning(matching));
    if (!unreadable.isEmpty()) {
      warnings.add(EvacuationFindings.unreadablePlans(unreadable));
    }
    if (selected.isEmpty() && !warnings.isEmpty()) {
      return refused(Reply.refused(warnings));
    }
    // If the plans are at the destination already, running the command again succeeds.
    if (selected.isEmpty() && matching.stream().noneMatch(state -> state.isOwner(order.to()))) {
      return notFound(
          Code.NO_SUCH_PLAN,
          order.from()
              + " owns no plan"
              + (order.selector().isEmpty() ? "" : " that matches " + order.selector()));
    }
    if (selected.size() > EvacuationManifest.MAX_PLANS) {
      return refused(Reply.refused(EvacuationFindings.tooManyPlans(order.from(), selected.size())));
    }
    return ordered(order, selected, warnings);
  }

  /** Whether the old site owns the plan, or owned it before a failover that has not finished. */
  private static boolean isLeaving(EvacuationOrder order, PlanState state) {
    Operation operation = state.operation();
    return state.isOwner(order.from())
        || (operation != null
            && (order.from().equals(operation.from())
                || order.from().equals(state.ownership().lastOwner()))
            && (state.ownership().owner() == null || state.isOwner(order.to())));
  }

  private static List<Finding> frozenPlansWarning(List<PlanState> matching) {
    List<PlanName> frozen =
        matching.stream()
            .filter(state -> state.phase() == Phase.FROZEN)
            .map(state -> state.plan().name())
            .toList();
    return frozen.isEmpty() ? List.of() : List.of(EvacuationFindings.frozenPlans(frozen));
  }

  private static EvacuationPlanner ordered(
      EvacuationOrder order, Map<PlanName, PlanState> selected, List<Finding> warnings) {
    Map<PlanName, Integer> waves = waves(selected);
    if (waves.size() < selected.size()) {
      // No commit has a cycle. But if a change to one plan is held, its older version stays in
      // force, and can form a cycle with the newer versions of others.
      List<PlanName> stuck =
          selected.keySet().stream().filter(plan -> !waves.containsKey(plan)).toList();
      return refused(Reply.refused(EvacuationFindings.dependencyCycle(stuck)));
    }
    Map<PlanName, Integer> groups = order.planned() ? Map.of() : groups(order.from(), selected);
    List<EvacuationManifest.Line> lines = new ArrayList<>();
    selected.forEach(
        (plan, state) ->
            lines.add(
                new EvacuationManifest.Line(
                    plan,
                    state.generation(),
                    requireNonNull(waves.get(plan)),
                    groups.getOrDefault(plan, 0))));
    // All plans of a group are revoked when the first one goes, so they are kept next to
    // each other.
    lines.sort(
        Comparator.comparingInt(EvacuationManifest.Line::wave)
            .thenComparingInt(EvacuationManifest.Line::group));
    return new EvacuationPlanner(new EvacuationManifest(List.copyOf(lines)), warnings, null);
  }

  /**
   * Numbers the plans by their depth in {@code depends_on}. A plan that is on a cycle, or depends
   * on one, is left out.
   */
  private static Map<PlanName, Integer> waves(Map<PlanName, PlanState> selected) {
    Map<PlanName, List<PlanName>> dependents = new HashMap<>();
    Map<PlanName, Integer> awaited = new HashMap<>();
    selected.forEach(
        (plan, state) ->
            state.plan().dependsOn().stream()
                .filter(selected::containsKey)
                .forEach(
                    earlier -> {
                      dependents.computeIfAbsent(earlier, none -> new ArrayList<>()).add(plan);
                      awaited.merge(plan, 1, Integer::sum);
                    }));
    Map<PlanName, Integer> waves = new HashMap<>();
    List<PlanName> wave =
        selected.keySet().stream().filter(plan -> !awaited.containsKey(plan)).toList();
    for (int number = 1; !wave.isEmpty(); number++) {
      List<PlanName> next = new ArrayList<>();
      for (PlanName plan : wave) {
        waves.put(plan, number);
        for (PlanName later : dependents.getOrDefault(plan, List.of())) {
          if (awaited.merge(later, -1, Integer::sum) == 0) {
            next.add(later);
          }
        }
      }
      wave = next;
    }
    return waves;
  }

  /** Numbers the sets of plans that shared fences join, directly or through one another. */
  private static Map<PlanName, Integer> groups(SiteName from, Map<PlanName, PlanState> selected) {
    Map<String, List<PlanName>> deviceUsers = new HashMap<>();
    selected.forEach(
        (plan, state) ->
            sharedFences(state, from)
                .forEach(
                    device ->
                        deviceUsers.computeIfAbsent(device, none -> new ArrayList<>()).add(plan)));
    Map<PlanName, Integer> groups = new HashMap<>();
    int number = 0;
    for (PlanState first : selected.values()) {
      Deque<String> devices = new ArrayDeque<>(sharedFences(first, from));
      if (!devices.isEmpty() && !groups.containsKey(first.plan().name())) {
        number++;
        while (!devices.isEmpty()) {
          for (PlanName plan :
              Objects.requireNonNullElse(deviceUsers.remove(devices.pop()), List.<PlanName>of())) {
            groups.put(plan, number);
            devices.addAll(sharedFences(requireNonNull(selected.get(plan)), from));
          }
        }
      }
    }
    return groups;
  }

  private static List<String> sharedFences(PlanState state, SiteName site) {
    return state.plan().site(site).sharedFences().stream().map(Target::device).toList();
  }

  private static EvacuationPlanner notFound(Code code, String message) {
    return refused(Reply.notFound(new Finding(code, null, message, Remedy.status())));
  }

  private static EvacuationPlanner refused(Reply reply) {
    return new EvacuationPlanner(new EvacuationManifest(List.of()), List.of(), reply);
  }
}
