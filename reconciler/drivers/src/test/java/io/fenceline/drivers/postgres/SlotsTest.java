package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.Upstream;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SlotsTest {
  private static final String SLOTS =
      "select string_agg(slot_name, ' ' order by slot_name) from pg_replication_slots";

  private final PostgresPair pair =
      PostgresPair.start(
          "wal_level = logical",
          "wal_keep_size = 0",
          "max_wal_size = 4MB",
          "min_wal_size = 2MB",
          "autovacuum = off",
          "wal_receiver_status_interval = 1s");
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();
  private final Map<String, PostgresServer> sites = new TreeMap<>(Map.of("dc1", dc1, "dc2", dc2));
  private final Map<String, PostgresDevice> devices = new TreeMap<>();
  private final List<PostgresServer> more = new ArrayList<>();
  private final Set<String> received = new HashSet<>();
  private final Set<String> written = new HashSet<>();
  private String owner = "dc1";
  private long generation = 7;

  /** Sites ask each other with the replication login, which need not be a superuser. */
  @BeforeEach
  void createRole() {
    dc1.query("create role streamer login replication");
    dc2.awaitAnswer("select count(*) from pg_roles where rolname = 'streamer'", "1");
  }

  @AfterEach
  void stop() {
    more.forEach(PostgresServer::close);
    pair.close();
  }

  @Test
  void thePlansSlotsFollowTheOwnerAndOthersAreLeftAlone() throws IOException {
    // The base backup's checkpoints could remove WAL that a standby without a slot still needs.
    useSlot(dc2, "second");
    dc1.query("select pg_create_physical_replication_slot('while_copying', true)");
    PostgresServer dc3 = dc1.newStandby(ServerLocation.loopback());
    more.add(dc3);
    sites.put("dc3", dc3);
    useSlot(dc3, "third");
    dc1.query("select pg_drop_replication_slot('while_copying')");
    dc1.query("select pg_create_physical_replication_slot('barman', true)");
    String barman = dc1.query(restartOf("barman"));
    upkeep();
    assertThat(dc2.query(SLOTS)).isEqualTo("third");

    writeSegments(dc1, 2);
    String passed = dc1.query("select pg_current_wal_lsn()");
    writeSegments(dc1, 1);
    upkeepUntil(
        () -> dc2.query("select (" + restartOf("third") + ") > '" + passed + "'").equals("t"));

    // Only the slot on dc2 keeps the WAL that dc3 now misses.
    dc3.stop("fast");
    writeSegments(dc1, 8);
    upkeep();
    Call late = callAt("dc2");
    move("dc2");
    assertThat(dc2.query(SLOTS)).isEqualTo("fenceline_dc1 third");
    writeSegments(dc2, 8);
    done(at("dc2").maintainReplication(late));
    assertThat(dc2.query(SLOTS)).isEqualTo("fenceline_dc1 third");
    dc3.start();
    rejoin("dc3");
    rejoin("dc1");
    upkeepUntil(
        () -> dc1.query("select slot_name from pg_stat_wal_receiver").equals("fenceline_dc1"));
    assertThat(dc1.query(SLOTS)).isEqualTo("barman third");

    dc3.stop("fast");
    sites.remove("dc3");
    upkeepUntil(
        () -> dc2.query(SLOTS).equals("fenceline_dc1") && dc1.query(SLOTS).equals("barman"));
    assertThat(dc1.query(restartOf("barman"))).isEqualTo(barman);

    upkeep();
    var record = dc2.dataDir().resolve(SlotRecord.FILE);
    var changed = Files.getLastModifiedTime(record);
    upkeep();
    assertThat(Files.getLastModifiedTime(record)).isEqualTo(changed);
  }

  @Test
  void anAbsentStandbysSlotIsGivenUpBeforeTheDiskFillsAndALostOneIsMadeAgain() {
    useSlot(dc2, "second");
    dc1.query("select pg_create_physical_replication_slot('barman', true)");
    AtomicLong free = new AtomicLong(Long.MAX_VALUE);
    PostgresInstance instance = PostgresSites.instance(dc1);
    dc1.onClose(instance.server().pool()::close);
    SlotUpkeep upkeep = new SlotUpkeep(instance, new ReentrantLock(), free::get, Duration.ZERO);
    done(upkeep.maintain(callAt("dc1")));
    dc2.stop("fast");
    writeSegments(dc1, 8);
    done(upkeep.maintain(callAt("dc1")));
    assertThat(dc1.query(restartOf("second"))).isNotEmpty();

    free.set(5 << 20);
    assertThat(upkeep.maintain(callAt("dc1")).detail())
        .contains("second of dc2 was given up", "filled the disk", "needs a rebuild");
    assertThat(dc1.query(restartOf("second"))).isEmpty();
    assertThat(dc1.query(restartOf("barman"))).isNotEmpty();
    dc1.query("select pg_drop_replication_slot('barman')");
    writeSegments(dc1, 2);
    dc2.start();
    assertThat(at("dc2").route(callAt("dc2")).kind()).isEqualTo(StandbyRoute.Kind.REBUILD);
    // Another device stands for a node that has restarted.
    assertThat(at("dc1").maintainReplication(callAt("dc1")).detail()).contains("filled the disk");
    done(at("dc2").standby(callAt("dc2"), true));
    upkeepUntil(() -> at("dc1").maintainReplication(callAt("dc1")).kind() == Outcome.Kind.DONE);

    dc2.stop("fast");
    set(dc1, "max_slot_wal_keep_size", "1MB");
    writeSegments(dc1, 8);
    assertThat(at("dc1").maintainReplication(callAt("dc1")).detail())
        .contains("max_slot_wal_keep_size");
    assertThat(dc1.query("select count(*) from pg_replication_slots where wal_status is null"))
        .isEqualTo("1");
  }

  /**
   * Before PostgreSQL 17 there are no failover slots, and a move must say what it leaves behind.
   */
  @Test
  void aLogicalConsumerMissesNoChangeOrIsToldThatItsSlotIsNotCarried() {
    upkeep();
    assertThat(dc1.query(SLOTS)).isEmpty();
    if (Integer.parseInt(dc1.query("show server_version_num")) < 170_000) {
      dc1.query("select pg_create_logical_replication_slot('feed', 'test_decoding')");
      upkeep();
      assertThat(at("dc1").checkSwitchover(following(dc2)).notCarried())
          .containsExactly("1 logical replication slot (feed)");
      move("dc2");
      rejoin("dc1");
      upkeep();
      assertThat(dc1.query(SLOTS)).isEqualTo("feed");
      return;
    }
    List<String> feeds = new ArrayList<>();
    for (int turn = 0; turn < 4; turn++) {
      String from = owner;
      String to = from.equals("dc1") ? "dc2" : "dc1";
      if (turn < 2) {
        feeds.add("feed" + turn);
        server(from)
            .query(
                "select pg_create_logical_replication_slot('feed%d', 'test_decoding', failover => true)"
                    .formatted(turn));
        assertThat(at(from).checkSwitchover(following(server(to))).notCarried())
            .singleElement()
            .asString()
            .contains("feed%d), unless synchronized in time".formatted(turn));
      }
      upkeepUntil(() -> server(to).query("show sync_replication_slots").equals("on"));
      upkeepUntil(
          () -> {
            write(feeds);
            feeds.forEach(this::consume);
            return FailoverSlots.awaitSynchronized(
                    PostgresSites.instance(server(from)),
                    following(server(to)),
                    call(Duration.ofMillis(1)).deadline(),
                    () -> call().deadline())
                .isEmpty();
          });
      // The consumers read this one only from the next owner.
      write(feeds);
      if (turn % 2 == 0) {
        assertThat(at(from).checkSwitchover(following(server(to))).notCarried()).isEmpty();
        Outcome prepared =
            await()
                .atMost(CALL_TIMEOUT)
                .until(
                    () -> at(from).prepareSwitchover(following(server(to))),
                    outcome -> outcome.kind() != Outcome.Kind.IN_PROGRESS);
        assertThat(done(prepared)).doesNotContain("not be carried");
      } else {
        server(from).kill();
      }
      move(to);
      assertThat(server(to).query("show synchronized_standby_slots"))
          .isEqualTo("fenceline_" + from);
      rejoin(from);
      upkeepUntil(
          () ->
              server(from)
                  .query("select slot_name from pg_stat_wal_receiver")
                  .equals("fenceline_" + from));
      feeds.forEach(this::consume);
      assertThat(received).containsAll(written);
    }

    dc2.stop("fast");
    PostgresInstance instance = PostgresSites.instance(dc1);
    dc1.onClose(instance.server().pool()::close);
    SlotUpkeep impatient =
        new SlotUpkeep(instance, new ReentrantLock(), () -> Long.MAX_VALUE, Duration.ZERO);
    done(at("dc1").maintainReplication(callAt("dc1")));
    assertThat(dc1.query("show synchronized_standby_slots")).isEqualTo("fenceline_dc2");
    assertThat(impatient.maintain(callAt("dc1")).detail()).contains("dc2", "may miss changes");
    write(feeds);
    feeds.forEach(this::consume);
    assertThat(received).containsAll(written);
  }

  private void write(List<String> feeds) {
    String id =
        server(owner)
            .query("insert into writes select coalesce(max(id), 0) + 1 from writes returning id");
    feeds.forEach(feed -> written.add(feed + " " + id));
  }

  /** Reads and confirms all that the owner has, over the replication protocol. */
  private void consume(String feed) {
    PostgresServer server = server(owner);
    String end =
        server.query("select pg_logical_emit_message(false, 'test', 'end', flush => true)");
    String changes =
        server.run(
            "pg_recvlogical",
            "-h",
            server.address(),
            "-p",
            String.valueOf(server.port()),
            "-U",
            "postgres",
            "-d",
            "postgres",
            "--slot",
            feed,
            "--start",
            "--no-loop",
            "--endpos",
            end,
            "-f",
            "-");
    Pattern.compile("INSERT: id\\[\\w+]:(\\d+)")
        .matcher(changes)
        .results()
        .forEach(row -> received.add(feed + " " + row.group(1)));
  }

  private PostgresServer server(String site) {
    return requireNonNull(sites.get(site));
  }

  private PostgresDevice at(String site) {
    return devices.computeIfAbsent(
        site, name -> device(server(name), Map.of("replication_user", "streamer")));
  }

  private Call callAt(String site) {
    List<Upstream> peers =
        sites.keySet().stream().filter(other -> !other.equals(site)).map(this::upstream).toList();
    return new Call(
        "erp",
        site,
        "db",
        generation,
        call().deadline(),
        site.equals(owner) ? null : upstream(owner),
        null,
        new ReplicationGroup(peers, null, false));
  }

  private Upstream upstream(String site) {
    return new Upstream(site, new Settings(server(site).settings()));
  }

  private void upkeep() {
    sites.keySet().forEach(site -> done(at(site).maintainReplication(callAt(site))));
  }

  private void upkeepUntil(BooleanSupplier condition) {
    await()
        .atMost(CALL_TIMEOUT)
        .pollDelay(Duration.ZERO)
        .until(
            () -> {
              sites.keySet().forEach(site -> at(site).maintainReplication(callAt(site)));
              return condition.getAsBoolean();
            });
  }

  private void move(String to) {
    PostgresDevice from = at(owner);
    done(from.fence(call()));
    String position = from.position(call()).orElseThrow();
    done(from.startAsSource(call()));
    done(at(to).reach(following(server(owner)), position));
    owner = to;
    generation++;
    done(at(to).unfence(callAt(to)));
  }

  private void rejoin(String site) {
    done(at(site).standby(callAt(site), false));
  }

  private void useSlot(PostgresServer standby, String slot) {
    dc1.query("select pg_create_physical_replication_slot('" + slot + "', true)");
    set(standby, "primary_slot_name", slot);
    dc1.awaitAnswer(
        "select active from pg_replication_slots where slot_name = '" + slot + "'", "t");
  }

  private static void set(PostgresServer server, String name, String value) {
    server.query("alter system set " + name + " = '" + value + "'");
    server.query("select pg_reload_conf()");
    server.awaitAnswer("show " + name, value);
  }

  private static void writeSegments(PostgresServer server, int count) {
    server.query(
        "select pg_logical_emit_message(false, 'test', 'filler'), pg_switch_wal() from generate_series(1, "
            + count
            + ")");
    server.query("checkpoint");
  }

  private static String restartOf(String slot) {
    return "select restart_lsn from pg_replication_slots where slot_name = '" + slot + "'";
  }
}
