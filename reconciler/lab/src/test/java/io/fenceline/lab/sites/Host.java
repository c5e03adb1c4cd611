package io.fenceline.lab.sites;

import io.fenceline.lab.support.Disk;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.testkit.netns.Namespaces;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A computer with an etcd member and a node. Each boot gets new namespaces, so only its disk
 * outlasts a power cut: no process, connection or firewall rule does.
 */
final class Host implements AutoCloseable {
  private final String name;
  private final String address;
  private final Path disk;
  private final Network network;
  private final List<String> etcd;
  private final NodeProcess node;
  private volatile @Nullable Namespaces running;

  /** The etcd command line is empty for a host that has no member. */
  Host(String address, Path disk, Network network, List<String> etcd, NodeProcess node) {
    this.name = node.name();
    this.address = address;
    this.disk = disk;
    this.network = network;
    this.etcd = etcd;
    this.node = node;
  }

  /** Brings up the network and etcd. */
  synchronized void boot() {
    Namespaces machine = network.newMachine(name, List.of(address));
    running = machine;
    Disk.write(entrance(), "exec " + String.join(" ", machine.enter(List.of("\"$@\""))) + "\n");
    if (!etcd.isEmpty()) {
      machine.daemon(disk.resolve("etcd.log"), etcd);
    }
  }

  /** The cable goes first, so that no dying process says goodbye. */
  synchronized void halt() {
    if (running != null) {
      network.unplug(name);
      close();
    }
  }

  String address() {
    return address;
  }

  boolean isUp() {
    return running != null;
  }

  Namespaces machine() {
    return Objects.requireNonNull(running, name + " is down");
  }

  /** Words that run a command on this host, whichever boot it is in. */
  List<String> prefix() {
    return List.of("sh", entrance().toString());
  }

  NodeProcess node() {
    return node;
  }

  synchronized void startNode() {
    List<String> words = new ArrayList<>(prefix());
    words.addAll(List.of("env", "FENCELINE_JAVA_OPTS=-XX:-UsePerfData -Djava.io.tmpdir=" + disk));
    // nsenter stops along with its child, and would then never reap it; a shell between does not.
    words.addAll(List.of("sh", "-c", "\"$@\"; exit $?", "sh"));
    node.start(words);
  }

  void killNode() {
    node.jvm().destroyForcibly();
    node.awaitExit();
  }

  private Path entrance() {
    return disk.resolve("enter");
  }

  @Override
  public synchronized void close() {
    Namespaces machine = running;
    if (machine != null) {
      Disk.write(entrance(), "echo " + name + " is down; exit 1\n");
      machine.close();
      running = null;
    }
  }
}
