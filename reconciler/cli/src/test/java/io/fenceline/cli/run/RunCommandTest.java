package io.fenceline.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.Main;
import io.fenceline.cli.command.StubNode;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code fenceline run} as a process of its own, over a real process tree. */
class RunCommandTest {
  private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(90);
  private static final int STOPPED = 75;

  /** Each of its four processes can be found in one way only, and two of them ignore TERM. */
  private static final String TREE =
      """
      trap 'echo got TERM; exit 9' TERM
      trap 'echo got HUP' HUP
      nap='echo $$ >>pids; exec sleep 600'
      (setsid sh -c "trap '' TERM; $nap" &)
      (env -i sh -c "$nap" &)
      env -i setsid sh -c "trap '' TERM; $nap" &
      echo $$ >>pids
      while :; do wait; done
      """;

  @TempDir Path directory;
  private StubNode node;
  private Process run;

  @BeforeEach
  void listen() throws IOException {
    Services.program("setsid", "util-linux");
    node = new StubNode();
    Files.createFile(directory.resolve("pids"));
  }

  @AfterEach
  void cleanUp() throws IOException {
    if (run != null) {
      run.destroyForcibly();
      node.close();
      living().forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
    }
  }

  @Test
  void theCommandGetsTheGenerationItsArgumentsAndInputButNotTheToken() throws Exception {
    start(
        60, "sh", "-c", "env; printf '[%s]' \"$@\"; cat; exit 42", "sh", "--help", "a b", "", "--");
    try (var input = run.outputWriter()) {
      input.write("piped");
    }
    assertThat(exit()).isEqualTo(42);
    assertThat(output())
        .contains(
            "FENCELINE_GENERATION=6",
            "FENCELINE_PLAN=erp",
            "FENCELINE_SITE=dc1",
            "[--help][a b][][--]piped")
        .doesNotContain(StubNode.TOKEN);
  }

  @Test
  void anInactiveAnswerStopsTheWholeTreeWithTermThenKill() throws Exception {
    startTree(60);
    node.onGet = () -> StubNode.lease(false, 7);
    assertStopped("dc2 holds the plan");
    assertThat(output()).contains("got TERM");
  }

  @Test
  void aNewGenerationAtTheSameSiteStopsTheCommand() throws Exception {
    startTree(60);
    node.onGet = () -> StubNode.lease(true, 8);
    assertStopped("it has generation 6, and the plan is now at 8");
  }

  @Test
  void noAnswerForTheGracePeriodStopsTheCommand() throws Exception {
    startTree(6);
    node.onGet = StubNode::unknown;
    assertStopped("no answer for 6 s: the store is unreachable");
  }

  @Test
  void aShortSilenceIsRiddenOutAndSignalsAndTheExitCodeArePassedOn() throws Exception {
    startTree(60);
    int before = node.gets.get();
    node.onGet = () -> node.gets.get() < before + 3 ? StubNode.unknown() : StubNode.lease(true, 6);
    until(() -> node.gets.get() > before + 3);
    signal("HUP", run.pid());
    until(() -> output().contains("got HUP"));
    assertThat(living()).hasSize(4);
    signal("TERM", run.pid());
    assertThat(exit()).isEqualTo(9);
    assertThat(living()).as("what the command left behind").isEmpty();
  }

  @Test
  void aKilledRunLeavesNothingRunning() throws Exception {
    startTree(600);
    run.toHandle().destroyForcibly();
    until(() -> living().isEmpty());
    assertThat(output()).contains("got TERM");
  }

  @Test
  @Tag("long")
  void aFrozenRunLeavesNothingRunning() throws Exception {
    startTree(6);
    signal("STOP", run.pid());
    until(() -> living().isEmpty());
    signal("CONT", run.pid());
    assertStopped("no answer for 6 s");
  }

  @Test
  void aRunWhoseKeeperIsKilledLeavesNothingRunning() throws Exception {
    startTree(60);
    keeper().destroyForcibly();
    assertStopped("its keeper process has gone");
  }

  @Test
  @Tag("long")
  void aKeeperThatHangsDoesNotKeepTheCommandRunning() throws Exception {
    startTree(60);
    ProcessHandle keeper = keeper();
    signal("STOP", keeper.pid());
    try {
      node.onGet = () -> StubNode.lease(false, 7);
      until(() -> living().size() <= 2);
    } finally {
      keeper.destroyForcibly();
    }
    assertStopped("dc2 holds the plan");
  }

  private ProcessHandle keeper() throws IOException {
    List<Long> workload = living();
    return run.children().filter(child -> !workload.contains(child.pid())).findAny().orElseThrow();
  }

  private void startTree(int graceSeconds) throws IOException {
    start(graceSeconds, "sh", "-c", TREE);
    until(() -> living().size() == 4 || !run.isAlive());
    assertThat(run.isAlive()).as(output()).isTrue();
  }

  private void start(int graceSeconds, String... command) throws IOException {
    List<String> words =
        new ArrayList<>(
            List.of(
                // A test run under nohup would hand on its ignored HUP.
                "env",
                "--default-signal",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "run",
                "erp",
                "--site=dc1",
                "--wait=60",
                "--grace=" + graceSeconds,
                "--kill-after=1",
                "--"));
    words.addAll(List.of(command));
    ProcessBuilder builder = new ProcessBuilder(words).directory(directory.toFile());
    builder.environment().putAll(node.environment());
    run =
        builder
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("output").toFile())
            .start();
  }

  private void assertStopped(String why) throws Exception {
    assertThat(exit()).as(output()).isEqualTo(STOPPED);
    assertThat(output()).contains("stopping the command: " + why);
    assertThat(living()).isEmpty();
  }

  private int exit() throws Exception {
    assertThat(run.waitFor(WAIT_TIMEOUT.toSeconds(), TimeUnit.SECONDS)).as(output()).isTrue();
    return run.exitValue();
  }

  private List<Long> living() throws IOException {
    return Files.readAllLines(directory.resolve("pids")).stream()
        .map(Long::valueOf)
        .filter(pid -> ProcessTable.find(pid).isPresent())
        .toList();
  }

  private String output() throws IOException {
    return Files.readString(directory.resolve("output"));
  }

  private static void signal(String name, long pid) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor())
        .isZero();
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(WAIT_TIMEOUT).until(condition);
  }
}
