package io.fenceline.lab.support;

import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** etcd and nodes on loopback ports. */
public record Deployment(Workspace workspace, EtcdCluster etcd, Nodes nodes)
    implements AutoCloseable {

  /** Starts etcd, and no node yet. The directory is empty, and the caller's to remove. */
  public static Deployment in(Path directory, int etcdMembers) {
    return new Deployment(new Workspace(directory), EtcdCluster.start(etcdMembers), new Nodes());
  }

  /** Adds a node, not yet started, that lists one etcd member first as its own site's. */
  public NodeProcess node(String name, int nearestMember, String... flags) {
    List<URI> members = new ArrayList<>(etcd.endpoints());
    Collections.rotate(members, -nearestMember);
    String urls = members.stream().map(URI::toString).collect(Collectors.joining(","));
    String[] all =
        Stream.concat(Stream.of("--etcd=" + urls), Stream.of(flags)).toArray(String[]::new);
    return nodes.add(new NodeProcess(workspace, name, "127.0.0.1:" + Services.freePort(), all));
  }

  /** Starts nodes, each beside the etcd member of its position, so that the one named leads. */
  public void start(String leader, List<String> names, String... flags) {
    List<NodeProcess> added =
        names.stream().map(name -> node(name, names.indexOf(name), flags)).toList();
    nodes.named(leader).start();
    nodes.awaitLeader();
    added.stream().filter(node -> !node.isRunning()).forEach(NodeProcess::start);
    nodes.awaitLeader();
  }

  @Override
  public void close() {
    try (etcd) {
      nodes.close();
    }
  }
}
