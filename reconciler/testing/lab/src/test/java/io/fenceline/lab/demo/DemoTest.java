package io.fenceline.lab.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.Main;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code fenceline demo} as a process, with no git or etcd on its PATH. */
@Timeout(600)
class DemoTest {
  @TempDir Path directory;
  private Process demo;

  @AfterEach
  void kill() {
    if (demo != null) {
      demo.destroyForcibly();
    }
  }

  @Test
  void itTellsTheWholeStoryStaysToBeExploredAndLeavesNothingBehind() throws Exception {
    start("--stay");
    await()
        .atMost(Duration.ofMinutes(5))
        .until(() -> output().contains("Press Ctrl-C to stop the demo") || !demo.isAlive());
    assertThat(output())
        .containsSubsequence(
            "Watch it in the console",
            "move: {to: dc2, from_generation: 1}",
            "dc2 is active at generation 2",
            "BLOCKED",
            "ATTESTED",
            "dc2 owes a fence",
            "dc1 is active at generation 3",
            "DEBT_CLEARED",
            "SHIELD_LOWERED",
            "PASS")
        .containsPattern("rejected by the shield: [1-9]")
        .doesNotContain("FAIL");

    runSuggestedCommands();
    List<ProcessHandle> workloads = demo.descendants().filter(DemoTest::isJava).toList();
    assertThat(workloads).hasSize(2);
    demo.destroy();
    demo.waitFor();
    assertThat(workloads).noneMatch(ProcessHandle::isAlive);
    assertThat(directory.resolve("tmp")).isEmptyDirectory();
  }

  @Test
  @Tag("long")
  void theVerdictFailsWhenTheLeaseAndTheShieldAreIgnored() throws Exception {
    start("--sabotage");
    assertThat(demo.waitFor()).as(output()).isEqualTo(1);
    assertThat(output())
        .containsPattern("FAIL: dc1 accepted [0-9]+ stale writes from dc2")
        .containsPattern("FAIL: dc2 accepted [0-9]+ writes at generation 2 after dc1's first")
        .doesNotContain("PASS");
  }

  private void runSuggestedCommands() throws IOException {
    Matcher exports =
        Pattern.compile("FENCELINE_SERVER=(\\S+) FENCELINE_TOKEN=\\$\\(cat '(.*)'\\)")
            .matcher(output());
    assertThat(exports.find()).isTrue();
    Map<String, String> environment =
        Map.of(
            "FENCELINE_SERVER",
            exports.group(1),
            "FENCELINE_TOKEN",
            Files.readString(Path.of(exports.group(2))));
    List<String> suggested =
        output()
            .substring(exports.end())
            .lines()
            .filter(line -> line.startsWith("  fenceline "))
            .toList();
    assertThat(suggested).isNotEmpty();
    for (String line : suggested) {
      StringWriter said = new StringWriter();
      String[] args = line.replace("  fenceline ", "").split(" ", -1);
      int exit = Main.run(environment, new PrintWriter(said), new PrintWriter(said), args);
      assertThat(exit).as("%s%n%s", line, said).isZero();
    }
  }

  private static boolean isJava(ProcessHandle process) {
    return process.info().command().orElse("").endsWith("/java");
  }

  private void start(String flag) throws IOException {
    Path tools = Files.createDirectory(directory.resolve("bin"));
    for (String tool : List.of("mv", "rm")) {
      Files.copy(Services.program(tool, "coreutils"), tools.resolve(tool));
    }
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Djava.io.tmpdir=" + Files.createDirectory(directory.resolve("tmp")),
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "demo",
            "--pause-seconds=0",
            flag);
    builder.environment().put("PATH", tools.toString());
    demo =
        builder.redirectErrorStream(true).redirectOutput(directory.resolve("out").toFile()).start();
  }

  private String output() throws IOException {
    return Files.readString(directory.resolve("out"));
  }
}
