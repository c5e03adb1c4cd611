package io.fenceline.sim.scenario;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.state.Action;
import io.fenceline.engine.Node;
import io.fenceline.engine.port.Devices;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Plays steps, and says what each led to. The first is {@code start}, or {@code before-adoption}
 * for a scenario that is about adoption; both take the settings of a {@link Blueprint}. The
 * promises are checked throughout.
 */
public final class Scenario {
  /** How long things are left to happen after a command or a commit. */
  private static final Duration AFTERMATH = Duration.ofSeconds(3);

  private static final Duration ADOPTION = Duration.ofSeconds(10);
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Simulation sim;
  private final List<Plan> otherPlans = new ArrayList<>();
  private Blueprint blueprint;
  private MemoryStore.Snapshot snapshot = MemoryStore.Snapshot.EMPTY;
  private int historyShown;
  private int callsShown;
  private int haltsShown;

  public Scenario(String firstStep) {
    Words words = Words.of(firstStep);
    blueprint = Blueprint.DEFAULT.with(words.rest());
    sim = new Simulation(1, blueprint.sites());
    sim.world().setQuorum(Blueprint.PLAN, blueprint.quorum());
    // Started alone, so that the first leader does not depend on chance.
    sim.seat(Simulation.WITNESS).start();
    sim.timeline().run(Duration.ofSeconds(1));
    sim.seats().forEach(Seat::start);
    sim.timeline().run(AFTERMATH);
    if (words.verb().equals("start")) {
      sim.repository().commit(List.of(blueprint.plan()));
      sim.timeline().run(ADOPTION);
      historyShown = sim.history().size();
      callsShown = sim.chronicle().calls().size();
    }
  }

  /** Returns the step's own answer, then the history that it led to. */
  public List<String> play(String step) {
    Words words = Words.of(step);
    List<String> lines =
        new ArrayList<>(
            Commands.parse(words)
                .map(command -> submit(command, words))
                .orElseGet(() -> act(words)));
    sim.history()
        .subList(historyShown, sim.history().size())
        .forEach(entry -> lines.add("| " + Wording.of(entry)));
    sim.halts()
        .subList(haltsShown, sim.halts().size())
        .forEach(reason -> lines.add("a node halts: " + reason));
    historyShown = sim.history().size();
    haltsShown = sim.halts().size();
    return lines.stream().map(line -> line.replaceAll("op-[0-9a-f]{16}", "op-ID")).toList();
  }

  private List<String> submit(Command command, Words words) {
    List<String> answer = await(sim.submit(node(), command), Wording::of);
    sim.timeline().run(words.has("at-once") ? Duration.ZERO : AFTERMATH);
    return answer;
  }

  private List<String> act(Words words) {
    switch (words.verb()) {
      case "status" -> {
        return node().status(Blueprint.PLAN).map(Wording::of).orElse(List.of("no such plan"));
      }
      case "cluster" -> {
        return Wording.of(node().cluster());
      }
      case "preview" -> {
        List<Plan> plans =
            words.has("nothing") ? List.of() : withOtherPlans(blueprint.with(words.rest()));
        return node().repository().preview(plans).stream()
            .flatMap(preview -> Wording.of(preview).stream())
            .toList();
      }
      case "rollout" -> {
        return node().repository().rollout().map(Wording::of).stream().toList();
      }
      case "truth" -> {
        return List.of(
            sim.world().hosts().stream()
                .map(host -> Wording.of(host.instances().get(0)))
                .collect(Collectors.joining("; ")));
      }
      case "calls" -> {
        return List.of(calls(words.at(1)));
      }
      case "leases" -> {
        Node asked = words.value("node").map(this::node).orElseGet(this::node);
        return blueprint.sites().stream()
            .flatMap(
                site -> await(sim.lease(asked, site), lease -> List.of(Wording.of(lease))).stream())
            .toList();
      }
      case "lease-or-last" -> {
        return await(
            node(words.at(1)).leaseOrLast(Blueprint.PLAN, words.site()),
            answer -> List.of(Wording.of(answer.lease())));
      }
      case "quiet" -> {
        return List.of(writesDuring(Words.parseSeconds(words.at(1))) + " writes besides reports");
      }
      case "approve-commit" -> {
        return await(node().approveCommit(words.at(1), "admin", ""), Wording::of);
      }
      case "snapshot" -> snapshot = sim.store().snapshot();
      case "restore-snapshot" -> sim.restoreStore(snapshot, true);
      case "wait" -> sim.timeline().run(Words.parseSeconds(words.at(1)));
      case "commit", "force-push" -> commit(words);
      case "add-plan" -> addPlan(blueprint.with(words.rest()));
      default -> Happenings.cause(sim, words);
    }
    return List.of();
  }

  private void commit(Words words) {
    if (words.has("invalid")) {
      sim.repository().commitInvalid();
    } else if (words.has("nothing")) {
      sim.repository().commit(List.of());
    } else {
      blueprint =
          blueprint.with(words.rest().stream().filter(word -> !word.equals("at-once")).toList());
      Consumer<List<Plan>> push =
          words.verb().equals("commit") ? sim.repository()::commit : sim.repository()::rewrite;
      push.accept(withOtherPlans(blueprint));
    }
    sim.timeline().run(words.has("at-once") ? Simulation.POLL : AFTERMATH.multipliedBy(2));
  }

  /** Its promises are checked too, but every other step is about the first plan. */
  private void addPlan(Blueprint other) {
    sim.deploy(other.name(), other.initialOwner());
    sim.world().setQuorum(other.name(), other.quorum());
    otherPlans.add(other.plan());
    sim.repository().commit(withOtherPlans(blueprint));
    sim.timeline().run(ADOPTION);
  }

  private List<Plan> withOtherPlans(Blueprint first) {
    return Stream.concat(Stream.of(first.plan()), otherPlans.stream()).toList();
  }

  private long writesDuring(Duration length) {
    long before = sim.writesBesideReports();
    sim.timeline().run(length);
    return sim.writesBesideReports() - before;
  }

  /** Counts the calls to {@code SITE/TARGET} since calls were last counted. */
  private String calls(String target) {
    Map<Action, Long> counts =
        sim.chronicle().calls().subList(callsShown, sim.chronicle().calls().size()).stream()
            .filter(task -> target.equals(task.site() + "/" + task.target().name()))
            .collect(
                Collectors.groupingBy(Devices.Task::action, TreeMap::new, Collectors.counting()));
    callsShown = sim.chronicle().calls().size();
    // Routine checks are jittered, so only their order of magnitude is shown.
    Long checks = counts.remove(Action.CHECK);
    counts
        .keySet()
        .removeAll(List.of(Action.READINESS, Action.INSTALL_GATE, Action.PERMIT_STANDBY));
    return counts + (checks == null ? "" : ", and at most " + (checks + 9) / 10 * 10 + " checks");
  }

  private <T> List<String> await(CompletableFuture<T> answer, Function<T, List<String>> wording) {
    sim.timeline().runUntil(answer::isDone, PATIENCE);
    return answer
        .handle(
            (value, error) ->
                error == null
                    ? wording.apply(value)
                    : List.of("fails: " + requireNonNull(error.getCause()).getMessage()))
        .getNow(List.of("no answer"));
  }

  private Node node(String name) {
    return sim.seat(new NodeName(name)).node().orElseThrow();
  }

  private Node node() {
    return sim.seat(Simulation.WITNESS)
        .node()
        .or(() -> sim.seats().stream().flatMap(seat -> seat.node().stream()).findFirst())
        .orElseThrow();
  }
}
