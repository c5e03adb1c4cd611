package io.fenceline.core.evacuation;

import static java.util.Objects.requireNonNull;

import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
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
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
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
   * @param contexts is asked only about the plans that go to a zone
   */
  public static EvacuationPlanner of(
      EvacuationOrder order,
      List<PlanState> inForce,
      List<PlanName> unreadable,
      Function<PlanState, PlanContext> contexts) {
    List<SiteName> named = new ArrayList<>(List.of(order.from(), order.to()));
    named.addAll(order.attested());
    for (SiteName site : named) {
      if (inForce.stream()
          .allMatch(state -> EvacuationOrder.sitesNamed(site, state.plan()).isEmpty())) {
        return notFound(Code.NO_SUCH_SITE, "no plan has a site or zone named " + site);
      }
    }
    Selector selector = Selector.parse(order.selector());
    List<PlanState> matching =
        inForce.stream()
            .filter(state -> !order.sources(state.plan()).isEmpty())
            .filter(state -> selector.matches(state.plan()))
            .toList();
    Map<PlanName, PlanState> selected = new TreeMap<>();
    matching.stream()
        .filter(state -> siteToLeave(order, state).isPresent())
        .forEach(state -> selected.put(state.plan().name(), state));
    List<Finding> warnings = new ArrayList<>(frozenPlansWarning(matching));
    if (!unreadable.isEmpty()) {
      warnings.add(EvacuationFindings.unreadablePlans(unreadable));
    }
    if (selected.isEmpty() && !warnings.isEmpty()) {
      return refused(Reply.refused(warnings));
    }
    // If the plans are at the destination already, running the command again succeeds.
    if (selected.isEmpty()
        && matching.stream()
            .noneMatch(state -> destinations(order, state).stream().anyMatch(state::isOwner))) {
      return notFound(
          Code.NO_SUCH_PLAN,
          order.from()
              + " owns no plan"
              + (order.selector().isEmpty() ? "" : " that matches " + order.selector()));
    }
    if (selected.size() > EvacuationManifest.MAX_PLANS) {
      return refused(Reply.refused(EvacuationFindings.tooManyPlans(order.from(), selected.size())));
    }
    for (PlanState state : selected.values()) {
      // A plan that has no such site or zone at all is refused in its turn, and the others move.
      if (destinations(order, state).isEmpty()
          && !EvacuationOrder.sitesNamed(order.to(), state.plan()).isEmpty()) {
        return refused(
            Reply.refused(
                EvacuationFindings.destinationInsideZone(
                    state.plan().name(), order.from(), order.to())));
      }
    }
    return ordered(order, selected, warnings, contexts);
  }

  /** The evacuated site that owns the plan, or owned it before a failover that has not finished. */
  private static Optional<SiteName> siteToLeave(EvacuationOrder order, PlanState state) {
    List<SiteName> sources = order.sources(state.plan());
    Operation operation = state.operation();
    SiteName owner = state.ownership().owner();
    boolean onItsWay = owner == null || destinations(order, state).contains(owner);
    Stream<@Nullable SiteName> holders =
        operation != null && onItsWay
            ? Stream.of(operation.from(), state.ownership().lastOwner())
            : Stream.of(owner);
    return holders.flatMap(Stream::ofNullable).filter(sources::contains).findFirst();
  }

  /** The sites that the order's destination stands for, without any that is being evacuated. */
  private static List<SiteName> destinations(EvacuationOrder order, PlanState state) {
    List<SiteName> sites = new ArrayList<>(EvacuationOrder.sitesNamed(order.to(), state.plan()));
    sites.removeAll(order.sources(state.plan()));
    return sites;
  }

  /**
   * The site of the destination zone that a plan goes to. A failover that is already going there is
   * not redirected. Null if the order names a site, or the zone has none that may be chosen.
   */
  private static @Nullable SiteName chooseInZone(
      EvacuationOrder order, PlanState state, Function<PlanState, PlanContext> contexts) {
    List<SiteName> sites = destinations(order, state);
    if (sites.isEmpty() || sites.contains(order.to())) {
      return null;
    }
    Operation operation = state.operation();
    if (operation != null && sites.contains(operation.to())) {
      return operation.to();
    }
    PlanContext context = contexts.apply(state);
    return Destinations.bestFirst(
            context, sites.stream().map(context::at).toList(), !order.attested().isEmpty())
        .stream()
        .map(SiteEvidence::name)
        .findFirst()
        .orElse(null);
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
      EvacuationOrder order,
      Map<PlanName, PlanState> selected,
      List<Finding> warnings,
      Function<PlanState, PlanContext> contexts) {
    Map<PlanName, Integer> waves = waves(selected);
    if (waves.size() < selected.size()) {
      // No commit has a cycle. But if a change to one plan is held, its older version stays in
      // force, and can form a cycle with the newer versions of others.
      List<PlanName> stuck =
          selected.keySet().stream().filter(plan -> !waves.containsKey(plan)).toList();
      return refused(Reply.refused(EvacuationFindings.dependencyCycle(stuck)));
    }
    Map<PlanName, Integer> groups = order.planned() ? Map.of() : groups(order, selected);
    List<EvacuationManifest.Line> lines = new ArrayList<>();
    selected.forEach(
        (plan, state) ->
            lines.add(
                new EvacuationManifest.Line(
                    plan,
                    state.generation(),
                    requireNonNull(waves.get(plan)),
                    groups.getOrDefault(plan, 0),
                    chooseInZone(order, state, contexts))));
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
  private static Map<PlanName, Integer> groups(
      EvacuationOrder order, Map<PlanName, PlanState> selected) {
    Map<String, List<PlanName>> deviceUsers = new HashMap<>();
    selected.forEach(
        (plan, state) ->
            sharedFences(state, order)
                .forEach(
                    device ->
                        deviceUsers.computeIfAbsent(device, none -> new ArrayList<>()).add(plan)));
    Map<PlanName, Integer> groups = new HashMap<>();
    int number = 0;
    for (PlanState first : selected.values()) {
      Deque<String> devices = new ArrayDeque<>(sharedFences(first, order));
      if (!devices.isEmpty() && !groups.containsKey(first.plan().name())) {
        number++;
        while (!devices.isEmpty()) {
          for (PlanName plan :
              Objects.requireNonNullElse(deviceUsers.remove(devices.pop()), List.<PlanName>of())) {
            groups.put(plan, number);
            devices.addAll(sharedFences(requireNonNull(selected.get(plan)), order));
          }
        }
      }
    }
    return groups;
  }

  private static List<String> sharedFences(PlanState state, EvacuationOrder order) {
    SiteName site = siteToLeave(order, state).orElseThrow();
    return state.plan().site(site).sharedFences().stream().map(Target::device).toList();
  }

  private static EvacuationPlanner notFound(Code code, String message) {
    return refused(Reply.notFound(new Finding(code, null, message, Remedy.status())));
  }

  private static EvacuationPlanner refused(Reply reply) {
    return new EvacuationPlanner(new EvacuationManifest(List.of()), List.of(), reply);
  }
}
