package io.fenceline.lab.loopback;

import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.PostgresBoot;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** One site's host: its database, node and etcd member, all on the power of one stand-in BMC. */
final class LoopbackHost implements PowerSwitch, AutoCloseable {
  private static final String BMC_PASSWORD = "correct horse";

  final PostgresServer postgres;
  final RedfishBmc bmc;
  final ScriptedDevice shield;

  private final Deployment lab;
  private final String site;
  private final int etcdMember;
  private boolean on = true;

  LoopbackHost(Deployment lab, String site, int etcdMember, PostgresServer postgres) {
    this.lab = lab;
    this.site = site;
    this.etcdMember = etcdMember;
    this.postgres = postgres;
    this.shield = new ScriptedDevice(lab.workspace(), site + "-edge", false);
    lab.workspace().secret(site + "-bmc", BMC_PASSWORD);
    InetSocketAddress address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Services.freePort());
    this.bmc = RedfishBmc.start(address, "fence", BMC_PASSWORD, this);
  }

  /** The site as a YAML flow mapping. Its networks are made up: the shield filters no packets. */
  String yaml() {
    return """
        {networks: [10.%d.0.0/16], replicas: [10.%d.0.1], targets: [
            {name: db, driver: postgres, timeout_seconds: 60, with: %s},
            {name: host, driver: redfish, with: {url: '%s', username: fence, password: {secret: %s-bmc}}},
            {name: edge, role: shield, ports: [5432], %s}]}"""
        .formatted(etcdMember, etcdMember, postgres.settingsYaml(), bmc.url(), site, shield.yaml());
  }

  @Override
  public synchronized boolean isOn() {
    return on;
  }

  /** The database starts by itself, unless its gate refuses. Nothing starts the node. */
  @Override
  public synchronized void powerOn() {
    lab.etcd().restart(etcdMember);
    PostgresBoot.tryToStart(postgres);
    on = true;
  }

  @Override
  public synchronized void powerOff() {
    lab.nodes().named(site).kill();
    postgres.reboot();
    lab.etcd().kill(etcdMember);
    on = false;
  }

  @Override
  public void close() {
    bmc.close();
  }
}
