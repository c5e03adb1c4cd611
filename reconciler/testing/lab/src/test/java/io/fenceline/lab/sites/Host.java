package io.fenceline.lab.sites;

import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.netns.Namespaces;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A computer with an etcd member and a node. Each boot gets new namespaces, so only its disk
 * outlasts a power cut: no process, connection, firewall rule or file under /run does.
 */
public final class Host implements AutoCloseable {
  private final String name;
  private final String address;
  private final Path disk;
  private final Network network;
  private final List<String> etcd;
  private final NodeProcess node;
  private final @Nullable NodeResources resources;
  private volatile @Nullable Namespaces running;
  private volatile Consumer<Boolean> powerListener = on -> {};

  /** The etcd command line is empty for a host that has no member. */
  Host(
      String address,
      Path disk,
      Network network,
      List<String> etcd,
      NodeProcess node,
      @Nullable NodeResources resources) {
    this.resources = resources;
    this.name = node.name();
    this.address = address;
    this.disk = disk;
    this.network = network;
    this.etcd = etcd;
    this.node = node;
  }

  /** The listener hears true before each boot, and false after each halt. */
  public void onPower(Consumer<Boolean> listener) {
    powerListener = listener;
  }

  /** Brings up the network and etcd. */
  public synchronized void boot() {
    powerListener.accept(true);
    Namespaces machine =
        network.plugIn(
            resources == null ? Namespaces.create() : resources.newMachine(),
            name,
            List.of(address));
    running = machine;
    TestFiles.write(
        entrance(), "exec " + String.join(" ", machine.enter(List.of("\"$@\""))) + "\n");
    if (!etcd.isEmpty()) {
      startEtcd();
    }
  }

  public synchronized void startEtcd() {
    machine().daemon(etcdLog(), etcd);
  }

  /** Empty while this host's member is not running. */
  public Optional<ProcessHandle> etcd() {
    return machine().daemons().filter(this::isEtcd).findAny();
  }

  private boolean isEtcd(ProcessHandle process) {
    return process
        .info()
        .arguments()
        .map(List::of)
        .equals(Optional.of(etcd.stream().skip(1).toList()));
  }

  public Path etcdLog() {
    return disk.resolve("etcd.log");
  }

  /** The cable goes first, so that no dying process says goodbye. */
  public synchronized void halt() {
    if (running != null) {
      network.unplug(name);
      close();
      if (node.isRunning()) {
        node.awaitExit();
      }
      powerListener.accept(false);
    }
  }

  public String address() {
    return address;
  }

  public boolean isUp() {
    return running != null;
  }

  public Namespaces machine() {
    return Objects.requireNonNull(running, name + " is down");
  }

  /** Words that run a command on this host, whichever boot it is in. */
  List<String> prefix() {
    return List.of("sh", entrance().toString());
  }

  public NodeResources resources() {
    return Objects.requireNonNull(resources, "this lab does not limit its nodes");
  }

  public NodeProcess node() {
    return node;
  }

  public synchronized void startNode() {
    List<String> words = new ArrayList<>(prefix());
    words.addAll(List.of("env", "FENCELINE_JAVA_OPTS=-XX:-UsePerfData -Djava.io.tmpdir=" + disk));
    // nsenter stops along with its child, and would then never reap it; a shell between does not.
    words.addAll(List.of("sh", "-c", "\"$@\"; exit $?", "sh"));
    // Linux shares the cores out by session, so a node that starts does not starve the others.
    words.add("setsid");
    if (resources != null) {
      words.addAll(NodeResources.LIMITS);
    }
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
      TestFiles.write(entrance(), "echo " + name + " is down; exit 1\n");
      machine.close();
      running = null;
    }
  }
}
