package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.view.Exit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Text that is not ASCII, in real processes whose locale is not UTF-8. */
@Timeout(300)
class LocaleTest {
  private static final String PASSWORD = "Winter-Grüße";
  private static final String PDU =
      """
          - name: pdu
            required: false
            driver: exec
            with: {command: pdu, args: [Zürich], secrets: {PASSWORD: {secret: pdu}}}
      """;
  private static final String PDU_PROGRAM =
      """
      #!/bin/sh
      echo "$2 $PASSWORD ${LC_ALL-unset}" >>"$(dirname "$0")/received"
      echo "login with $PASSWORD failed" >&2
      exit 1
      """;

  @TempDir Path directory;
  private final List<Process> started = new ArrayList<>();
  private TestCluster cluster;
  private Path jar;
  private Path launcher;

  @BeforeEach
  void install() throws Exception {
    InstalledLauncher installed = InstalledLauncher.in(directory);
    launcher = installed.launcher();
    jar = installed.jar();

    cluster = new TestCluster(directory);
    cluster.commit(TestCluster.PLAN.replace("fencing:", PDU.indent(2) + "fencing:"), false);
    Files.writeString(Files.createDirectory(directory.resolve("secrets")).resolve("pdu"), PASSWORD);
    Files.setPosixFilePermissions(
        Files.writeString(directory.resolve("pdu"), PDU_PROGRAM),
        PosixFilePermissions.fromString("rwx------"));
  }

  @AfterEach
  void stop() {
    started.forEach(process -> process.destroyForcibly().onExit().join());
    cluster.close();
  }

  @Test
  void withTheLauncherSecretsArgumentsAndReasonsArriveWhole() throws Exception {
    String server = serve(launcher.toString());
    assertThat(awaitStatus(server, "login with"))
        .contains("login with *** failed")
        .doesNotContain("Winter");
    assertThat(Files.readString(directory.resolve("received")))
        .startsWith("Zürich " + PASSWORD + " unset\n");

    String client = launcher + " ";
    assertThat(
            shell("LC_ALL=C " + client + "pause erp --reason 'Überflutung' --server " + server)
                .exit())
        .isZero();
    assertThat(ask(server, "history", "erp")).contains("Überflutung");

    awaitStatus(server, "ACTIVE");
    String run =
        client
            + "run erp --site dc1 --server "
            + server
            + " -- sh -c 'echo \"$0 ${LC_ALL-unset} ${FENCELINE_CALLER_LC_ALL-unset}\"' Köln";
    assertThat(shell(run).out()).contains("Köln unset unset\n");
    assertThat(shell("LC_ALL=xx_XX.UTF-8 " + run).out()).contains("Köln xx_XX.UTF-8 unset\n");
  }

  @Test
  void withTheLauncherFileNamesArriveWholeAndOtherBytesAreRefused() throws Exception {
    assertThat(
            shell(
                    "cp -r repo Pläne && "
                        + launcher
                        + " validate Pläne; code=$?; rm -r Pläne; exit $code")
                .exit())
        .isZero();
    assertThat(
            shell(launcher + " validate \"$(printf 'Pl\\344ne')\"")
                .expect(Exit.COULD_NOT_RUN)
                .out())
        .contains("argument 2 is not UTF-8 text");
  }

  @Test
  void withoutTheLauncherWhatWouldBeGarbledIsRefusedAndNotQuoted() throws Exception {
    String java = "\"$JAVA_HOME/bin/java\" -XX:TieredStopAtLevel=1 -jar " + jar;
    assertThat(shell(java + " pause erp --reason " + PASSWORD).expect(Exit.COULD_NOT_RUN).out())
        .contains("argument 4 is not ASCII", "LC_ALL=C.UTF-8")
        .doesNotContain("Winter");

    assertThat(awaitStatus(serve(java), "is not ASCII"))
        .contains("LC_ALL=C.UTF-8")
        .doesNotContain("Winter");
    assertThat(directory.resolve("received")).doesNotExist();
  }

  /** Returns the node's URL. */
  private String serve(String program) throws IOException {
    Path log = directory.resolve("node.log");
    start(
        "exec "
            + program
            + " "
            + String.join(
                " ", cluster.serveArguments("n1", "--secrets-dir=" + directory.resolve("secrets"))),
        log);
    return await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () ->
                Pattern.compile("listens on (\\S+)")
                    .matcher(Files.readString(log))
                    .results()
                    .findFirst(),
            Optional::isPresent)
        .orElseThrow()
        .group(1);
  }

  private String awaitStatus(String server, String wanted) {
    return await()
        .atMost(Duration.ofMinutes(2))
        .until(
            () -> ask(server, "status", "erp", "--output=json"), status -> status.contains(wanted));
  }

  private String ask(String server, String... args) {
    return CommandRun.of(Map.of("FENCELINE_SERVER", server, "FENCELINE_TOKEN", cluster.token), args)
        .out();
  }

  private CommandRun shell(String script) throws Exception {
    Path output = directory.resolve("output");
    int exit = start(script, output).waitFor();
    return new CommandRun(exit, Files.readString(output), "");
  }

  /** The script goes through a file, so that the locale of this test plays no part. */
  private Process start(String script, Path output) throws IOException {
    Path file = Files.writeString(Files.createTempFile(directory, "script", null), script);
    ProcessBuilder builder = new ProcessBuilder("sh", file.toString());
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder.environment().put("FENCELINE_TOKEN", cluster.token);
    Process process =
        builder
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    started.add(process);
    return process;
  }
}
