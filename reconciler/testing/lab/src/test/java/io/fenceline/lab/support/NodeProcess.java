package io.fenceline.lab.support;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@code fenceline serve}. Its address, data directory and log outlast a restart. */
public final class NodeProcess implements AutoCloseable {
  private final String name;
  private final Path log;
  private final Path dataDir;
  private final List<String> arguments = new ArrayList<>();
  private final Api api;
  private final Thread lastResort = new Thread(this::kill);
  private volatile @Nullable Process process;

  /**
   * Starts nothing yet.
   *
   * @param listen HOST:PORT
   * @param flags further flags of {@code serve}, such as {@code --etcd=URL}
   */
  public NodeProcess(Workspace workspace, String name, String listen, String... flags) {
    this(workspace, name, listen, URI.create("http://" + listen), flags);
  }

  /** For a node that the test reaches at another address than the one it listens on. */
  public NodeProcess(Workspace workspace, String name, String listen, URI url, String... flags) {
    Path home = TestFiles.unchecked(() -> Files.createTempDirectory(workspace.root(), name + "-"));
    this.name = name;
    this.log = home.resolve("node.log");
    this.dataDir = home.resolve("data");
    this.api = new Api(url, workspace.token());
    arguments.addAll(
        List.of("serve", "--node=" + name, "--listen=" + listen, "--data-dir=" + dataDir));
    arguments.addAll(workspace.serveFlags());
    for (String flag : flags) {
      arguments.removeIf(usual -> usual.startsWith(flag.replaceFirst("=.*", "") + "="));
    }
    arguments.addAll(List.of(flags));
    Runtime.getRuntime().addShutdownHook(lastResort);
  }

  public String name() {
    return name;
  }

  public Path dataDir() {
    return dataDir;
  }

  public Api api() {
    return api;
  }

  /** Does not wait for it to answer. */
  public void start() {
    start(List.of());
  }

  /** The prefix, such as {@code nsenter} and its options, goes before the command. */
  public void start(List<String> prefix) {
    if (isRunning()) {
      throw new IllegalStateException(name + " is already running");
    }
    process =
        TestFiles.unchecked(
            Launcher.command(prefix, arguments)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                ::start);
  }

  public boolean isRunning() {
    Process current = process;
    return current != null && current.isAlive();
  }

  /** The JVM, which a prefix that forks leaves below the process that was started. */
  public ProcessHandle jvm() {
    ProcessHandle started = started().toHandle();
    return Stream.concat(Stream.of(started), started.descendants())
        .filter(each -> each.info().command().orElse("").endsWith("/java"))
        .findFirst()
        .orElse(started);
  }

  /** As kill -9 does: programs that the node started run on. */
  public void kill() {
    if (isRunning()) {
      jvm().destroyForcibly();
      started().toHandle().destroyForcibly();
      awaitExit();
    }
  }

  /** A clean shutdown. */
  public void stop() {
    jvm().destroy();
    awaitExit();
  }

  /** Returns the exit status. */
  public int awaitExit() {
    return started()
        .onExit()
        .orTimeout(ClusterWaits.WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
        .join()
        .exitValue();
  }

  /** Stops the process where it stands; its connections stay open and say nothing. */
  public void freeze() {
    signal("STOP");
  }

  public void thaw() {
    signal("CONT");
  }

  /** All that it has printed, over every start. */
  public String log() {
    return TestFiles.read(log);
  }

  @Override
  public void close() {
    kill();
    Runtime.getRuntime().removeShutdownHook(lastResort);
  }

  private void signal(String signal) {
    ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -" + signal + " " + jvm().pid());
    if (TestFiles.unchecked(kill::start).onExit().join().exitValue() != 0) {
      throw new IllegalStateException("cannot send " + signal + " to " + name);
    }
  }

  private Process started() {
    Process current = process;
    if (current == null) {
      throw new IllegalStateException(name + " was never started");
    }
    return current;
  }
}
