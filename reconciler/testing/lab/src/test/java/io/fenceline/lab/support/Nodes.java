package io.fenceline.lab.support;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.model.plan.NodeName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** A test's nodes, each a process that the test starts. */
public final class Nodes extends ClusterWaits implements AutoCloseable {
  private final List<NodeProcess> all = new CopyOnWriteArrayList<>();

  public NodeProcess add(NodeProcess node) {
    all.add(node);
    return node;
  }

  public NodeProcess named(String name) {
    return all.stream().filter(node -> node.name().equals(name)).findFirst().orElseThrow();
  }

  public List<NodeProcess> running() {
    return all.stream().filter(NodeProcess::isRunning).toList();
  }

  /** The running node that was added last: add last the one that faults leave within reach. */
  @Override
  public Api api() {
    List<NodeProcess> running = running();
    if (running.isEmpty()) {
      throw new IllegalStateException("no node is running");
    }
    return running.get(running.size() - 1).api();
  }

  /** Waits until every running node reaches the store and names one running leader. */
  public NodeProcess awaitLeader() {
    List<ClusterStatus> views =
        await(
            "one leader that every node knows",
            () -> running().stream().map(node -> node.api().cluster()).toList(),
            Nodes::agree);
    return named(Objects.requireNonNull(views.get(0).leader()).value());
  }

  private static boolean agree(List<ClusterStatus> views) {
    NodeName leader = views.get(0).leader();
    return views.stream().anyMatch(view -> view.node().equals(leader))
        && views.stream().allMatch(view -> view.quorum() && Objects.equals(view.leader(), leader));
  }

  @Override
  protected Map<String, Supplier<String>> logs() {
    Map<String, Supplier<String>> logs = new LinkedHashMap<>();
    for (NodeProcess node : all) {
      logs.put(
          "log of " + node.name() + (node.isRunning() ? "" : ", which is not running"), node::log);
    }
    return logs;
  }

  @Override
  public void close() {
    all.forEach(NodeProcess::close);
  }
}
