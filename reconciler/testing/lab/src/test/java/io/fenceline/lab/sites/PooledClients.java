package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Signals;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PgbouncerServer;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A PgBouncer on the witness's host, and {@code pgbench} clients that write through it and never
 * reconnect.
 */
public final class PooledClients implements AutoCloseable {
  private static final int PORT = 6432;

  public final PgbouncerServer pooler;
  private final Lab lab;
  private final Path script;
  private final Path output;
  private Process pgbench;

  /** One transaction: when it was acknowledged, and how long its client waited for that. */
  public record Transaction(Instant ended, Duration waited) {}

  /** Call it before the nodes start, while dc1 is the primary. */
  public PooledClients(Lab lab) {
    this.lab = lab;
    Host host = lab.witness();
    PostgresServer primary = lab.site(1).db();
    primary.query("create table pooled (at timestamptz default now())");
    pooler =
        PgbouncerServer.start(
            new ServerLocation(host.address(), PORT, host.prefix()),
            primary.address(),
            primary.port());
    script =
        TestFiles.write(
            lab.workspace.root().resolve("pooled.sql"),
            "begin;\ninsert into pooled default values;\ncommit;\n");
    output = script.resolveSibling("pgbench.out");
  }

  /** The plan's {@code routes} field. */
  public String routesYaml() {
    return "routes: [{name: pool, driver: pgbouncer, node: witness, with: "
        + pooler.settingsYaml()
        + "}]\n";
  }

  public void start() {
    List<String> words = new ArrayList<>(lab.witness().prefix());
    words.addAll(
        List.of(
            Services.program("pgbench", "postgresql").toString(),
            "--no-vacuum",
            "--client=4",
            "--rate=200",
            "--time=86400",
            "--file=" + script,
            "--log",
            "--log-prefix=" + script.resolveSibling("transactions"),
            "--host=" + pooler.address(),
            "--port=" + PORT,
            "--username=postgres",
            PgbouncerServer.DATABASE));
    pgbench =
        TestFiles.unchecked(
            () ->
                new ProcessBuilder(words)
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start());
  }

  /** Returns once clients write at the new owner, and the old one is a ready standby. */
  public void awaitSwitchover(Site to, long generation) {
    lab.nodes.awaitStatus(
        Lab.PLAN,
        to.name() + " active",
        activeAt(to.name(), generation).and(PlanStatus::canFailOver));
    awaitWrites(to);
  }

  public void awaitWrites(Site owner) {
    long before = rows(owner);
    lab.nodes.await(
        "pooled writes at " + owner.name(), () -> !pgbench.isAlive() || rows(owner) > before + 20);
    assertThat(pgbench.isAlive()).as(() -> said() + pooler.log()).isTrue();
  }

  /** Ends the clients. Fails if one saw an error, or if the owner lacks a commit that one saw. */
  public List<Transaction> stopAndCheck(Site owner) {
    // pgbench takes SIGALRM as the end of its time, and then writes its log out.
    Signals.send(
        "ALRM", pgbench.descendants().filter(each -> each.children().findAny().isEmpty()).toList());
    assertThat(pgbench.onExit().join().exitValue()).as(this::said).isZero();
    assertThat(said()).doesNotContain("error", "abort");
    List<Transaction> transactions = readLog();
    assertThat(rows(owner)).as("the rows at the owner").isPositive().isEqualTo(transactions.size());
    return transactions;
  }

  /**
   * A line has: client, transaction, latency, script, seconds, microseconds, and time behind
   * schedule.
   */
  private List<Transaction> readLog() {
    return TestFiles.unchecked(
        () -> {
          try (Stream<Path> files = Files.list(lab.workspace.root())) {
            Path log =
                files
                    .filter(file -> file.getFileName().toString().startsWith("transactions."))
                    .findAny()
                    .orElseThrow();
            return Files.readAllLines(log).stream()
                .map(line -> Stream.of(line.split(" ")).mapToLong(Long::parseLong).toArray())
                .map(
                    field ->
                        new Transaction(
                            Instant.ofEpochSecond(field[4], field[5] * 1000),
                            Duration.ofNanos((field[2] - field[6]) * 1000)))
                .toList();
          }
        });
  }

  private static long rows(Site site) {
    return Long.parseLong(site.db().query("select count(*) from pooled"));
  }

  private String said() {
    return TestFiles.unchecked(() -> Files.readString(output));
  }

  @Override
  public void close() {
    pooler.close();
  }
}
