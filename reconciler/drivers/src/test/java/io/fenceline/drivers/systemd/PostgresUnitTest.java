package io.fenceline.drivers.systemd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.drivers.postgres.SeparateNode;
import io.fenceline.testkit.systemd.SystemdHost;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The PostgreSQL driver under real systemd. Each {@code calls} is a new process, so nothing is
 * remembered in memory from a stop to the next start.
 */
class PostgresUnitTest {
  private static SystemdHost host;
  private static String bin;
  private static int nextPort = 5500;

  private final int port = nextPort++;
  private final String name = "c" + port;
  private final String data = "/srv/" + name + "/data";

  @BeforeAll
  static void boot() {
    host = new SystemdHost("units");
    host.boot();
    bin = host.sh("echo /usr/lib/postgresql/*/bin");
  }

  @AfterAll
  static void close() {
    host.close();
  }

  @Test
  void debiansUnitStaysInCharge() {
    String unit = debianCluster();
    host.write(
        "/etc/systemd/system/app.service",
        "[Unit]\nRequires=%s\nAfter=%<s\n[Service]\nExecStart=sleep infinity\n".formatted(unit));
    host.sh("systemctl daemon-reload; systemctl start app");

    calls("fence");
    awaitState(unit, "inactive");
    assertThat(host.unitProperty("app", "ActiveState")).isEqualTo("active");

    // These come faster than the unit finishes starting or stopping, and than systemd allows
    // starts.
    calls("start unfence" + " fence start unfence".repeat(6));
    awaitState(unit, "active");
    assertThat(host.unitProperty(unit, "MainPID")).isEqualTo(pid());
    assertThat(sql("select pg_is_in_recovery()")).isEqualTo("f");
    assertThat(host.sh("grep -c 'ready to accept read-only' /var/log/postgresql/*$1.log", name))
        .isEqualTo("7");

    String before = pid();
    host.sh("systemctl restart $1", unit);
    assertThat(pid()).isNotEqualTo(before);
  }

  @Test
  void overridesReachAServerThroughItsUnitAndDoNotStay() {
    String unit = debianCluster();
    sql("alter system set max_connections = 30");
    calls("check");
    host.sh("systemctl kill -s KILL $1", unit);

    calls("fence start");

    assertThat(serviceOfServer()).isEqualTo(unit);
    assertThat(sql("show max_connections")).isEqualTo("100");
    assertThat(sql("show recovery_target_timeline")).isEqualTo("current");
    calls("unfence");
    host.sh("systemctl restart $1", unit);
    assertThat(sql("show max_connections")).isEqualTo("30");
    assertThat(sql("show recovery_target_timeline")).isEqualTo("latest");
  }

  @Test
  void aServerOutsideItsUnitIsReportedAndReturnsToIt() {
    String unit = debianCluster();
    host.sh(
        "systemctl stop $1; pg_ctlcluster --skip-systemctl-redirect \"${2##*@}\" start",
        unit,
        unit.replace(".service", ""));

    assertThat(calls("inspect")).contains("runs outside " + unit);
    assertThat(calls("fence start inspect")).doesNotContain("runs outside");
    assertThat(serviceOfServer()).isEqualTo(unit);
  }

  @Test
  void aStartThatFailsNamesTheUnit() {
    String unit = debianCluster();
    String before = pid();
    host.sh("systemctl mask $1", unit);
    assertThat(attempt("", "restart")).startsWith("FAILED").contains("systemctl unmask " + unit);
    assertThat(pid()).isEqualTo(before);
    host.sh("systemctl unmask $1", unit);
    calls("restart fence");
    host.sh("echo 'shared_preload_libraries = missing' >>$1/postgresql.auto.conf", data);

    assertThat(attempt("", "start")).startsWith("FAILED").contains("journalctl -u " + unit);

    host.sh("sed -i /missing/d $1/postgresql.auto.conf; systemctl mask $2", data, unit);
    assertThat(attempt("", "start")).startsWith("FAILED").contains("systemctl unmask " + unit);
  }

  @Test
  void anOperatorsOwnUnitIsFoundAndDoesNotRestartAFencedServer() {
    initdb();
    String unit = name + ".service";
    // With no KillSignal, systemd asks for a smart shutdown, which an open session would hold up.
    host.write(
        "/etc/systemd/system/" + unit,
        """
        [Service]
        Type=notify
        User=postgres
        ExecStart=%s/postgres -D %s
        KillMode=mixed
        Restart=always
        Environment=BACKUP_TO=/archive
        LimitNOFILE=3456
        """
            .formatted(bin, data));
    host.sh(
        "systemctl start $1; systemd-run -q --uid=postgres psql -p $2 -c 'select pg_sleep(600)'",
        unit,
        "" + port);

    calls("fence");
    awaitState(unit, "inactive");
    assertThat(host.sh("$1/pg_controldata $2 | grep 'cluster state'", bin, data))
        .endsWith("shut down");
    calls("start");

    assertThat(host.unitProperty(unit, "MainPID")).isEqualTo(pid());
    assertThat(process()).contains("BACKUP_TO=/archive", " 3456 ");
  }

  @Test
  void withNoUnitTheEnvironmentLimitsAndLogAreKept() {
    initdb();
    // Like cron or Patroni, this service starts the server and is not its unit.
    host.sh(
        """
        systemd-run -q --unit=starter-$3 --uid=postgres -p LimitNOFILE=2345 -E "KEY=it's a
        \\$secret" sh -c "$1/pg_ctl -D $2 -l $2/../own.log start; sleep infinity"
        """,
        bin,
        data,
        name);
    await()
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .until(() -> sql("select 1").equals("1"));

    calls("fence");
    calls("start unfence fence");
    calls("start");

    assertThat(process()).contains("KEY=it's a\n$secret", " 2345 ", "/own.log");
    assertThat(host.unitProperty("starter-" + name, "ActiveState")).isEqualTo("active");
    assertThat(host.sh("grep -rlF \"it's a\" $1/.. | xargs stat -c '%U %a'", data))
        .isEqualTo("root 600");
  }

  @Test
  void aWrongUnitInThePlanIsNeitherStoppedNorStarted() {
    debianCluster();
    host.sh("systemd-run -q --unit=other-$1 sleep infinity", name);

    host.write("/etc/systemd/system/wipe.service", "[Service]\nExecStart=touch /wiped\n");

    assertThat(attempt("JAVA_TOOL_OPTIONS=-Dunit=other-" + name, "check fence start").lines())
        .satisfiesExactly(
            check -> assertThat(check).endsWith("correct with.unit"),
            fence -> assertThat(fence).startsWith("DONE"),
            start -> assertThat(start).endsWith("correct with.unit"));
    assertThat(attempt("JAVA_TOOL_OPTIONS=-Dunit=wipe", "start")).endsWith("correct with.unit");
    host.sh("test ! -e /wiped");
    assertThat(host.unitProperty("other-" + name, "ActiveState")).isEqualTo("active");
  }

  @Test
  void aNodeThatIsNotRootStillStartsTheServer() {
    String unit = debianCluster();

    assertThat(attempt("runuser -u postgres --", "fence start inspect"))
        .doesNotContain("FAILED")
        .contains("started as a standby", "runs outside " + unit);
    assertThat(process()).contains("/var/log/postgresql/");
    assertThat(sql("select pg_is_in_recovery()")).isEqualTo("t");
  }

  private String debianCluster() {
    String version = bin.split("/", -1)[4];
    String unit = "postgresql@" + version + "-" + name + ".service";
    host.sh(
        """
        install -d -o postgres /srv/$2
        pg_createcluster $1 $2 -p $3 -d $4 -o shared_buffers=1MB -- --no-sync
        systemctl start $5
        """,
        version,
        name,
        "" + port,
        data,
        unit);
    return unit;
  }

  private void initdb() {
    host.sh(
        """
        install -d -o postgres ${2%/*}
        runuser -u postgres -- $1/initdb --no-sync $2
        echo "port = $3" >>$2/postgresql.conf
        """,
        bin, data, "" + port);
  }

  private String calls(String calls) {
    String output = attempt("", calls);
    assertThat(output.lines()).allMatch(line -> line.startsWith("DONE"));
    return output;
  }

  private String attempt(String prefix, String calls) {
    return host.sh(
        "%s %s %s %d %s".formatted(prefix, host.java(SeparateNode.class), data, port, calls));
  }

  private String sql(String query) {
    return host.sh("runuser -u postgres -- $1/psql -XAt -p $2 -c \"$3\"", bin, "" + port, query);
  }

  private String pid() {
    return host.sh("head -1 $1/postmaster.pid", data);
  }

  private String process() {
    return host.sh("cd /proc/$1; tr '\\0' ' ' <environ; cat limits; readlink fd/2", pid());
  }

  private String serviceOfServer() {
    return host.sh("basename \"$(grep ^0:: /proc/$1/cgroup)\"", pid());
  }

  private static void awaitState(String unit, String state) {
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(() -> assertThat(host.unitProperty(unit, "ActiveState")).isEqualTo(state));
  }
}
