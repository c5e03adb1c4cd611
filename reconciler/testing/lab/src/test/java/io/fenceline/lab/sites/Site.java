package io.fenceline.lab.sites;

import io.fenceline.lab.support.PostgresBoot;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.netns.Namespaces;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** A host with PostgreSQL, its BMC on a management network, and an address for local clients. */
public final class Site implements AutoCloseable {
  /** The first database's. Each further one has the next. */
  static final int POSTGRES_PORT = 5432;

  /** The deadline of a call to the BMC or the shield. */
  static final int CALL_SECONDS = 10;

  final int number;
  public final Host host;
  private final Network network;
  private final Namespaces controller;
  private final IpmiSim bmc;
  private final List<PostgresServer> databases = new CopyOnWriteArrayList<>();
  private volatile Runnable releaseListener = () -> {};
  private volatile Runnable powerOffListener = () -> {};
  private volatile boolean bootsBare;

  Site(int number, Host host, Network network, Path directory) {
    this.number = number;
    this.host = host;
    this.network = network;
    controller = network.newMachine(name() + "-bmc", List.of(bmcAddress()));
    bmc = new IpmiSim(directory, bmcAddress(), 623, controller::enter, this::switchPower);
  }

  public static String hostAddress(int number) {
    return "10." + number + ".0.11";
  }

  public static String clientAddress(int number) {
    return "10." + number + ".0.50";
  }

  public String name() {
    return host.node().name();
  }

  /** The host and the clients, without the BMC. */
  public String subnet() {
    return "10." + number + ".0.0/24";
  }

  public String bmcAddress() {
    return "10." + number + ".1.2";
  }

  PostgresServer install(Function<ServerLocation, PostgresServer> setUp) {
    int port = POSTGRES_PORT + databases.size();
    PostgresServer added =
        setUp.apply(new ServerLocation(hostAddress(number), port, host.prefix()));
    databases.add(added);
    return added;
  }

  public PostgresServer db() {
    return db(0);
  }

  PostgresServer db(int index) {
    return databases.get(index);
  }

  /** The listener runs before each boot that the BMC was asked for. */
  public void onRelease(Runnable listener) {
    releaseListener = listener;
  }

  /** The listener runs before the BMC cuts the power of a host that is up. */
  public void onPowerOff(Runnable listener) {
    powerOffListener = listener;
  }

  /** From now on a boot starts neither PostgreSQL nor the node, as under a cluster manager. */
  public void bootBare() {
    bootsBare = true;
  }

  /** PostgreSQL tries to start by itself before the node, and its start gate may refuse it. */
  public synchronized void powerOn() {
    bmc.report(true);
    host.boot();
    if (bootsBare) {
      return;
    }
    // A host boots, and can lose power again, whether or not its database comes up.
    databases.forEach(PostgresServer::launch);
    host.startNode();
  }

  /** Returns once each database runs or has been refused by its start gate. */
  public synchronized void powerOnWithoutNode() {
    bmc.report(true);
    host.boot();
    databases.forEach(PostgresBoot::tryToStart);
  }

  public synchronized void cutPower() {
    host.halt();
    bmc.report(false);
  }

  /** A kernel panic: nothing runs, and the BMC still reports the power on. */
  public synchronized void crash() {
    host.halt();
  }

  /** The host loses power, and its BMC and its clients the network. */
  Blackout blackOut() {
    Blackout blackout = new Blackout(network.isolate(subnet()), network.isolate(bmcAddress()));
    cutPower();
    return blackout;
  }

  /** The two networks of a dark site, which need not come back together. */
  record Blackout(Network.Fault site, Network.Fault bmc) {}

  public long powerOffs() {
    return bmc.requests().stream().filter("set power 0"::equals).count();
  }

  /** How often its BMC was asked for the power by someone who had logged in. */
  long powerReadings() {
    return bmc.requests().stream().filter("get power"::equals).count();
  }

  /** What the host's kernel holds, with handles, which change if a rule is loaded again. */
  String firewall() {
    return host.machine().run("nft", "--handle", "list", "ruleset");
  }

  public boolean isShielded() {
    return firewall().contains("reject with tcp reset");
  }

  public String yaml() {
    return yaml("");
  }

  String yaml(String probeSettings) {
    String address = hostAddress(number);
    return """
          %s:
            networks: [%s]
            replicas: [%s]
            probe: {%spostgres: {host: %s, user: postgres}}
            targets:
              - {name: db, driver: postgres, with: %s}
              - name: host
                driver: ipmi
                timeout_seconds: %d
                with: {host: %s, username: %s, password: {secret: %s-bmc}, reply_seconds: 1}
              - {name: edge, role: shield, policy: builtin/postgres, timeout_seconds: %d}
        """
        .formatted(
            name(),
            subnet(),
            address,
            probeSettings,
            address,
            db().settingsYaml(),
            CALL_SECONDS,
            bmcAddress(),
            IpmiSim.USER,
            name(),
            CALL_SECONDS);
  }

  private synchronized void switchPower(boolean on) {
    if (!on) {
      if (host.isUp()) {
        powerOffListener.run();
      }
      cutPower();
    } else if (!host.isUp()) {
      releaseListener.run();
      powerOn();
    }
  }

  @Override
  public void close() {
    controller.close();
    bmc.close();
  }
}
