package io.fenceline.lab.install;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.lab.support.Workspace;
import io.fenceline.testkit.Services;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/**
 * An installed node with one plan. In place of systemd, it runs the unit's command and listens for
 * the notification.
 */
final class InstalledService implements AutoCloseable {
  static final String PLAN = "erp";

  /** Java has no datagrams on Unix sockets. */
  private static final String LISTENER =
      """
      use Socket; $| = 1;
      socket(S, AF_UNIX, SOCK_DGRAM, 0) && bind(S, sockaddr_un("notify")) or die $!;
      print "$said\\n" while defined recv(S, $said, 4096, 0);
      """;

  final ScriptedPlan plan;
  final Api api;

  private final Path directory;
  private final ProcessBuilder serve;
  private final Process listener;
  private Process node;

  /**
   * @param shipped the fenceline.yaml that came with the program, of which a copy is filled in
   */
  InstalledService(Path directory, Path program, Path shipped) {
    this.directory = directory;
    Services.program("systemd-notify", "systemd");
    Workspace workspace = new Workspace(directory);
    plan = ScriptedPlan.of(workspace, PLAN);
    workspace.repository().commit(PLAN, plan.yaml("dc1", "dc1"));
    workspace.secret("unused", "");
    String listen = "127.0.0.1:" + Services.freePort();
    api = new Api(URI.create("http://" + listen), workspace.token());
    TestFiles.write(
        directory.resolve("node.yaml"),
        TestFiles.read(shipped)
            .replaceFirst("#repo: .*", "repo: repo")
            .replaceFirst("#listen: .*", "listen: " + listen)
            .replaceAll("#(node|tokens): ", "$1: ")
            .replace("data_dir: /", "data_dir: "));
    serve =
        FinishedProcess.command(directory.getRoot(), execStart(program))
            .redirectOutput(ProcessBuilder.Redirect.appendTo(directory.resolve("log").toFile()));
    serve.environment().put("NOTIFY_SOCKET", directory.resolve("notify").toString());
    listener =
        TestFiles.unchecked(
            FinishedProcess.command(
                        directory, Services.program("perl", "perl-base"), "-e", LISTENER)
                    .redirectOutput(directory.resolve("notified").toFile())
                ::start);
    node = TestFiles.unchecked(serve::start);
  }

  /** A setting of the systemd unit. */
  static String unit(String name) {
    return TestFiles.read(FinishedProcess.CHECKOUT.resolve("packaging/systemd/fenceline.service"))
        .lines()
        .filter(line -> line.startsWith(name + "="))
        .findFirst()
        .orElseThrow()
        .substring(name.length() + 1);
  }

  private Object[] execStart(Path program) {
    Map<String, Object> here =
        Map.of(
            "fenceline", program, "/etc/fenceline/fenceline.yaml", directory.resolve("node.yaml"));
    return Stream.of(unit("ExecStart").split(" ", -1))
        .map(word -> here.getOrDefault(word, word))
        .toArray();
  }

  long timesReady() {
    return TestFiles.read(directory.resolve("notified")).lines().filter("READY=1"::equals).count();
  }

  void awaitActiveAt(String site) {
    await(
        site + " is active",
        () -> {
          PlanStatus status = api.status(PLAN);
          return status.state().name().equals("ACTIVE") && site.equals(status.owner().value());
        });
  }

  void await(String what, Callable<Boolean> condition) {
    try {
      Awaitility.await(what)
          .atMost(Duration.ofMinutes(3))
          .failFast(() -> !node.isAlive())
          .ignoreExceptions()
          .until(condition);
    } catch (RuntimeException e) {
      throw new AssertionError(what + "\n" + TestFiles.read(directory.resolve("log")), e);
    }
  }

  void crash() {
    node.destroyForcibly().onExit().join();
  }

  void start() {
    node = TestFiles.unchecked(serve::start);
  }

  /** The node adopts its plan, says that it has started, and stops as the unit expects. */
  void assertRunsAndStops() {
    awaitActiveAt("dc1");
    await("systemd is told", () -> timesReady() == 1);
    node.destroy();
    assertThat(node.onExit().join().exitValue()).hasToString(unit("SuccessExitStatus"));
    assertThat(directory.resolve("var/lib/fenceline/journal.db")).exists();
  }

  @Override
  public void close() {
    crash();
    listener.destroyForcibly().onExit().join();
  }
}
