package io.fenceline.lab.leases;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Launcher;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two sites' writers under {@code fenceline run}, and one database that checks their tokens. */
class FrozenWriterTest {
  private static final String PLAN = "billing";

  /** Prints a row's id once it is committed, and otherwise the error. */
  private static final String WRITER =
      """
      while :; do
        id=$("$0" -XAtq -h 127.0.0.1 -p "$1" -U postgres -c "insert into ledger (token)
          select $FENCELINE_GENERATION
          from fenceline.check_token('$FENCELINE_PLAN', '$FENCELINE_SITE', $FENCELINE_GENERATION)
          returning id") && echo "acknowledged $id"
        sleep 0.1
      done
      """;

  @TempDir Path directory;

  @Test
  void aWriterThatWakesAfterAFailoverIsRefusedAndThenStopped() {
    try (PostgresServer shared = PostgresServer.primary(ServerLocation.loopback(), "fsync = on");
        Deployment lab = Deployment.in(directory, 1)) {
      Nodes nodes = adopt(lab, shared);
      try (Program old = writer(lab, shared, "dc1")) {
        nodes.await("dc1's writes", () -> acknowledged(old).size() >= 3);
        // As when its virtual machine is paused: run, and the groups of its keeper and its command.
        List<String> groups = old.process().children().map(child -> "-" + child.pid()).toList();
        List<String> supervisor = List.of(String.valueOf(old.process().pid()));
        signal("STOP", supervisor);
        signal("STOP", groups);

        nodes.api().post(PLAN, "failover", Map.of("to", "dc2")).expect(202);
        nodes.awaitStatus(PLAN, "moved", activeAt("dc2", 2));
        try (Program successor = writer(lab, shared, "dc2")) {
          nodes.await("dc2's writes", () -> acknowledged(successor).size() >= 3);

          // The worst order: the writer wakes while run, which would stop it, does not.
          signal("CONT", groups);
          nodes.await("a refusal", () -> old.output().contains("token 1 of site dc1 is stale"));
          signal("CONT", supervisor);
          assertThat(old.awaitExit()).as(old.output()).isEqualTo(75);

          nodes.api().post(PLAN, "sites/dc1/fence", Map.of()).expect(202);
          nodes.awaitEntry(
              PLAN, "dc1 fenced again", entry -> entry.message().equals("dc1 is fenced durably"));
          int before = acknowledged(successor).size();
          nodes.await(
              "the owner to go on writing", () -> acknowledged(successor).size() > before + 1);
          assertThat(successor.output()).doesNotContain("ERROR");
          judge(shared, acknowledged(old), acknowledged(successor));
        }
      }
    }
  }

  private static void judge(PostgresServer shared, List<Long> old, List<Long> successor) {
    assertThat(old).allMatch(id -> id < successor.get(0));
    assertThat(shared.query("select id from ledger").lines().map(Long::valueOf))
        .containsAll(old)
        .containsAll(successor);
    assertThat(shared.query("select token from ledger order by id").lines().toList()).isSorted();
  }

  private static Nodes adopt(Deployment lab, PostgresServer shared) {
    shared.query(TestFiles.read(Program.example("sql-token.sql")));
    shared.query("create table ledger (id bigserial, token bigint)");
    String yaml =
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        initial_owner: dc1
        shared_storage: true
        sites:
          dc1:
            targets: &token
              - name: token
                driver: sql-token
                with: {host: 127.0.0.1, port: %d, database: postgres, user: postgres}
          dc2: {targets: *token}
        """;
    lab.workspace().repository().commit(PLAN, yaml.formatted(PLAN, shared.port()));
    lab.start("witness", List.of("witness"));
    lab.nodes().awaitStatus(PLAN, "adopted", activeAt("dc1", 1));
    return lab.nodes();
  }

  private Program writer(Deployment lab, PostgresServer shared, String site) {
    ProcessBuilder builder =
        Launcher.command(
            List.of(),
            List.of(
                "run",
                PLAN,
                "--site=" + site,
                "--wait=60",
                "--grace=600",
                "--server=" + lab.nodes().api().url(),
                "--",
                "sh",
                "-c",
                WRITER,
                Services.program("psql", "postgresql").toString(),
                String.valueOf(shared.port())));
    builder.environment().put("FENCELINE_TOKEN", lab.workspace().token());
    return Program.start(builder, directory);
  }

  private static List<Long> acknowledged(Program writer) {
    return writer
        .output()
        .lines()
        .filter(line -> line.matches("acknowledged \\d+"))
        .map(line -> Long.valueOf(line.substring(line.indexOf(' ') + 1)))
        .toList();
  }

  private void signal(String name, List<String> targets) {
    String kill = "kill -s " + name + " -- " + String.join(" ", targets);
    Program sent = Program.start(new ProcessBuilder("bash", "-c", kill), directory);
    assertThat(sent.awaitExit()).as(sent.output()).isZero();
  }
}
