package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresDrillTest.query;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Drillable.CopyProgress;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Making a drill's copy while things change, fill up or are cancelled. */
class DrillCopyTest {
  private static final CopyProgress IGNORED = (done, total) -> {};

  @AutoClose
  private final PostgresPair pair =
      PostgresPair.start(
          ServerLocation.loopback(),
          ServerLocation.loopback(),
          "wal_keep_size = 0",
          "min_wal_size = 2MB");

  private final PostgresServer owner = pair.dc1();
  private final PostgresServer standby = pair.dc2();

  private static CopyProgress afterFirstBatch(Runnable action) {
    AtomicBoolean first = new AtomicBoolean(true);
    return (done, total) -> {
      if (first.getAndSet(false)) {
        action.run();
      }
    };
  }

  private void awaitReplay() {
    String end = owner.query("select pg_current_wal_flush_lsn()");
    standby.awaitAnswer("select pg_last_wal_replay_lsn() >= '" + end + "'", "t");
  }

  @Test
  void isConsistentThoughFilesVanishAndWalIsRecycled() throws IOException {
    owner.query("select pg_create_physical_replication_slot('dc2', true)");
    standby.query("alter system set primary_slot_name = 'dc2'");
    owner.query("create database doomed");
    owner.query("set password_encryption = 'scram-sha-256'; alter role postgres password 'pa55'");
    awaitReplay();
    // The standby wants a password over TCP, and admits no replication connection.
    Files.writeString(
        standby.dataDir().resolve("pg_hba.conf"),
        "local all all trust\nhost all all all scram-sha-256\n");
    standby.query("select pg_reload_conf()");
    Path far = standby.home().resolve("a path that's too long for a socket, ".repeat(3));
    PostgresDevice device =
        device(
            standby,
            Map.of(
                "address", standby.address(),
                "password", HOST.store("drill", "pa55"),
                "keep_dir", far.toString()));

    try {
      Runnable churn =
          () -> {
            owner.query("drop database doomed");
            Path brief = owner.home().resolve("brief");
            owner.run("/bin/mkdir", brief.toString());
            owner.query("create tablespace brief location '" + brief + "'");
            awaitReplay();
            owner.query("drop tablespace brief");
            owner.query("insert into writes select generate_series(1, 50000)");
            owner.query("checkpoint");
            awaitReplay();
            standby.query("checkpoint");
          };
      done(device.makeCopy(call(), afterFirstBatch(churn)));
      done(device.promoteCopy(call()));
      done(device.checkCopy(call(), query("select count(*) from writes", "50000")));
    } finally {
      done(device.removeCopy(call()));
    }
    assertThat(far).isEmptyDirectory();
  }

  @Test
  void anInterruptEndsTheCallAndLeavesNoSlotOrSession() {
    PostgresDevice device = device(standby);
    String checkpointer =
        standby.query("select pid from pg_stat_activity where backend_type = 'checkpointer'");
    CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    Thread caller = new Thread(() -> outcome.complete(device.makeCopy(call(), IGNORED)));
    // The start of the backup waits for the checkpointer.
    signal(standby, "STOP", checkpointer);
    try {
      caller.start();
      standby.awaitAnswer("select count(*) from pg_replication_slots", "1");
      caller.interrupt();
      assertThat(outcome)
          .succeedsWithin(Duration.ofSeconds(10))
          .matches(ended -> ended.detail().contains("interrupted"));
      standby.awaitAnswer("select count(*) from pg_replication_slots", "0");
    } finally {
      signal(standby, "CONT", checkpointer);
    }
    done(device.removeCopy(call()));
    assertThat(Path.of(standby.dataDir() + ".fenceline-drill")).doesNotExist();

    standby.run("/bin/ln", "-s", "data/base", standby.home().resolve("link").toString());
    assertThat(
            device(standby, Map.of("keep_dir", standby.home() + "/link"))
                .makeCopy(call(), IGNORED)
                .detail())
        .contains("inside the standby's");
  }

  @Test
  void measuresHowLongTheStandbyTakesToFlush() {
    PostgresDevice device = device(standby);
    assertThat(device.measureLag(following(owner))).isPresent();
    String receiver = standby.query("select pid from pg_stat_wal_receiver");
    String silent = "select now() - last_msg_receipt_time > '2 s' from pg_stat_wal_receiver";
    signal(standby, "STOP", receiver);
    try {
      owner.query("insert into writes values (1)");
      Deadline soon = Deadline.after(Duration.ofSeconds(1));
      assertThat(device.measureLag(following(owner).withDeadline(soon))).isEmpty();

      // The write has been missing since before the measurement, and that time counts too.
      await().until(() -> standby.query(silent).equals("t"));
      CompletableFuture.delayedExecutor(2500, TimeUnit.MILLISECONDS)
          .execute(() -> signal(standby, "CONT", receiver));
      assertThat(device.measureLag(following(owner)).orElseThrow())
          .isGreaterThan(Duration.ofMillis(3500));
    } finally {
      signal(standby, "CONT", receiver);
    }
  }

  @Test
  void aCopyThatRunsOutOfTimeNamesTheSetting() {
    Deadline soon = Deadline.after(Duration.ofMillis(500));
    Runnable slowDisk = () -> await().until(soon::expired);
    assertThat(
            device(standby).makeCopy(call().withDeadline(soon), afterFirstBatch(slowDisk)).detail())
        .contains("drill.timeout_seconds");
    done(device(standby).removeCopy(call()));
  }

  @Test
  void leavesRoomOnItsDiskBeforeWhileAndAfterItCopies() {
    Services.requireRoot("mounting a small disk");
    Path disk = standby.home().resolve("disk");
    asRoot("mkdir $0 && mount -t tmpfs -o size=70m small $0", disk);
    PostgresDevice device = device(standby, Map.of("keep_dir", disk.toString()));
    try {
      assertThat(device.makeCopy(call(), IGNORED).detail())
          .contains("margin")
          .endsWith(": free space, or set with.keep_dir");
      assertThat(FileTools.sizeOf(disk)).isZero();

      asRoot("mount -o remount,size=200m $0", disk);
      Runnable fill = () -> asRoot("fallocate -l 160m $0/other", disk);
      assertThat(device.makeCopy(call(), afterFirstBatch(fill)).detail()).contains("close to full");

      asRoot("rm $0/other", disk);
      done(device.makeCopy(call(), IGNORED));
      asRoot("fallocate -l $(($(stat -f -c '%a * %S' $0) - 20000000)) $0/other", disk);
      await()
          .atMost(PostgresSites.CALL_TIMEOUT)
          .until(() -> disk.toFile().getUsableSpace() > 35_000_000);
      assertThat(device.promoteCopy(call()).detail()).contains("close to full");
    } finally {
      device.removeCopy(call());
      asRoot("umount -l $0", disk);
    }
  }

  @Test
  @Tag("long")
  void usesReflinksWhereAFullCopyWouldNotFit() {
    Services.requireRoot("mounting an XFS image");
    Path mkfs = Services.program("mkfs.xfs", "xfsprogs");
    Path disk = standby.home().resolve("disk");
    asRoot(
        "truncate -s 400m $0.img && " + mkfs + " -q $0.img && mkdir $0 && mount -o loop $0.img $0",
        disk);
    PostgresDevice device = device(standby);
    try {
      standby.stop("fast");
      asRoot("cd $0/.. && mv data disk && ln -s disk/data data", disk);
      standby.run("/bin/sh", "-c", "head -c 180M /dev/zero >$0/data/base/ballast", "" + disk);
      standby.start();
      owner.query("insert into writes values (1)");
      awaitReplay();
      assertThat(disk.toFile().getUsableSpace()).isLessThan(FileTools.sizeOf(disk));

      assertThat(done(device.makeCopy(call(), IGNORED))).endsWith("with reflinks");
      owner.query("insert into writes values (2)");
      done(device.promoteCopy(call()));
      done(device.checkCopy(call(), query("select sum(id) from writes", "1")));
      standby.awaitAnswer("select sum(id) from writes", "3");
    } finally {
      device.removeCopy(call());
      standby.stop("immediate");
      asRoot("umount -l $0", disk);
    }
  }

  private static void asRoot(String script, Path directory) {
    new Subprocess("sh", List.of("/bin/sh", "-c", script, directory.toString()))
        .run(call().deadline())
        .orThrow();
  }
}
