package io.fenceline.lab.faults;

import static io.fenceline.lab.sites.Lab.PLAN;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Lease.Answer;
import io.fenceline.lab.faults.Event.Sighting;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.NodeProcess;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.databind.JsonNode;

/** Asks every node, all the time, for each site's lease and for the plan's status. */
final class StatusPollers {
  private static final Duration BETWEEN_REQUESTS = Duration.ofMillis(200);

  /** Above the two seconds in which a node must say that it does not know. */
  private static final Duration TIMEOUT = Duration.ofMillis(2500);

  private static final Duration RECENT = Duration.ofSeconds(2);

  /** A status that its node did not call stale, and when it was asked for. */
  record View(NodeProcess node, PlanStatus status, long at) {}

  private final Recorder recorder;
  private final Map<String, View> views = new ConcurrentHashMap<>();
  private final AtomicLong highestGeneration = new AtomicLong();

  StatusPollers(Recorder recorder) {
    this.recorder = recorder;
  }

  void start(List<NodeProcess> nodes, List<String> sites, BackgroundThreads threads) {
    for (NodeProcess node : nodes) {
      threads.repeat("status", BETWEEN_REQUESTS, () -> askStatus(node));
      sites.forEach(site -> threads.repeat("lease", BETWEEN_REQUESTS, () -> askLease(node, site)));
    }
  }

  /** One for each node that has lately given a current status. */
  List<View> views() {
    long oldest = recorder.now() - RECENT.toNanos();
    return views.values().stream().filter(view -> view.at() > oldest).toList();
  }

  Optional<View> latest() {
    return latestSince(0);
  }

  /** Waits for a node to answer anew: the latest view may be from one that has just gone dark. */
  Optional<NodeProcess> answering() {
    long since = recorder.now();
    OptionalWaits.until(TIMEOUT, () -> latestSince(since).isPresent());
    return latestSince(since).map(View::node);
  }

  private Optional<View> latestSince(long since) {
    return views().stream()
        .filter(view -> view.at() >= since)
        .max(
            Comparator.comparingLong((View view) -> view.status().generation().value())
                .thenComparingLong(View::at));
  }

  Optional<PlanStatus> status() {
    return latest().map(View::status);
  }

  Optional<String> leader() {
    return latest()
        .flatMap(view -> get(view.node(), "/api/v1/status"))
        .map(answer -> answer.json().path("leader"))
        .filter(JsonNode::isString)
        .map(JsonNode::asString);
  }

  private void askStatus(NodeProcess node) {
    long start = recorder.now();
    Optional<Api.Answer> answer = get(node, Api.PLANS + PLAN).filter(it -> it.status() == 200);
    if (answer.isEmpty() || answer.get().json().path("stale").asBoolean(false)) {
      views.remove(node.name());
      return;
    }
    PlanStatus status = answer.get().as(PlanStatus.class);
    long seen = recorder.now();
    long generation = status.generation().value();
    if (highestGeneration.getAndAccumulate(generation, Math::max) < generation) {
      recorder.add(new Sighting(generation, seen));
    }
    views.put(node.name(), new View(node, status, start));
  }

  private void askLease(NodeProcess node, String site) {
    long start = recorder.now();
    Optional<Api.Answer> reply = get(node, Api.PLANS + PLAN + "/lease?site=" + site);
    Event.Span span = recorder.since(start);
    Answer answer = reply.map(it -> meaning(it.json())).orElse(Answer.UNKNOWN);
    long generation =
        answer == Answer.UNKNOWN ? 0 : reply.orElseThrow().json().required("generation").asLong();
    recorder.add(new Lease(node.name(), site, answer, generation, span));
  }

  private static Answer meaning(JsonNode lease) {
    if (lease.path("active").asBoolean(false)) {
      return Answer.ACTIVE;
    }
    if (!lease.path("known").asBoolean(false)) {
      return Answer.UNKNOWN;
    }
    return lease.path("owner").isString() ? Answer.INACTIVE : Answer.NO_OWNER;
  }

  private static Optional<Api.Answer> get(NodeProcess node, String path) {
    try {
      return Optional.of(node.api().within(TIMEOUT).get(path));
    } catch (UncheckedIOException silent) {
      return Optional.empty();
    }
  }
}
