package io.fenceline.sim;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Reply;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.engine.Node;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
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
abstract class OnAnEstate {
  static final SiteName DC1 = new SiteName("dc1");
  static final SiteName DC2 = new SiteName("dc2");
  private static final Duration A_WHILE = Duration.ofMinutes(3);

  Simulation sim;
  private final List<String> trace = new ArrayList<>();

  /** Each plan is written as a blueprint's words. Only those that share the BMC have one. */
  void adopt(List<String> plans) {
    sim = new Simulation(1, Blueprint.DEFAULT.sites());
    List<Blueprint> blueprints =
        plans.stream()
            .map(words -> words.contains("shared=") ? words : words + " targets=db,edge")
            .map(words -> Blueprint.DEFAULT.with(List.of(words.split(" ", -1))))
            .toList();
    blueprints.stream()
        .map(Blueprint::name)
        .filter(name -> !name.equals(Blueprint.PLAN))
        .forEach(name -> sim.deploy(name, DC1));
    sim.repository().commit(blueprints.stream().map(Blueprint::plan).toList());
    sim.seat(Simulation.WITNESS).start();
    pass(1);
    sim.seats().forEach(Seat::start);
    pass(6);
    blueprints.forEach(plan -> assertThat(owner(plan.name().value())).isEqualTo(DC1));
    trace.clear();
    sim.chronicle().traceTo(trace::add);
  }

  void loseTheSite() {
    sim.world().host(DC1).cutMains();
    pass(5);
  }

  void database(String plan, Health health) {
    sim.world().at(new PlanName(plan), DC1).setHealth(Blueprint.DATABASE, health);
  }

  Reply submit(String options) {
    List<String> words = List.of(options.split(" ", -1));
    Function<String, Optional<String>> value =
        key ->
            words.stream()
                .filter(word -> word.startsWith(key + "="))
                .map(word -> word.substring(key.length() + 1))
                .findFirst();
    EvacuationOrder order =
        new EvacuationOrder(
            DC1,
            value.apply("to").map(SiteName::new).orElse(DC2),
            value.apply("selector").orElse(""),
            words.contains("planned"),
            words.contains("dry-run"),
            words.contains("accept-data-loss"),
            value.apply("max-loss").map(Long::valueOf).orElse(null),
            words.contains("attest") ? List.of(DC1) : List.of(),
            "it is dark",
            value.apply("parallel").map(Integer::valueOf).orElse(EvacuationOrder.DEFAULT_PARALLEL),
            words.contains("accept-unknown-loss"));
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
  List<String> told(Event... events) {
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
  int mostAtOnce(Event opening) {
    int now = 0;
    int most = 0;
    for (String line : told(opening, Event.COMPLETED)) {
      now += line.endsWith("COMPLETED") ? -1 : 1;
      most = Math.max(most, now);
    }
    return most;
  }

  SiteName owner(String plan) {
    return sim.state(new PlanName(plan)).orElseThrow().ownership().owner();
  }

  Node node() {
    return sim.seat(Simulation.WITNESS).node().orElseThrow();
  }

  void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }

  <T> T result(CompletableFuture<T> answer) {
    assertThat(sim.timeline().runUntil(answer::isDone, A_WHILE)).isTrue();
    return answer.join();
  }

  private EvacuationStatus await(OperationId id, Predicate<Evacuation.State> wanted) {
    for (int second = 0; second < A_WHILE.toSeconds(); second++) {
      pass(1);
      Optional<EvacuationStatus> seen =
          sim.seat(Simulation.WITNESS).node().flatMap(node -> node.evacuation(id, 0));
      if (seen.isPresent() && wanted.test(seen.get().state())) {
        return seen.get();
      }
    }
    throw new AssertionError(status(id) + "\n" + String.join("\n", trace));
  }
}
