package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real PostgreSQL servers, gated by a real node. */
class ReleaseCommandTest {
  private static final Pattern GATE = Pattern.compile("(?m)^include '(/run/[^']+)'");

  @TempDir Path directory;

  @Test
  void aRebootedPrimaryStartsWithNoNodeOnlyOnceItIsReleased() throws Exception {
    try (PostgresPair pair = PostgresPair.start();
        TestCluster cluster = new TestCluster(directory)) {
      PostgresServer primary = pair.dc1();
      cluster.commitPlanOf(pair, "manual");
      NodeServer node = cluster.start("n1");
      cluster.awaitReady();
      awaitGates(pair);

      // The running node holds the journal's lock, and puts the gates back.
      assertThat(release("erp", "--data-dir=" + directory.resolve("n1")).expect(Exit.DONE).out())
          .contains("erp: removed the start gate of dc1/db");
      awaitGates(pair);

      node.close();
      primary.stop("fast");
      Files.delete(permit(primary).orElseThrow());
      assertThatThrownBy(primary::start).hasMessageContaining("pg_ctl");
      Path config =
          Files.writeString(directory.resolve("node.yaml"), "data_dir: n1\nlisten: nonsense\n");
      assertThat(release("crm", "--config=" + config).expect(Exit.COULD_NOT_RUN).err())
          .contains("no start gate of crm", "[erp]");

      Path record = directory.resolve("n1/releases.log");
      Path aside = Files.move(record, directory.resolve("aside"));
      Files.createDirectory(record);
      assertThat(release("erp", "--config=" + config).expect(Exit.COULD_NOT_RUN).err())
          .contains("no gate was removed");
      assertThat(permit(primary)).isPresent();
      Files.delete(record);
      Files.move(aside, record);

      Path standbyConf = pair.dc2().dataDir().resolve("postgresql.conf");
      aside = Files.move(standbyConf, standbyConf.resolveSibling("aside"));
      Files.createDirectory(standbyConf);
      assertThat(release("--all", "--config=" + config).expect(Exit.FAILED).out())
          .contains(
              "removed the start gate of dc1/db", "could not remove the start gate of dc2/db");
      Files.delete(standbyConf);
      Files.move(aside, standbyConf);

      assertThat(
              release("--all", "--config=" + config, "--reason=etcd is lost")
                  .expect(Exit.DONE)
                  .out())
          .contains("removed the start gate of dc2/db", "second writer", "reaches the store");
      assertThat(primary.isRunning()).isFalse();
      assertThat(permit(pair.dc2())).isEmpty();
      primary.start();
      assertThat(primary.isStandby()).isFalse();
      assertThat(Files.readAllLines(record))
          .hasSize(3)
          .last()
          .asString()
          .matches("20\\S+Z ann \\(as .+\\) ran fenceline release for erp: etcd is lost");
    }
  }

  @Test
  void withNoJournalThereIsNothingToReleaseButADamagedOneIsAnError() throws IOException {
    String data = "--data-dir=" + directory;
    assertThat(release("--all", data).expect(Exit.DONE).out()).contains("No start gate");
    assertThat(directory).isEmptyDirectory();
    release("erp", data).expect(Exit.COULD_NOT_RUN);
    assertThat(release("--reason=x", data).expect(Exit.COULD_NOT_RUN).err())
        .contains("name one plan, or give --all");

    Files.writeString(directory.resolve("journal.db"), "not a database".repeat(100));
    assertThat(release("--all", data).expect(Exit.COULD_NOT_RUN).err())
        .contains("cannot read the journal " + directory.resolve("journal.db"));
  }

  private static CommandRun release(String... args) {
    return CommandRun.of(
        Map.of("SUDO_USER", "ann"),
        Stream.concat(Stream.of("release"), Stream.of(args)).toArray(String[]::new));
  }

  private static void awaitGates(PostgresPair pair) {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> permit(pair.dc1()).isPresent() && permit(pair.dc2()).isPresent());
  }

  /** The file that its configuration includes, and that a reboot removes. */
  private static Optional<Path> permit(PostgresServer server) throws IOException {
    return GATE.matcher(Files.readString(server.dataDir().resolve("postgresql.conf")))
        .results()
        .findFirst()
        .map(line -> Path.of(line.group(1)));
  }
}
