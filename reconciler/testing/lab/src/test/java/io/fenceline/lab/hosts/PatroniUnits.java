package io.fenceline.lab.hosts;

import io.fenceline.lab.support.Api;
import java.net.URI;
import java.util.Map;

/** Debian's Patroni, at its defaults, in charge of a lab's two servers in place of Fenceline. */
public final class PatroniUnits {
  private static final int API_PORT = 8008;

  private static final String CONFIGURATION =
      """
      scope: main
      name: %1$s
      restapi: {listen: "%2$s:%3$d", connect_address: "%2$s:%3$d"}
      etcd3:
        host: "%2$s:2379"
        protocol: https
        cacert: /etc/fenceline-tls/ca.crt
        cert: /etc/fenceline-tls/host.crt
        key: /etc/fenceline-tls/host.key
      watchdog: {mode: "off"}
      bootstrap:
        dcs: {}
      postgresql:
        listen: "*:5432"
        connect_address: "%2$s:5432"
        use_unix_socket: true
        data_dir: %4$s
        config_dir: %5$s
        bin_dir: /usr/lib/postgresql/%6$s/bin
        pgpass: /var/lib/postgresql/patroni.pgpass
        parameters: {unix_socket_directories: /var/run/postgresql}
        authentication:
          superuser: {username: postgres, password: %7$s}
          replication: {username: replicator, password: %8$s}
      """;

  private final HostsLab lab;

  /** Removes Fenceline's package, and returns once Patroni could move the primary. */
  public PatroniUnits(HostsLab lab, DatabaseHost primary) {
    this.lab = lab;
    lab.eachHost(host -> host.sh("apt-get remove -y fenceline"));
    for (DatabaseHost site : lab.sites()) {
      site.sh("nft flush ruleset; systemctl stop postgresql \"$1\"", site.unit());
    }
    start(primary);
    awaitRole(primary, "/primary");
    start(lab.otherThan(primary));
    awaitReady(primary);
  }

  /** Makes a switchover, which must succeed, and waits until it could be made back. */
  public void moveTo(DatabaseHost site) {
    DatabaseHost from = lab.otherThan(site);
    api(from)
        .post("/switchover", Map.of("leader", from.name(), "candidate", site.name()))
        .expect(200);
    awaitReady(site);
  }

  private void start(DatabaseHost site) {
    site.write(
        "/etc/patroni/config.yml",
        CONFIGURATION.formatted(
            site.name(),
            site.address(),
            API_PORT,
            site.dataDir(),
            site.configDir(),
            site.postgresVersion(),
            PostgresSetup.SUPERUSER_PASSWORD,
            PostgresSetup.REPLICATOR_PASSWORD));
    site.write("/etc/patroni_env.conf", PostgresSetup.VARIABLE + "\n");
    site.sh(
        """
        usermod --append --groups etcd postgres
        sed -i '/^primary_slot_name/d' "$1/conf.d/site.conf"
        echo 'local replication replicator scram-sha-256' >>"$1/pg_hba.conf"
        systemctl start patroni
        """,
        site.configDir());
  }

  private void awaitReady(DatabaseHost primary) {
    DatabaseHost standby = lab.otherThan(primary);
    awaitRole(primary, "/primary");
    awaitRole(standby, "/replica");
    lab.await(standby.name() + " streaming", standby::isStreaming);
    lab.await(
        "both members running, as Patroni's store has it",
        () ->
            api(primary).get("/cluster").json().findValuesAsString("state").stream()
                    .filter(state -> state.matches("running|streaming"))
                    .count()
                == 2);
  }

  private void awaitRole(DatabaseHost site, String role) {
    lab.await(
        "Patroni's " + role + " at " + site.name(), () -> api(site).get(role).status() == 200);
  }

  private Api api(DatabaseHost site) {
    return new Api(URI.create("http://" + lab.reach(site, API_PORT)), "");
  }
}
