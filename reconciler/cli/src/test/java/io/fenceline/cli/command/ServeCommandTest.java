package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.view.Exit;
import io.fenceline.engine.NodeConfig;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Json;
import io.fenceline.model.plan.NodeName;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(300)
class ServeCommandTest {
  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void prepare() throws Exception {
    cluster = new TestCluster(directory);
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aPortInUseIsOneLineAndLeavesTheDataDirectoryFree() {
    String taken = cluster.start("n1").url().replace("http://", "");
    assertThat(refusal(cluster.serveArguments("n2", "--listen=" + taken)))
        .contains("cannot listen on " + taken, "in use");
    cluster.start("n2");
  }

  @Test
  void aDataDirectoryInUseIsOneLine() {
    cluster.start("n1");
    assertThat(refusal(cluster.serveArguments("n1"))).contains("journal.db", "in use");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100, 5000})
  void aJournalThatWasCutShortStopsTheNodeAndIsLeftAsItIs(int bytes) throws IOException {
    Path journal = usedJournal();
    byte[] damaged = Arrays.copyOf(Files.readAllBytes(journal), bytes);
    Files.write(journal, damaged);
    assertThat(refusal(cluster.serveArguments("n1"))).contains(journal.toString());
    assertThat(journal).hasBinaryContent(damaged);
  }

  @ParameterizedTest
  @ValueSource(strings = {"id", "plans/erp", "charges/erp/dc1"})
  void anUnreadableRecordInTheJournalStopsEveryStart(String key) throws IOException {
    Path journal = usedJournal();
    try (SqliteJournal open = SqliteJournal.open(journal)) {
      open.write(List.of(new Transaction.Write(key, "{\"format\":1,\"val"))).join();
    }
    for (int start = 0; start < 2; start++) {
      assertThat(refusal(cluster.serveArguments("n1")))
          .contains(journal.toString(), key, "cannot be read");
    }
  }

  private Path usedJournal() {
    cluster.start("n1").close();
    return TestCluster.config(cluster.serveArguments("n1")).dataDir().resolve("journal.db");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --listen=8420                     | HOST:PORT
          --etcd=127.0.0.1:2379             | http://HOST:PORT
          --etcd=http://u:hunter2@127.0.0.1 | no login
          --etcd-prefix=/other/             | need --etcd
          --no-lead                         | needs --etcd
          --secrets-dir=no-such-directory   | is not a directory
          --git-timeout-seconds=soon        | number of seconds
          --branch=a..b                     | --branch
          --tls-cert=node.crt               | go together
          --etcd-user=fenceline             | go together
          --ectd=x                          | Unknown option
          """)
  void aBadFlagIsOneLine(String flag, String expected) {
    assertThat(refusal(cluster.serveArguments("n1", flag)))
        .contains(expected)
        .doesNotContain("hunter2");
  }

  @Test
  void aConfigFileSetsWhatTheFlagsDoNot() throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("node.yaml"),
            """
            \uFEFF# dc1's node
            repo: repo
            node: from-file
            data-dir: state
            etcd: ["http://127.0.0.1:1", "http://127.0.0.1:2"]
            poll_seconds: 0.5
            no_lead: true
            listen: "[::1]:9"
            """
                .replace("\n", "\r\n"));
    ServerConfig config =
        TestCluster.config(List.of("serve", "--config=" + file, "--node=from-flag"));
    assertThat(config.node())
        .isEqualTo(new NodeConfig(new NodeName("from-flag"), false, Duration.ofMillis(500)));
    assertThat(config.etcd().endpoints()).extracting(URI::getPort).containsExactly(1, 2);
    assertThat(config.dataDir()).isEqualTo(directory.resolve("state"));
    assertThat(config.git().repo()).isEqualTo(directory.resolve("repo").toString());
    assertThat(config.listen().address().getHostString()).isEqualTo("::1");
  }

  @ParameterizedTest
  @CsvSource({"0", "0.019", "0.501"})
  void aHeartbeatIntervalOutsideItsRangeIsRefused(String seconds) {
    assertThat(refusal(List.of("serve", "--repo=" + directory, "--report-seconds=" + seconds)))
        .contains("--report-seconds must be from 0.02 to 0.5");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ectd: x                         | :2:1: "ectd" is not a setting; did you mean "etcd"?
          git-tokn-file: x                | did you mean "git_token_file"?
          poll: 5                         | did you mean "poll_seconds"?
          colour: red                     | :2:1: "colour" is not a setting; fenceline serve --help
          node: 010                       | :2:7: this has a leading zero
          data_dir: ~/state               | :2:11: only a shell expands ~
          listen: nowhere                 | :2:9: Invalid value
          branch: 1.10                    | :2:9:
          path:                           | expected one value
          secrets_dir: a                  | :2:1: "secrets_dir" is set twice
          """)
  void aMistakeInTheConfigFileHasItsPlace(String line, String expected) throws IOException {
    Path file = Files.writeString(directory.resolve("node.yaml"), "secrets-dir: .\n" + line + "\n");
    assertThat(refusal(List.of("serve", "--config=" + file))).contains("node.yaml", expected);
  }

  @Test
  void aSecondProcessUnderOneNameHaltsWithTheReason() {
    try (EtcdCluster etcd = EtcdCluster.start(1)) {
      NodeServer first = cluster.start("n1", "--etcd=" + etcd.endpointList());
      cluster.awaitReady();
      List<String> twin = cluster.serveArguments("n1", "--etcd=" + etcd.endpointList());
      twin.replaceAll(arg -> arg.startsWith("--data-dir") ? arg + "-twin" : arg);
      assertThat(cluster.run(twin.toArray(String[]::new)).expect(Exit.NO).err())
          .contains("halted", "n1");
      cluster.runLine("lease erp --site dc1").expect(Exit.DONE);
      first.close();
    }
  }

  @Test
  void sigtermStopsTheNodeInOrderAndARestartKeepsThePlan() throws Exception {
    Path log = directory.resolve("log");
    Process node = process(cluster.serveArguments("n1", "--log-format=json"), log);
    try {
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(() -> assertThat(log).content().contains("dc1 is active"));
      node.destroy();
      node.waitFor();
    } finally {
      node.destroyForcibly();
    }
    assertThat(Files.readString(log))
        .containsSubsequence("not highly available", "\"message\":\"stopped\"")
        .contains("\"plan\":\"erp\",\"event\":\"COMPLETED\"")
        .doesNotContain("Exception", "did not stop cleanly");
    assertThat(Files.readAllLines(log))
        .allMatch(line -> Json.MAPPER.readTree(line).path("node").asString().equals("n1"));
    cluster.start("n1");
    cluster.awaitOutput("lease erp --site dc1", "active at generation 1: dc1 holds");
  }

  @Test
  void aJsonLogSaysWhyTheNodeCannotStart() throws Exception {
    Path log = directory.resolve("log");
    Path file = Files.writeString(directory.resolve("node.yaml"), "log_format: json");
    Process node =
        process(cluster.serveArguments("n1", "--config=" + file, "--data-dir=" + file), log);
    assertThat(node.waitFor()).isEqualTo(Exit.COULD_NOT_RUN.code());
    assertThat(Json.MAPPER.readTree(log).path("message").asString())
        .startsWith("cannot start: cannot create the data directory");
  }

  private static Process process(List<String> args, Path log) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
    command.addAll(args);
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(log.toFile())
        .start();
  }

  private String refusal(List<String> args) {
    String err = cluster.run(args.toArray(String[]::new)).expect(Exit.COULD_NOT_RUN).err();
    assertThat(err).hasLineCount(1).startsWith("fenceline serve: ");
    return err;
  }
}
