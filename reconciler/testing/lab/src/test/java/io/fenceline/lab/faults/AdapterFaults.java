package io.fenceline.lab.faults;

import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.NodeResources;
import io.fenceline.lab.support.Signals;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.netns.Namespaces;
import java.io.IOException;
import java.io.PrintStream;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Faults in what a node depends on: its disk, its descriptors, its Git server and its clients. Each
 * method returns the cure, or nothing if the fault could not take effect.
 */
final class AdapterFaults implements AutoCloseable {
  static final String NO_DESCRIPTORS = "Too many open files";

  private static final Duration EFFECT_TIMEOUT = Duration.ofSeconds(5);
  private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

  /** With a limit of 0, poll(2) would fail too, which it does not when descriptors run out. */
  private static final int STANDARD_STREAMS = 3;

  /** A node allows half as many as it may open files. */
  private static final int CONNECTIONS = NodeResources.OPEN_FILES / 2 + 100;

  private final Namespaces gitMachine;
  private final String token;
  private final StatusPollers pollers;

  /** Starts the Git server. */
  AdapterFaults(Lab lab, StatusPollers pollers) {
    this.token = lab.workspace.token();
    this.pollers = pollers;
    gitMachine = lab.network.newMachine("git", List.of(GitServer.ADDRESS));
    gitMachine.daemon(
        lab.workspace.root().resolve("git.log"),
        java(GitServer.class, lab.workspace.repository().path().toString()));
    if (!OptionalWaits.until(START_TIMEOUT, () -> gitSockets("listening").findAny().isPresent())) {
      throw new IllegalStateException("the Git server did not start");
    }
  }

  Optional<Runnable> fillDisk(LabMachine on) {
    if (!on.host().isUp()) {
      return Optional.empty();
    }
    on.host().resources().fillDisk();
    return Optional.of(on.host().resources()::freeDisk);
  }

  /** The node keeps what it has open, and can open nothing more. */
  Optional<Runnable> exhaustDescriptors(LabMachine on) {
    Optional<ProcessHandle> node = on.whileUp(on::node).filter(any -> isServing(on));
    if (node.isEmpty()) {
      return Optional.empty();
    }
    int logged = on.host().node().log().length();
    limitOpenFiles(node.get(), STANDARD_STREAMS);
    OptionalWaits.until(
        EFFECT_TIMEOUT,
        () -> {
          connectTo(on.host().node().api().url());
          return !node.get().isAlive()
              || on.host().node().log().indexOf(NO_DESCRIPTORS, logged) >= 0;
        });
    return Optional.of(() -> limitOpenFiles(node.get(), NodeResources.OPEN_FILES));
  }

  /** The kernel still takes connections and requests. It counts once a fetch is waiting. */
  Optional<Runnable> hangGitServer() {
    List<ProcessHandle> server = gitMachine.daemons().toList();
    Runnable cure = () -> Signals.send("CONT", server);
    Signals.send("STOP", server);
    if (OptionalWaits.until(
        EFFECT_TIMEOUT, () -> gitSockets("established").anyMatch(it -> !it.startsWith("0 ")))) {
      return Optional.of(cure);
    }
    cure.run();
    return Optional.empty();
  }

  /** They run on the node's own host. It counts once the node is at its limit on connections. */
  Optional<Runnable> stallClients(LabMachine on) {
    List<String> command =
        java(SlowClients.class, on.host().address(), "" + Lab.API_PORT, "" + CONNECTIONS);
    return on.whileUp(
            () ->
                isServing(on) ? Optional.of(on.host().machine().start(command)) : Optional.empty())
        .flatMap(
            clients -> {
              PrintStream input =
                  new PrintStream(clients.getOutputStream(), true, StandardCharsets.UTF_8);
              input.println(token);
              String closed = TestFiles.unchecked(() -> clients.inputReader().readLine());
              if (!Boolean.parseBoolean(closed)) {
                input.close();
                return Optional.empty();
              }
              return Optional.of(input::close);
            });
  }

  private boolean isServing(LabMachine on) {
    return pollers.views().stream().anyMatch(view -> view.node().name().equals(on.name()));
  }

  /** Each line starts with the number of bytes that the server has not read. */
  private Stream<String> gitSockets(String state) {
    return gitMachine.run("ss", "-Htn", "state", state).lines();
  }

  /** Only the soft limit changes. A node that has ended needs no cure. */
  private static void limitOpenFiles(ProcessHandle node, int limit) {
    ProcessBuilder prlimit =
        new ProcessBuilder("prlimit", "--pid=" + node.pid(), "--nofile=" + limit + ":");
    if (node.isAlive()
        && TestFiles.unchecked(prlimit::start).onExit().join().exitValue() != 0
        && node.isAlive()) {
      throw new IllegalStateException(prlimit.command() + " failed");
    }
  }

  /** Makes the node need a descriptor. */
  private static void connectTo(URI node) {
    try (Socket socket = new Socket(node.getHost(), node.getPort())) {
      OptionalWaits.pause(Duration.ofMillis(100));
      socket.shutdownOutput();
    } catch (IOException gone) {
      // The caller looks at the node's log.
    }
  }

  private static List<String> java(Class<?> program, String... arguments) {
    List<String> words = new ArrayList<>();
    words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    words.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
    words.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
    words.addAll(List.of(arguments));
    return words;
  }

  @Override
  public void close() {
    gitMachine.close();
  }
}
