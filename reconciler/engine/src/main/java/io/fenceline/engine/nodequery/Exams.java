package io.fenceline.engine.nodequery;

import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Exam;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts an exam to every live node, and gathers the answers. */
public final class Exams {
  /** Keeps a node's answer within one record, and half of its routine threads free. */
  private static final int MOST_TARGETS = 64;

  private static final int MOST_AT_ONCE = 4;
  private static final Duration PATIENCE = NodeQuery.LONGEST_READ.plusSeconds(3);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final Supplier<Optional<String>> outage;
  private final AtomicInteger underWay = new AtomicInteger();

  public Exams(Store store, Loop loop, Mirror mirror, Supplier<Optional<String>> outage) {
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.outage = outage;
  }

  public CompletableFuture<DiagnosisResults> hold(List<PlanName> plans) {
    if (underWay.incrementAndGet() > MOST_AT_ONCE) {
      underWay.decrementAndGet();
      return CompletableFuture.failedFuture(
          new StoreUnavailableException(
              MOST_AT_ONCE + " examinations are already under way on this node"));
    }
    Round round = new Round();
    loop.run(() -> round.begin(plans));
    return round
        .ended
        .thenCombine(store.layout(), round::result)
        .whenComplete((result, failure) -> underWay.decrementAndGet());
  }

  private final class Round {
    private final ClusterMembers members = mirror.members();
    private final Duration began = loop.now();
    private final List<Plan> plans = new ArrayList<>();
    private final List<DiagnosisResults.Row> wanted = new ArrayList<>();
    private final Map<NodeName, String> asked = new TreeMap<>();
    private final Map<NodeName, Seen<Exam.Result>> answers = new TreeMap<>();

    /** With the reason, if the nodes could not be asked. */
    private final CompletableFuture<Optional<String>> ended = new CompletableFuture<>();

    private @Nullable PlanName last;

    void begin(List<PlanName> names) {
      Optional<String> cutOff = outage.get();
      if (cutOff.isPresent()) {
        ended.complete(cutOff);
        return;
      }
      choose(names);
      List<Transaction.Write> writes = new ArrayList<>();
      members
          .nodes(loop.now())
          .forEach(
              (node, seen) -> {
                if (seen.isLive()) {
                  String id = loop.randomId();
                  asked.put(node, id);
                  writes.add(
                      RecordCodec.put(
                          StoreKeys.EXAMS + id, new Exam(seen.incarnation(), subjects(node))));
                }
              });
      loop.when(
          store.commit(new Transaction(List.of(), writes)),
          outcome -> {
            if (outcome instanceof CommitResult.Unknown unknown) {
              ended.complete(Optional.of(unknown.cause()));
            } else {
              look();
            }
          });
    }

    private void choose(List<PlanName> names) {
      int targets = 0;
      for (PlanName name : names) {
        PlanState state = mirror.plan(name).state().orElse(null);
        if (state == null || state.phase() == Phase.RETIRED) {
          continue;
        }
        Plan plan = state.plan();
        targets +=
            plan.sites().values().stream().mapToInt(site -> targets(state, site).size()).sum();
        if (targets > MOST_TARGETS && !plans.isEmpty()) {
          last = plans.get(plans.size() - 1).name();
          return;
        }
        plans.add(plan);
        for (Site site : plan.sites().values()) {
          for (Target target : targets(state, site)) {
            Workers.of(members, plan, site, target, List.of(target.runOn(), target.unfenceOn()))
                .forEach(
                    node -> wanted.add(new DiagnosisResults.Row(plan, site, target, node, null)));
          }
        }
      }
    }

    /** Only a running owner's probe has to answer. */
    private static List<Target> targets(PlanState state, Site site) {
      boolean probed = state.phase() == Phase.ACTIVE && state.isOwner(site.name());
      return Stream.concat(site.targets().stream(), Stream.ofNullable(probed ? site.probe() : null))
          .toList();
    }

    private List<Exam.Subject> subjects(NodeName node) {
      return wanted.stream().filter(row -> row.node().equals(node)).map(Round::subject).toList();
    }

    private static Exam.Subject subject(DiagnosisResults.Row row) {
      return new Exam.Subject(row.plan().name(), row.site().name(), row.target().name());
    }

    private void look() {
      asked.forEach(
          (node, id) ->
              mirror.surveys().examResult(id).ifPresent(found -> answers.put(node, found)));
      if (answers.size() < asked.size() && loop.since(began).compareTo(PATIENCE) < 0) {
        loop.after(BETWEEN_LOOKS, this::look);
        return;
      }
      // The leader would sweep them in a minute, by when a large estate has left thousands.
      List<Transaction.Write> read =
          answers.values().stream().map(answer -> answer.stored().deleted()).toList();
      if (!read.isEmpty()) {
        var unused = store.commit(new Transaction(List.of(), read));
      }
      ended.complete(Optional.empty());
    }

    DiagnosisResults result(Optional<String> unasked, Optional<StoreLayout> layout) {
      if (unasked.isPresent()) {
        return new DiagnosisResults(
            layout.orElse(null), List.of(), null, Map.of(), List.of(), unasked.get());
      }
      Map<NodeName, List<String>> hosts = new TreeMap<>();
      answers.forEach((node, answer) -> hosts.put(node, answer.value().addresses()));
      return new DiagnosisResults(
          layout.orElse(null),
          plans,
          last,
          hosts,
          wanted.stream().map(this::answered).toList(),
          null);
    }

    private DiagnosisResults.Row answered(DiagnosisResults.Row row) {
      return Stream.ofNullable(answers.get(row.node()))
          .flatMap(answer -> answer.value().found().stream())
          .filter(found -> found.subject().equals(subject(row)))
          .findFirst()
          .map(
              found ->
                  new DiagnosisResults.Row(
                      row.plan(), row.site(), row.target(), row.node(), found.diagnosis()))
          .orElse(row);
    }
  }
}
