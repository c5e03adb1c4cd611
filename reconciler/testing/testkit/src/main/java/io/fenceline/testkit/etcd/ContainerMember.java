package io.fenceline.testkit.etcd;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.utility.DockerImageName;

/** etcd in a container, which the reaper of Testcontainers removes if the JVM dies. */
final class ContainerMember implements EtcdMember {
  static final int CLIENT_PORT = 2379;
  private static final String IMAGE =
      System.getenv().getOrDefault("FENCELINE_ETCD_IMAGE", "rancher/mirrored-coreos-etcd:v3.5.12");

  private final GenericContainer<?> container;

  ContainerMember(String alias, int hostPort, List<String> flags) {
    container = new GenericContainer<>(DockerImageName.parse(IMAGE));
    container.withNetwork(Network.SHARED).withNetworkAliases(alias);
    container.withCreateContainerCmdModifier(c -> c.withEntrypoint("/usr/local/bin/etcd"));
    container.setCommand(flags.toArray(String[]::new));
    // A fixed port, because Docker would choose another at each restart.
    container.setPortBindings(List.of("127.0.0.1:" + hostPort + ":" + CLIENT_PORT));
    // No member is ready before the others start, so the cluster does the waiting.
    container.waitingFor(Wait.forLogMessage("(?s).+", 1));
  }

  /** Looks for the socket first: without one, Testcontainers takes seconds to give up. */
  static boolean dockerAnswers() {
    String host = System.getenv().getOrDefault("DOCKER_HOST", "unix:///var/run/docker.sock");
    return host.startsWith("unix://")
        && Files.exists(Path.of(host.substring("unix://".length())))
        && DockerClientFactory.instance().isDockerAvailable();
  }

  @Override
  public void start() {
    if (container.getContainerId() == null) {
      container.start();
    } else {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public void kill() {
    container.getDockerClient().stopContainerCmd(container.getContainerId()).withTimeout(0).exec();
  }

  @Override
  public void freeze() {
    container.getDockerClient().pauseContainerCmd(container.getContainerId()).exec();
  }

  @Override
  public void thaw() {
    container.getDockerClient().unpauseContainerCmd(container.getContainerId()).exec();
  }

  @Override
  public String log() {
    return container.getLogs();
  }

  @Override
  public void close() {
    container.stop();
  }
}
