package io.fenceline.sim;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Several plans that dc1 owns, and an operator who evacuates them. */
abstract class EvacuationFixture extends SimulationFixture {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);

  private final List<String> trace = new ArrayList<>();

  /**
   * Each plan is given as the settings of a {@code PlanTemplate}. Only those that share the BMC
   * have one.
   */
  void adopt(List<String> plans) {
    List<PlanTemplate> blueprints =
        plans.stream()
            .map(words -> words.contains("shared=") ? words : words + " targets=db,edge")
            .map(words -> PlanTemplate.DEFAULT.with(List.of(words.split(" ", -1))))
            .toList();
    sim = new Simulation(1, blueprints.get(0).sites());
    blueprints.stream()
        .map(PlanTemplate::name)
        .filter(name -> !name.equals(PlanTemplate.PLAN))
        .forEach(name -> sim.deploy(name, DC1));
    sim.repository().commit(blueprints.stream().map(PlanTemplate::plan).toList());
    startNodes(6);
    blueprints.forEach(plan -> assertThat(owner(plan.name().value())).isEqualTo(DC1));
    trace.clear();
    sim.monitor().traceTo(trace::add);
  }

  void loseTheSite() {
    sim.world().host(DC1).cutMains();
    runSeconds(5);
  }

  void database(String plan, DeviceBehavior behavior) {
    sim.world().at(new PlanName(plan), DC1).setBehavior(PlanTemplate.DATABASE, behavior);
  }

  Reply submit(String options) {
    List<String> words = List.of(options.split(" ", -1));
    Function<String, Optional<String>> value =
        key ->
            words.stream()
                .filter(word -> word.startsWith(key + "="))
                .map(word -> word.substring(key.length() + 1))
                .findFirst();
    SiteName from = value.apply("from").map(SiteName::new).orElse(DC1);
    EvacuationOrder order =
        EvacuationOrder.of(from, value.apply("to").map(SiteName::new).orElse(DC2))
            .withSelector(value.apply("selector").orElse(""))
            .withPlanned(words.contains("planned"))
            .withDryRun(words.contains("dry-run"))
            .withAcceptDataLoss(words.contains("accept-data-loss"))
            .withMaxLossBytes(value.apply("max-loss").map(Long::valueOf).orElse(null))
            .withAttestation(words.contains("attest") ? List.of(from) : List.of(), "it is dark")
            .withParallel(
                value
                    .apply("parallel")
                    .map(Integer::valueOf)
                    .orElse(EvacuationOrder.DEFAULT_PARALLEL))
            .withAcceptUnknownLoss(words.contains("accept-unknown-loss"));
    return result(sim.submitEvacuation(node(), new Command.Evacuate(order)));
  }

  /** Returns when it has ended or is blocked. */
  EvacuationStatus evacuate(String options) {
    Reply reply = submit(options);
    assertThat(reply.kind()).as(reply.message()).isEqualTo(Reply.Kind.ACCEPTED);
    return await(reply.operation(), state -> state != Evacuation.State.RUNNING);
  }

  EvacuationStatus ended(OperationId id) {
    return await(id, state -> !state.isOpen());
  }

  void cancel(OperationId id) {
    assertThat(result(sim.submitEvacuation(node(), new Command.CancelEvacuation(id))).kind())
        .isEqualTo(Reply.Kind.ACCEPTED);
  }

  void byHand(String plan, Command command) {
    Reply reply = result(sim.submit(node(), new PlanName(plan), command));
    assertThat(reply.kind()).as(reply.message()).isEqualTo(Reply.Kind.ACCEPTED);
  }

  EvacuationStatus status(OperationId id) {
    return node().evacuation(id, 0).orElseThrow();
  }

  static List<String> results(EvacuationStatus status) {
    return status.plans().stream().map(row -> row.plan() + " " + row.status()).toList();
  }

  static EvacuationStatus.Row row(EvacuationStatus status, String plan) {
    return status.plans().stream()
        .filter(row -> row.plan().value().equals(plan))
        .findFirst()
        .orElseThrow();
  }

  /** The entries of these kinds since adoption, of all plans, in the store's order. */
  List<String> eventsInOrder(Event... events) {
    Pattern entry =
        Pattern.compile(
            " (\\w+): (" + Stream.of(events).map(Event::name).collect(joining("|")) + ") ");
    return trace.stream()
        .map(entry::matcher)
        .filter(Matcher::find)
        .map(found -> found.group(1) + " " + found.group(2))
        .toList();
  }

  /** The most plans that were ever between this event and their completion. */
  int maxConcurrent(Event opening) {
    int now = 0;
    int most = 0;
    for (String line : eventsInOrder(opening, Event.COMPLETED)) {
      now += line.endsWith("COMPLETED") ? -1 : 1;
      most = Math.max(most, now);
    }
    return most;
  }

  SiteName owner(String plan) {
    return sim.state(new PlanName(plan)).orElseThrow().ownership().owner();
  }

  <T> T result(CompletableFuture<T> answer) {
    assertThat(sim.timeline().runUntil(answer::isDone, TIMEOUT)).isTrue();
    return answer.join();
  }

  private EvacuationStatus await(OperationId id, Predicate<Evacuation.State> wanted) {
    for (int second = 0; second < TIMEOUT.toSeconds(); second++) {
      runSeconds(1);
      Optional<EvacuationStatus> seen =
          sim.simNode(Simulation.WITNESS).node().flatMap(node -> node.evacuation(id, 0));
      if (seen.isPresent() && wanted.test(seen.get().state())) {
        return seen.get();
      }
    }
    throw new AssertionError(status(id) + "\n" + String.join("\n", trace));
  }
}
