package io.fenceline.lab.hosts;

import io.fenceline.lab.sites.Network;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.netns.Namespaces;
import io.fenceline.testkit.postgres.Database;
import java.nio.file.Path;
import java.util.List;

/** A site's host: Debian's PostgreSQL cluster {@code main}, and a BMC that switches its power. */
public final class DatabaseHost extends RealHost implements Database {
  private static final int PORT = 5432;

  private final String version = postgresVersion();
  private final Namespaces controller;
  private final IpmiSim bmc;

  DatabaseHost(int number, Network network, Path shared, Path bmcDirectory) {
    super("dc" + number, number, network, shared);
    controller = network.newMachine(name() + "-bmc", List.of(bmcAddress()));
    bmc = new IpmiSim(bmcDirectory, bmcAddress(), 623, controller::enter, this::switchPower);
  }

  public String bmcAddress() {
    return "10." + number + ".1.2";
  }

  public String unit() {
    return "postgresql@" + version + "-main.service";
  }

  public String dataDir() {
    return "/var/lib/postgresql/" + version + "/main";
  }

  public String configDir() {
    return "/etc/postgresql/" + version + "/main";
  }

  public String logFile() {
    return "/var/log/postgresql/postgresql-" + version + "-main.log";
  }

  /** The server's log, even while the host is off. */
  public String serverLog() {
    return TestFiles.read(disk().resolve(logFile().substring(1)));
  }

  @Override
  public int port() {
    return PORT;
  }

  @Override
  public String query(String sql) {
    return query(this, PORT, sql);
  }

  static String query(RealHost host, int port, String sql) {
    return host.sh(
        "runuser -u postgres -- psql -XqAt -v ON_ERROR_STOP=1 -p \"$1\" -c \"$2\"", "" + port, sql);
  }

  public boolean isStandby() {
    return query("select pg_is_in_recovery()").equals("t");
  }

  public boolean isStreaming() {
    return query("select status from pg_stat_wal_receiver").equals("streaming");
  }

  /** Whether any process of PostgreSQL runs here. */
  public boolean runsPostgres() {
    return attempt("pgrep --exact postgres").succeeded();
  }

  public String postmasterPid() {
    return sh("head -n 1 \"$1/postmaster.pid\"", dataDir());
  }

  public boolean isShielded() {
    return sh("nft list ruleset").contains("reject with tcp reset");
  }

  /** How often the BMC was asked to cut the power. */
  public long powerOffs() {
    return bmc.requests().stream().filter("set power 0"::equals).count();
  }

  @Override
  public synchronized void powerOn() {
    bmc.report(true);
    super.powerOn();
  }

  @Override
  public synchronized void cutPower() {
    super.cutPower();
    bmc.report(false);
  }

  private synchronized void switchPower(boolean on) {
    if (!on) {
      cutPower();
    } else if (!isUp()) {
      powerOn();
    }
  }

  @Override
  public void close() {
    controller.close();
    bmc.close();
    super.close();
  }
}
