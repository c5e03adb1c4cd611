package io.fenceline.engine.nodequery;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.api.SiteReadings;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a {@link NodeQuery} to every node that may have to operate some targets, and gathers the
 * answers. It serves {@link NodeApi#readings} and {@link NodeApi#diagnose}, on any thread.
 */
public final class NodeQueries {
  private static final int MAX_CONCURRENT_READS = 32;
  private static final int MAX_CONCURRENT_DIAGNOSES = 4;

  /** Keeps a node's answer within one record, and half of its routine threads free. */
  private static final int MAX_TARGETS_PER_DIAGNOSIS = 64;

  /** Its diagnosis takes many queries, and gives a long answer, so it counts as several targets. */
  private static final int REPLICATED_WORKLOAD_WEIGHT = 4;

  private static final Duration ANSWER_TIMEOUT = NodeQuery.MAX_READ_TIME.plusSeconds(3);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

  /** One target, to be tried by one node. */
  private record Question(Plan plan, Site site, Target target, NodeName node) {
    TargetRef ref() {
      return new TargetRef(plan.name(), site.name(), target.name());
    }
  }

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final Supplier<Optional<String>> outage;
  private final Semaphore readSlots = new Semaphore(MAX_CONCURRENT_READS);
  private final Semaphore diagnosisSlots = new Semaphore(MAX_CONCURRENT_DIAGNOSES);

  /** The supplier says why the store is out of reach, if it is. */
  public NodeQueries(Store store, Loop loop, Mirror mirror, Supplier<Optional<String>> outage) {
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.outage = outage;
  }

  /** Reads a site's targets, or one level's. Empty if there is no such plan, site or level. */
  public CompletableFuture<Optional<SiteReadings>> read(
      PlanName name, SiteName siteName, @Nullable Integer level) {
    Plan plan = stateInForce(name).map(PlanState::plan).orElse(null);
    Site site = plan == null ? null : plan.sites().get(siteName);
    if (plan == null || site == null || site.levels(level).isEmpty()) {
      return CompletableFuture.completedFuture(Optional.empty());
    }
    if (!readSlots.tryAcquire()) {
      return tooMany(MAX_CONCURRENT_READS + " checks");
    }
    List<Question> questions = new ArrayList<>();
    for (Target target :
        level == null ? site.readableTargets() : site.levels(level).get(0).targets()) {
      questions.addAll(questions(plan, site, target, List.of(target.runOn())));
    }
    return ask(NodeQuery.Kind.READ, questions)
        .thenApply(round -> Optional.of(new SiteReadings(name, siteName, readings(round))))
        .whenComplete((readings, failure) -> readSlots.release());
  }

  /** Diagnoses as many of the plans, from the first, as fit in one query. */
  public CompletableFuture<DiagnosisResults> diagnose(List<PlanName> names) {
    if (!diagnosisSlots.tryAcquire()) {
      return tooMany(MAX_CONCURRENT_DIAGNOSES + " examinations");
    }
    List<Plan> plans = new ArrayList<>();
    List<Question> questions = new ArrayList<>();
    int targets = 0;
    boolean more = false;
    for (PlanName name : names) {
      PlanState state = stateInForce(name).orElse(null);
      if (state == null) {
        continue;
      }
      Collection<Site> sites = state.plan().sites().values();
      targets +=
          sites.stream()
              .flatMap(site -> targetsToDiagnose(state, site).stream())
              .mapToInt(target -> target.can(Ability.REPLICATION) ? REPLICATED_WORKLOAD_WEIGHT : 1)
              .sum();
      more = targets > MAX_TARGETS_PER_DIAGNOSIS && !plans.isEmpty();
      if (more) {
        break;
      }
      plans.add(state.plan());
      for (Site site : sites) {
        for (Target target : targetsToDiagnose(state, site)) {
          questions.addAll(
              questions(state.plan(), site, target, List.of(target.runOn(), target.unfenceOn())));
        }
      }
    }
    PlanName lastPlan = more ? plans.get(plans.size() - 1).name() : null;
    return ask(NodeQuery.Kind.DIAGNOSE, questions)
        .thenCombine(
            store.layout(),
            (round, layout) -> diagnoses(round, layout.orElse(null), plans, lastPlan))
        .whenComplete((diagnoses, failure) -> diagnosisSlots.release());
  }

  private Optional<PlanState> stateInForce(PlanName plan) {
    return mirror.plan(plan).state().filter(state -> state.phase() != Phase.RETIRED);
  }

  /** A probe is included only at a running owner, since it need not answer anywhere else. */
  private static List<Target> targetsToDiagnose(PlanState state, Site site) {
    boolean probed = state.phase() == Phase.ACTIVE && state.isOwner(site.name());
    return Stream.concat(site.targets().stream(), Stream.ofNullable(probed ? site.probe() : null))
        .toList();
  }

  /**
   * One question for each node that may have to operate a target. For a target that the leader
   * runs, that is every node that may lead, and the site's own node if it may fence itself.
   */
  private List<Question> questions(Plan plan, Site site, Target target, List<Place> places) {
    Set<NodeName> nodes = new TreeSet<>();
    if (places.contains(Place.LEADER)) {
      mirror.members().heartbeats().entrySet().stream()
          .filter(heartbeat -> heartbeat.getValue().value().mayLead())
          .forEach(heartbeat -> nodes.add(heartbeat.getKey()));
    }
    if (places.contains(Place.SITE) || (target.isFence() && plan.fencing().selfFence().enabled())) {
      nodes.add(site.node());
    }
    return nodes.stream().map(node -> new Question(plan, site, target, node)).toList();
  }

  private static List<SiteReadings.Row> readings(Round round) {
    if (round.whyNotAsked != null) {
      throw new StoreUnavailableException(
          "the other nodes could not be asked: " + round.whyNotAsked);
    }
    List<SiteReadings.Row> rows = new ArrayList<>();
    for (Question question : round.questions) {
      NodeName node = question.node();
      Optional<NodeQuery.Result> result = round.result(question);
      String missing = round.queryIds.containsKey(node) ? " gave no answer" : " is silent";
      Reading reading =
          result.map(NodeQuery.Result::reading).orElse(Reading.unknown("node " + node + missing));
      rows.add(
          new SiteReadings.Row(
              question.target().name(),
              question.target().driver(),
              node,
              reading.state(),
              reading.durable(),
              result.map(NodeQuery.Result::took).orElse(null),
              reading.detail()));
    }
    return rows;
  }

  private static DiagnosisResults diagnoses(
      Round round, @Nullable StoreLayout layout, List<Plan> plans, @Nullable PlanName lastPlan) {
    if (round.whyNotAsked != null) {
      return new DiagnosisResults(layout, List.of(), null, Map.of(), List.of(), round.whyNotAsked);
    }
    Map<NodeName, List<String>> addresses = new TreeMap<>();
    round.answers.forEach((node, answer) -> addresses.put(node, answer.value().addresses()));
    List<DiagnosisResults.Row> rows = new ArrayList<>();
    for (Question asked : round.questions) {
      Diagnosis diagnosis = round.result(asked).map(NodeQuery.Result::diagnosis).orElse(null);
      rows.add(
          new DiagnosisResults.Row(
              asked.plan(), asked.site(), asked.target(), asked.node(), diagnosis));
    }
    return new DiagnosisResults(layout, plans, lastPlan, addresses, rows, null);
  }

  private static <T> CompletableFuture<T> tooMany(String what) {
    return CompletableFuture.failedFuture(
        new StoreUnavailableException(what + " are already under way on this node"));
  }

  private CompletableFuture<Round> ask(NodeQuery.Kind kind, List<Question> questions) {
    Round round = new Round(questions);
    loop.run(() -> round.send(kind));
    return round.ended;
  }

  /** One query to each live node, and the wait for their answers. */
  private final class Round {
    private final List<Question> questions;
    private final Duration began = loop.now();
    private final Map<NodeName, String> queryIds = new TreeMap<>();
    private final Map<NodeName, Seen<NodeQuery.Answer>> answers = new TreeMap<>();
    private final CompletableFuture<Round> ended = new CompletableFuture<>();
    private @Nullable String whyNotAsked;

    Round(List<Question> questions) {
      this.questions = questions;
    }

    void send(NodeQuery.Kind kind) {
      whyNotAsked = outage.get().orElse(null);
      if (whyNotAsked != null) {
        ended.complete(this);
        return;
      }
      List<Transaction.Write> writes = new ArrayList<>();
      for (var node : mirror.members().nodes(loop.now()).entrySet()) {
        List<TargetRef> targets =
            questions.stream()
                .filter(question -> question.node().equals(node.getKey()))
                .map(Question::ref)
                .toList();
        // The doctor needs every node's addresses, even if the node has no target to try.
        if (node.getValue().isLive() && (kind == NodeQuery.Kind.DIAGNOSE || !targets.isEmpty())) {
          String id = loop.randomId();
          queryIds.put(node.getKey(), id);
          writes.add(
              RecordCodec.put(
                  StoreKeys.QUERIES + id,
                  new NodeQuery(node.getValue().incarnation(), kind, targets)));
        }
      }
      loop.when(
          store.commit(new Transaction(List.of(), writes)),
          result -> {
            if (result instanceof CommitResult.Unknown unknown) {
              whyNotAsked = unknown.cause();
              ended.complete(this);
            } else {
              awaitAnswers();
            }
          });
    }

    Optional<NodeQuery.Result> result(Question question) {
      return Stream.ofNullable(answers.get(question.node()))
          .flatMap(answer -> answer.value().results().stream())
          .filter(result -> result.target().equals(question.ref()))
          .findFirst();
    }

    private void awaitAnswers() {
      queryIds.forEach(
          (node, id) -> mirror.queries().answer(id).ifPresent(found -> answers.put(node, found)));
      if (answers.size() < queryIds.size() && loop.since(began).compareTo(ANSWER_TIMEOUT) < 0) {
        loop.after(POLL_INTERVAL, this::awaitAnswers);
        return;
      }
      // The leader deletes answers after a minute, but by then a cluster with many plans has left
      // thousands.
      List<Transaction.Write> deletions =
          answers.values().stream().map(answer -> answer.stored().deleted()).toList();
      if (!deletions.isEmpty()) {
        var unused = store.commit(new Transaction(List.of(), deletions));
      }
      ended.complete(this);
    }
  }
}
