package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.CommitState;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Upstream;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SynchronousCommitsTest {
  private static final Set<String> DC2 = Set.of("dc2");
  private static final String WAITING =
      "select count(*) from pg_stat_activity where wait_event = 'SyncRep'";
  private static final String SENDERS =
      "select string_agg(application_name, ' ') from pg_stat_replication where flush_lsn is not null";

  @AutoClose private final PostgresPair pair = PostgresPair.start("autovacuum = off");
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();
  private final PostgresDevice first = device(dc1);
  private final PostgresDevice second = device(dc2);
  private String owner = "dc1";
  private boolean strict;

  @BeforeEach
  void createTable() {
    dc1.query("create table payments (id int)");
  }

  @Test
  void commitsWaitForARequiredSiteUntilItIsDroppedAndTheOperatorsSettingsComeBack() {
    String link = dc2.query("show primary_conninfo") + " application_name=mine";
    set(dc2, "primary_conninfo", link);
    set(dc1, "synchronous_standby_names", "mine");
    assertThat(readUntil(state -> state.eligible() == 1).waitsFor()).isNull();

    nameTheStandby();
    long before = read().written();
    done(apply(DC2));
    assertThat(read().written()).isGreaterThan(before);
    CommitState confirmed =
        readUntil(state -> Long.valueOf(state.written()).equals(state.released()));
    assertThat(confirmed.waitsFor()).isEqualTo(DC2);
    assertThat(confirmed.confirmed()).containsEntry("dc2", confirmed.written());

    // ALTER SYSTEM rewrites the file that has Fenceline's lines.
    set(dc1, "work_mem", "5MB");
    dc2.stop("immediate");
    CompletableFuture<String> insert = blockedInsert(dc1);
    assertThat(readUntil(state -> state.confirmed().isEmpty()).released()).isNull();
    done(apply(Set.of()));
    assertThat(insert).succeedsWithin(CALL_TIMEOUT);

    dc2.start();
    done(apply(null));
    done(second.maintainReplication(callAt("dc2", null)));
    dc1.awaitAnswer(SENDERS, "mine");
    assertThat(dc1.query("show synchronous_standby_names")).isEqualTo("mine");
    assertThat(read().waitsFor()).isNull();
    dc1.query("insert into payments values (2)");
  }

  @Test
  void aStandbyThatIsRestoredFromAnOlderCopySaysSoWhileTheOwnerIsDown() throws IOException {
    Path copy = dc2.home().resolve("copy");
    dc2.stop("fast");
    assertThat(
            new ProcessBuilder("cp", "-a", dc2.dataDir().toString(), copy.toString())
                .start()
                .onExit()
                .join()
                .exitValue())
        .isZero();
    dc2.start();
    dc1.query("insert into payments values (1)");
    dc2.awaitAnswer("select count(*) from payments", "1");
    until(() -> second.readiness(callAt("dc2", DC2)), Readiness::ready);
    dc1.stop("immediate");

    dc2.stop("immediate");
    assertThat(second.readiness(callAt("dc2", DC2)).qualifier()).as("after a crash").isNull();
    Files.move(dc2.dataDir(), dc2.home().resolve("replaced"));
    Files.move(copy, dc2.dataDir());

    Readiness stopped = second.readiness(callAt("dc2", DC2));
    assertThat(stopped.qualifier()).isEqualTo(Readiness.Qualifier.LOST_WRITES);
    assertThat(stopped.detail()).contains("gone back in time");
    dc2.start();
    until(
        () -> second.readiness(callAt("dc2", DC2)),
        found -> found.qualifier() == Readiness.Qualifier.LOST_WRITES);

    dc1.start();
    until(() -> second.readiness(callAt("dc2", DC2)), Readiness::ready);
  }

  @Test
  void aSiteMayHaveAnyCharacterThatAPlanAllows() {
    Set<String> sites = Set.of("db2.example.com", "DC_3-b");
    done(apply(sites));
    assertThat(read().waitsFor()).isEqualTo(sites);
    done(apply(null));
    assertThat(dc1.query("show synchronous_standby_names")).isEmpty();
  }

  @Test
  void aSettingIsNotInForceWhileTheCheckpointerHasNotTakenItUp() {
    nameTheStandby();
    String checkpointer =
        dc1.query("select pid from pg_stat_activity where backend_type = 'checkpointer'");
    signal(dc1, "STOP", checkpointer);
    try {
      until(
          () -> first.applyRequired(callAt("dc1", DC2)),
          outcome -> outcome.detail().contains("confirming"));
      dc1.awaitAnswer("select sync_state from pg_stat_replication", "sync");
      dc2.stop("immediate");
      // This is the trap: the commit is acknowledged although its standby is down.
      dc1.query("insert into payments values (1)");
      assertThat(first.applyRequired(callAt("dc1", DC2)).kind())
          .isEqualTo(Outcome.Kind.IN_PROGRESS);
    } finally {
      signal(dc1, "CONT", checkpointer);
    }
    done(apply(DC2));
    assertThat(blockedInsert(dc1)).isNotDone();
  }

  @Test
  void aSettingThatDoesNotProtectCommitsIsReportedAndCorrected() {
    nameTheStandby();
    done(apply(DC2));

    set(dc1, "synchronous_standby_names", "");
    assertThat(read().waitsFor()).isEmpty();
    done(apply(DC2));
    assertThat(read().waitsFor()).isEqualTo(DC2);

    set(dc1, "synchronous_commit", "remote_write");
    assertThat(read().waitsFor()).isEmpty();
    assertThat(apply(DC2).detail()).contains("synchronous_commit is remote_write", "set it to on");
    set(dc1, "synchronous_commit", "on");
    dc1.query("create role loader; alter role loader set synchronous_commit = off");
    assertThat(first.inspect(callAt("dc1", DC2)).problems())
        .anyMatch(problem -> problem.cause().endsWith("lowered for role loader"));

    try (PostgresServer copy = dc1.newStandby(ServerLocation.loopback())) {
      set(copy, "primary_conninfo", dc2.query("show primary_conninfo"));
      assertThat(readUntil(state -> Set.of().equals(state.waitsFor())).confirmed()).isEmpty();
      assertThat(apply(DC2).detail()).contains("more than one client streams as fenceline_dc2");
    }
    readUntil(state -> DC2.equals(state.waitsFor()));

    dc1.append("postgresql.conf", "this is no setting");
    assertThat(apply(Set.of()).detail()).contains("syntax error", "postgresql.conf");
  }

  @Test
  void theSenderOfAStandbyThatHasReconnectedIsEnded() {
    nameTheStandby();
    done(apply(DC2));
    String receiver = dc2.query("select pid from pg_stat_wal_receiver");
    try (PostgresServer rebooted = dc1.newStandby(ServerLocation.loopback())) {
      // A frozen receiver keeps its connection, as that of a host without power does.
      signal(dc2, "STOP", receiver);
      set(rebooted, "primary_conninfo", dc2.query("show primary_conninfo"));
      dc1.awaitAnswer(SENDERS, "fenceline_dc2 fenceline_dc2");
      dc1.query("set synchronous_commit = local; insert into payments values (1)");
      until(
          () -> first.maintainReplication(callAt("dc1", DC2)),
          outcome -> dc1.query(SENDERS).equals("fenceline_dc2"));
      dc1.query("insert into payments values (2)");
    } finally {
      signal(dc2, "CONT", receiver);
    }
  }

  @Test
  void commitsAreNotReleasedOnceAFenceHasBegun() {
    nameTheStandby();
    done(apply(DC2));
    dc2.stop("immediate");
    CompletableFuture<String> insert = blockedInsert(dc1);
    new DataDirectory(dc1.dataDir()).write(DataDirectory.STANDBY_SIGNAL, "");

    assertThat(apply(Set.of()).detail()).contains("a fence of it has begun");
    assertThat(dc1.query("select pg_reload_conf()")).isEqualTo("t");
    assertThat(read().waitsFor()).isEqualTo(DC2);
    done(first.fence(callAt("dc1", DC2)));
    assertThat(insert).failsWithin(CALL_TIMEOUT);
    assertThatThrownBy(this::read).isInstanceOf(DeviceException.class);
  }

  @Test
  void aNewOwnerHasTheRightSettingBeforeItsFirstWrite() {
    strict = true;
    nameTheStandby();
    done(apply(DC2));
    PostgresSites.demote(first);
    owner = "dc2";
    done(second.unfence(callAt("dc2", Set.of("dc1"))));
    CompletableFuture<String> insert = blockedInsert(dc2);
    done(first.standby(callAt("dc1", Set.of("dc1")), false));
    assertThat(insert).succeedsWithin(CALL_TIMEOUT);

    // dc1 still has the setting from its time as the owner, which would now block every commit.
    strict = false;
    PostgresSites.demote(second);
    owner = "dc1";
    done(first.unfence(callAt("dc1", Set.of())));
    dc2.stop("immediate");
    dc1.query("insert into payments values (2)");
    assertThat(dc1.query("select count(*) from payments")).isEqualTo("2");
  }

  private void nameTheStandby() {
    done(second.maintainReplication(callAt("dc2", Set.of())));
    dc1.awaitAnswer(SENDERS, "fenceline_dc2");
  }

  private static CompletableFuture<String> blockedInsert(PostgresServer server) {
    CompletableFuture<String> insert =
        CompletableFuture.supplyAsync(() -> server.query("insert into payments values (1)"));
    server.awaitAnswer(WAITING, "1");
    return insert;
  }

  private Outcome apply(@Nullable Set<String> required) {
    return until(
        () -> first.applyRequired(callAt("dc1", required)),
        outcome -> outcome.kind() != Outcome.Kind.IN_PROGRESS);
  }

  private CommitState read() {
    return first.readCommits(callAt("dc1", DC2));
  }

  private CommitState readUntil(Predicate<CommitState> condition) {
    return until(this::read, condition);
  }

  private static <T> T until(Callable<T> step, Predicate<T> condition) {
    return await().atMost(CALL_TIMEOUT).pollDelay(Duration.ZERO).until(step, condition);
  }

  private Call callAt(String site, @Nullable Set<String> required) {
    Upstream other =
        site.equals("dc1")
            ? new Upstream("dc2", new Settings(dc2.settings()))
            : new Upstream("dc1", new Settings(dc1.settings()));
    return new Call(
        "erp",
        site,
        "db",
        100,
        Deadline.after(CALL_TIMEOUT),
        site.equals(owner) ? null : other,
        null,
        new ReplicationGroup(List.of(other), required, strict));
  }

  private static void set(PostgresServer server, String name, String value) {
    server.query("alter system set " + name + " = " + Psql.literal(value));
    server.query("select pg_reload_conf()");
    server.awaitAnswer("show " + name, value);
  }
}
