package io.fenceline.sim.scenario;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.Node;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.Action;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.promises.DryRunPromise;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimRoutes;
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
 * for a scenario that is about adoption; both take the settings of a {@link PlanTemplate}. The
 * promises are checked throughout.
 */
public final class Scenario {
  /** How long things are left to happen after a command or a commit. */
  private static final Duration SETTLE_TIME = Duration.ofSeconds(3);

  private static final Duration ADOPTION_TIME = Duration.ofSeconds(10);
  private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(30);

  private final Simulation sim;
  private final List<Plan> otherPlans = new ArrayList<>();
  private PlanTemplate template;
  private MemoryStore.Snapshot snapshot = MemoryStore.Snapshot.EMPTY;
  private int historyShown;
  private int callsShown;
  private int haltsShown;

  /**
   * The step before this one without the word {@code dry-run}, and its result, if it was a dry run.
   */
  private Map<List<String>, DryRun> lastDryRun = Map.of();

  public Scenario(String firstStep) {
    StepWords words = StepWords.of(firstStep);
    template = PlanTemplate.DEFAULT.with(words.rest());
    sim = new Simulation(1, template.sites());
    sim.world().setQuorum(PlanTemplate.PLAN, template.quorum());
    // Started alone, so that the first leader does not depend on chance.
    sim.simNode(Simulation.WITNESS).start();
    sim.timeline().run(Duration.ofSeconds(1));
    sim.simNodes().forEach(SimNode::start);
    sim.timeline().run(SETTLE_TIME);
    if (words.verb().equals("start")) {
      sim.repository().commit(List.of(template.plan()));
      sim.timeline().run(ADOPTION_TIME);
      historyShown = sim.history().size();
      callsShown = sim.monitor().calls().size();
    }
  }

  /** Returns the step's own answer, then the history that it led to. */
  public List<String> play(String step) {
    StepWords words = StepWords.of(step);
    List<String> lines =
        new ArrayList<>(
            CommandSteps.parse(words)
                .map(command -> submit(command, words))
                .orElseGet(() -> act(words)));
    sim.history()
        .subList(historyShown, sim.history().size())
        .forEach(entry -> lines.add("| " + TranscriptFormat.of(entry)));
    sim.halts()
        .subList(haltsShown, sim.halts().size())
        .forEach(reason -> lines.add("a node halts: " + reason));
    historyShown = sim.history().size();
    haltsShown = sim.halts().size();
    return lines.stream().map(line -> line.replaceAll("op-[0-9a-f]{16}", "op-ID")).toList();
  }

  /** A command that directly follows its own dry run is compared with that. */
  private List<String> submit(Command command, StepWords words) {
    DryRun foretold = lastDryRun.get(words.all());
    DryRunPromise promise =
        foretold == null ? null : new DryRunPromise(sim, PlanTemplate.PLAN, foretold);
    CompletableFuture<Reply> pending = sim.submit(node(), command);
    List<String> answer = await(pending, TranscriptFormat::of);
    sim.timeline().run(words.has("at-once") ? Duration.ZERO : SETTLE_TIME);

    Reply reply = pending.exceptionally(failure -> null).getNow(null);
    if (reply != null && promise != null && promise.hasStopped(reply)) {
      promise.checkNothingUnforeseen(reply);
      promise.checkNothingMissing(reply);
    }
    lastDryRun =
        reply == null || reply.dryRun() == null
            ? Map.of()
            : Map.of(
                words.all().stream().filter(word -> !word.equals("dry-run")).toList(),
                reply.dryRun());
    return answer;
  }

  private List<String> act(StepWords words) {
    lastDryRun = Map.of();
    switch (words.verb()) {
      case "status" -> {
        return node()
            .status(PlanTemplate.PLAN)
            .map(TranscriptFormat::of)
            .orElse(List.of("no such plan"));
      }
      case "advice" -> {
        return TranscriptFormat.advice(node().status(PlanTemplate.PLAN).orElseThrow());
      }
      case "cluster" -> {
        return TranscriptFormat.of(node().cluster());
      }
      case "preview" -> {
        List<Plan> plans =
            words.has("nothing") ? List.of() : withOtherPlans(template.with(words.rest()));
        return node().repository().preview(plans).stream()
            .flatMap(preview -> TranscriptFormat.of(preview).stream())
            .toList();
      }
      case "rollout" -> {
        return node().repository().rollout().map(TranscriptFormat::of).stream().toList();
      }
      case "truth" -> {
        return List.of(
            sim.world().hosts().stream()
                .map(host -> TranscriptFormat.of(host.instances().get(0)))
                .collect(Collectors.joining("; ")));
      }
      case "refused" -> {
        SimInstance shielded = sim.world().at(PlanTemplate.PLAN, words.site());
        return List.of(
            words.site()
                + " refuses "
                + template.sites().stream().filter(shielded::refuses).toList());
      }
      case "commits" -> {
        return TranscriptFormat.commits(
            sim.store().planState(PlanTemplate.PLAN).replication(), sim.world().hosts());
      }
      case "routes" -> {
        SimRoutes routes = sim.world().routes(PlanTemplate.PLAN);
        return List.of(
            "the pooler points at %s%s; the address is on %s"
                .formatted(
                    routes.poolerPointsAt(),
                    routes.heldSince() == null ? "" : " and holds its clients",
                    routes.withAddress()));
      }
      case "calls" -> {
        return List.of(calls(words.at(1)));
      }
      case "leases" -> {
        Node asked = words.value("node").map(this::node).orElseGet(this::node);
        return template.sites().stream()
            .flatMap(
                site ->
                    await(sim.lease(asked, site), lease -> List.of(TranscriptFormat.of(lease)))
                        .stream())
            .toList();
      }
      case "lease-or-last" -> {
        return await(
            node(words.at(1)).leaseOrLast(PlanTemplate.PLAN, words.site()),
            answer -> List.of(TranscriptFormat.of(answer.lease())));
      }
      case "quiet" -> {
        return List.of(
            writesDuring(StepWords.parseSeconds(words.at(1))) + " writes besides reports");
      }
      case "approve-commit" -> {
        return await(node().approveCommit(words.at(1), "admin", ""), TranscriptFormat::of);
      }
      case "snapshot" -> snapshot = sim.store().snapshot();
      case "restore-snapshot" -> sim.restoreStore(snapshot, true);
      case "wait" -> sim.timeline().run(StepWords.parseSeconds(words.at(1)));
      case "wait-for-hold" ->
          sim.timeline()
              .runUntil(
                  () -> sim.world().routes(PlanTemplate.PLAN).heldSince() != null, ANSWER_TIMEOUT);
      case "commit", "force-push" -> commit(words);
      case "add-plan" -> addPlan(template.with(words.rest()));
      default -> FaultSteps.apply(sim, words);
    }
    return List.of();
  }

  private void commit(StepWords words) {
    if (words.has("invalid")) {
      sim.repository().commitInvalid();
    } else if (words.has("nothing")) {
      sim.repository().commit(List.of());
    } else {
      template =
          template.with(words.rest().stream().filter(word -> !word.equals("at-once")).toList());
      Consumer<List<Plan>> push =
          words.verb().equals("commit") ? sim.repository()::commit : sim.repository()::rewrite;
      push.accept(withOtherPlans(template));
    }
    sim.timeline()
        .run(words.has("at-once") ? Simulation.GIT_POLL_INTERVAL : SETTLE_TIME.multipliedBy(2));
  }

  /** Its promises are checked too, but every other step is about the first plan. */
  private void addPlan(PlanTemplate other) {
    sim.deploy(other.name(), other.initialOwner());
    sim.world().setQuorum(other.name(), other.quorum());
    otherPlans.add(other.plan());
    sim.repository().commit(withOtherPlans(template));
    sim.timeline().run(ADOPTION_TIME);
  }

  private List<Plan> withOtherPlans(PlanTemplate first) {
    return Stream.concat(Stream.of(first.plan()), otherPlans.stream()).toList();
  }

  private long writesDuring(Duration length) {
    long before = sim.writesExceptHeartbeats();
    sim.timeline().run(length);
    return sim.writesExceptHeartbeats() - before;
  }

  /** Counts the calls to {@code SITE/TARGET} since calls were last counted. */
  private String calls(String target) {
    Map<Action, Long> counts =
        sim.monitor().calls().subList(callsShown, sim.monitor().calls().size()).stream()
            .filter(task -> target.equals(task.site() + "/" + task.target().name()))
            .collect(
                Collectors.groupingBy(Devices.Task::action, TreeMap::new, Collectors.counting()));
    callsShown = sim.monitor().calls().size();
    // Routine checks are jittered, so only their order of magnitude is shown.
    Long checks = counts.remove(Action.CHECK);
    counts
        .keySet()
        .removeAll(
            List.of(
                Action.READ_COMMITS,
                Action.MAINTAIN_REPLICATION,
                Action.READINESS,
                Action.INSTALL_GATE,
                Action.PERMIT_STANDBY));
    return counts + (checks == null ? "" : ", and at most " + (checks + 9) / 10 * 10 + " checks");
  }

  private <T> List<String> await(CompletableFuture<T> answer, Function<T, List<String>> format) {
    sim.timeline().runUntil(answer::isDone, ANSWER_TIMEOUT);
    return answer
        .handle(
            (value, error) ->
                error == null
                    ? format.apply(value)
                    : List.of("fails: " + requireNonNull(error.getCause()).getMessage()))
        .getNow(List.of("no answer"));
  }

  private Node node(String name) {
    return sim.simNode(new NodeName(name)).node().orElseThrow();
  }

  private Node node() {
    return sim.simNode(Simulation.WITNESS)
        .node()
        .or(() -> sim.simNodes().stream().flatMap(simNode -> simNode.node().stream()).findFirst())
        .orElseThrow();
  }
}
