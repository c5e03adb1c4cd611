package io.fenceline.lab.bench;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.Nodes;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Times whole drills of a 1 GB database, from the request until the copy is gone, in turn with a
 * plain pg_basebackup of the same standby.
 */
public final class DrillBenchmark {
  private static final String PLAN = "erp-db";
  private static final int ROUNDS = 5;

  private static final String PLAN_TEXT =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: %s
      initial_owner: dc1
      sites:
        dc1: {targets: [{name: db, driver: postgres, with: %s}]}
        dc2: {node: dc1, targets: [{name: db, driver: postgres, with: %s}]}
      drill:
        checks: [{name: branches, sql: "select count(*) from pgbench_branches", expect: "70"}]
      """;

  private DrillBenchmark() {}

  /** Takes an empty directory to work in. */
  public static void main(String[] arguments) {
    try (PostgresPair pair =
            PostgresPair.start(ServerLocation.loopback(), ServerLocation.loopback());
        Deployment lab = Deployment.in(Path.of(arguments[0]), 1)) {
      fill(pair.dc1(), pair.dc2());
      lab.workspace()
          .repository()
          .commit(
              PLAN,
              PLAN_TEXT.formatted(PLAN, pair.dc1().settingsYaml(), pair.dc2().settingsYaml()));
      lab.start("dc1", List.of("dc1"));
      lab.nodes().awaitStatus(PLAN, "a ready standby", PlanStatus::canFailOver);

      List<Duration> backups = new ArrayList<>();
      List<Duration> drills = new ArrayList<>();
      for (int round = 0; round < ROUNDS; round++) {
        backups.add(baseBackup(pair.dc2()));
        drills.add(drill(lab.nodes()));
      }
      double backup = new Timings(backups).medianMillis();
      double drill = new Timings(drills).medianMillis();
      System.out.printf(
          "median of %d: drill %.0f ms, pg_basebackup %.0f ms%n", ROUNDS, drill, backup);
      System.out.println(FigureWithTarget.atMost("drill / pg_basebackup", drill / backup, 1.5));
    }
  }

  /** Ends with a checkpoint on both, so that neither way of copying has WAL to catch up on. */
  private static void fill(PostgresServer owner, PostgresServer standby) {
    owner.query("alter system set wal_keep_size = '2GB'");
    owner.query("select pg_reload_conf()");
    for (String steps : List.of("dtG", "v", "p")) {
      owner.run("pgbench", "--initialize", "--scale=70", "--init-steps=" + steps, login(owner));
    }
    owner.query("checkpoint");
    String end = owner.query("select pg_current_wal_flush_lsn()");
    standby.awaitAnswer("select pg_last_wal_replay_lsn() >= '" + end + "'", "t");
    standby.query("checkpoint");
  }

  private static String login(PostgresServer server) {
    return "host=%s port=%d user=postgres".formatted(server.home(), server.port());
  }

  private static Duration baseBackup(PostgresServer standby) {
    String copy = standby.home().resolve("backup").toString();
    long began = System.nanoTime();
    standby.run("pg_basebackup", "--checkpoint=fast", "-D", copy, "-d", login(standby));
    Duration took = Duration.ofNanos(System.nanoTime() - began);
    standby.run("/bin/rm", "-r", copy);
    return took;
  }

  private static Duration drill(Nodes nodes) {
    long began = System.nanoTime();
    String id =
        nodes
            .api()
            .post(PLAN, "drill", Map.of())
            .expect(202)
            .json()
            .required("operation")
            .asString();
    DrillStatus.Result result =
        nodes
            .awaitStatus(
                PLAN,
                "the drill's end",
                now -> now.drill().running() == null && id.equals("" + now.drill().last().id()))
            .drill()
            .last();
    if (!result.passed()) {
      throw new IllegalStateException("the drill failed: " + result.failure());
    }
    return Duration.ofNanos(System.nanoTime() - began);
  }
}
