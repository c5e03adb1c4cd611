package io.fenceline.lab.hosts;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.sites.Clients;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.Network;
import io.fenceline.lab.sites.Site;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.CleanUpStack;
import io.fenceline.lab.support.ClusterWaits;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.lab.support.Workspace;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.testkit.netns.DirectoryCleaner;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.postgres.WritingClient;
import io.fenceline.testkit.systemd.CommandResult;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Two sites and a witness that boot systemd, and are set up as the install guide says. The witness
 * runs its node confined, and is also the operator's workstation.
 */
public final class HostsLab extends ClusterWaits implements AutoCloseable {
  public static final String PLAN = Lab.PLAN;

  /** The settings with which the driver logs in as the operator's replication role. */
  static final String REPLICATOR =
      "replication_user: replicator, replication_password: {secret: replicator}";

  private static final String AUTHORITY = "fenceline-ca";

  public Network network;
  public Workspace workspace;
  public DatabaseHost dc1;
  public DatabaseHost dc2;
  public RealHost witness;
  public WalArchive archive;

  private final CleanUpStack cleanUp = new CleanUpStack();
  private final List<RealHost> hosts = new ArrayList<>();
  private Clients clients;
  private Api api;

  /** Returns once dc1 owns the plan and can fail over. Close the lab even if this fails. */
  public void start(PostgresSetup postgres) {
    buildMachines();
    eachHost(RealHost::boot);
    InstallGuide.release(workspace.root());
    InstallGuide.issueCertificates(witness, AUTHORITY, hosts);
    InstallGuide.issueCertificates(witness, PostgresSetup.AUTHORITY, hosts);
    api =
        new Api(URI.create("https://" + reach(witness, Lab.API_PORT)), workspace.token())
            .trusting(workspace.root().resolve(AUTHORITY).resolve("ca.crt"));
    eachHost(
        host -> {
          InstallGuide.installPackage(host);
          InstallGuide.configureNode(host, hosts);
          if (host instanceof DatabaseHost site) {
            postgres.createCluster(site);
          } else {
            InstallGuide.confineNode(host);
          }
        });
    eachHost(host -> InstallGuide.startEtcd(host, hosts));
    PostgresSetup.startPrimary(dc1);
    PostgresSetup.startStandby(dc2, dc1);
    commitPlan(REPLICATOR, "");
    eachHost(host -> host.sh("systemctl enable --now fenceline"));
    awaitReady(dc1);
  }

  private void buildMachines() {
    DirectoryCleaner cleaner = closeLater(new DirectoryCleaner());
    network = closeLater(new Network());
    Path directory = cleaner.newDirectory();
    workspace = new Workspace(TestFiles.directory(directory.resolve("shared")));
    Map.of("postgres", PostgresSetup.SUPERUSER_PASSWORD, "bmc", IpmiSim.PASSWORD)
        .forEach(workspace::secret);
    workspace.secret("replicator", PostgresSetup.REPLICATOR_PASSWORD);
    List<String> addresses =
        List.of(Network.OPERATOR, Site.clientAddress(1), Site.clientAddress(2));
    clients = closeLater(new Clients(network, directory, addresses));
    dc1 = closeLater(new DatabaseHost(1, network, workspace.root(), directory.resolve("bmc1")));
    dc2 = closeLater(new DatabaseHost(2, network, workspace.root(), directory.resolve("bmc2")));
    witness = closeLater(new RealHost("witness", 9, network, workspace.root()));
    hosts.addAll(List.of(dc1, dc2, witness));
    archive = new WalArchive(this);
  }

  public List<DatabaseHost> sites() {
    return List.of(dc1, dc2);
  }

  public DatabaseHost otherThan(DatabaseHost site) {
    return site == dc1 ? dc2 : dc1;
  }

  /** Does the same on the three hosts at once. */
  public void eachHost(Consumer<RealHost> step) {
    CompletableFuture.allOf(
            hosts.stream()
                .map(host -> CompletableFuture.runAsync(() -> step.accept(host), HostsLab::fork))
                .toArray(CompletableFuture[]::new))
        .join();
  }

  private static void fork(Runnable task) {
    new Thread(task).start();
  }

  /**
   * Commits the plan, and returns the commit's id.
   *
   * @param driverSettings further entries of the YAML flow mapping that each database has as {@code
   *     with}
   * @param planSettings further top-level lines
   */
  public String commitPlan(String driverSettings, String planSettings) {
    Function<DatabaseHost, String> site =
        host ->
            """
              %1$s:
                networks: [%2$s]
                replicas: [%3$s]
                probe: {tcp: "%3$s:5432"}
                targets:
                  - name: db
                    driver: postgres
                    with: {data_dir: %4$s, host: %3$s, password: {secret: postgres}, %5$s}
                  - name: host
                    driver: ipmi
                    with: {host: %6$s, username: %7$s, password: {secret: bmc}}
                  - {name: edge, role: shield, policy: builtin/postgres}
            """
                .formatted(
                    host.name(),
                    host.subnet(),
                    host.address(),
                    host.dataDir(),
                    driverSettings,
                    host.bmcAddress(),
                    IpmiSim.USER);
    return commit(PLAN, sites().stream().map(site).collect(joining()) + planSettings);
  }

  /** Commits a plan that dc1 owns at first. Its YAML starts with the entries of {@code sites}. */
  public String commit(String plan, String yaml) {
    String head =
        "apiVersion: fenceline/v1\nkind: AvailabilityPlan\nname: %s\ninitial_owner: dc1\nsites:\n";
    return workspace.repository().commit(plan, head.formatted(plan) + yaml);
  }

  /** Runs the installed command on the witness, as an admin. The words are split by the shell. */
  public CommandResult fenceline(String words) {
    return witness.attempt(
        "FENCELINE_SERVER=$1 FENCELINE_CA_FILE=$2 FENCELINE_TOKEN=$3 fenceline " + words,
        List.of(witness, dc1, dc2).stream()
            .map(host -> "https://" + host.address() + ":" + Lab.API_PORT)
            .collect(joining(",")),
        "/etc/fenceline-tls/ca.crt",
        workspace.token());
  }

  /** Makes a planned failover, which must succeed, and waits until it could be made back. */
  public void moveTo(DatabaseHost site) {
    fenceline("failover " + PLAN + " --planned --to " + site.name()).orThrow();
    awaitReady(site);
  }

  /** Waits until a site owns the plan, and the other streams from it and could take over. */
  public PlanStatus awaitReady(DatabaseHost owner) {
    awaitOwner(PLAN, owner);
    await(otherThan(owner).name() + " streaming", otherThan(owner)::isStreaming);
    return awaitStatus(PLAN, "able to fail over", PlanStatus::canFailOver);
  }

  public PlanStatus awaitOwner(String plan, RealHost owner) {
    return awaitStatus(
        plan,
        owner.name() + " active",
        now -> now.state() == Phase.ACTIVE && new SiteName(owner.name()).equals(now.owner()));
  }

  /** Each site's clients write to that site's database, which no partition or shield prevents. */
  public WritingClient writeLocally() {
    return started(WritingClient.start(site -> jdbcUrl(site, site), sites()));
  }

  /** One site's clients write to another site's database. */
  public WritingClient write(DatabaseHost from, DatabaseHost to) {
    return started(WritingClient.start(site -> jdbcUrl(from, site), List.of(to)));
  }

  /** Keeps pgbench running on the witness against whichever site takes writes. */
  public void startPgbench(int transactionsPerSecond) {
    witness.sh(
        """
        pgbench --initialize --quiet "$1"
        systemd-run --unit=pgbench -p Restart=always -p RestartSec=200ms -p StartLimitIntervalSec=0 \\
          pgbench --no-vacuum --client=4 --rate="$2" --time=86400 "$1"
        """,
        "host=%s,%s target_session_attrs=read-write dbname=postgres user=app password=%s"
            .formatted(dc1.address(), dc2.address(), PostgresSetup.APP_PASSWORD),
        "" + transactionsPerSecond);
  }

  /** A host that loses power closes no connection, so pgbench would wait on it for minutes. */
  public void reconnectPgbench() {
    witness.sh("systemctl restart pgbench");
  }

  /** Waits until pgbench has committed more transactions at this site. */
  public void awaitPgbench(DatabaseHost owner) {
    Supplier<Long> count = () -> Long.valueOf(owner.query("select count(*) from pgbench_history"));
    long before = count.get();
    await("pgbench's transactions at " + owner.name(), () -> count.get() >= before + 20);
  }

  /** A loopback HOST:PORT at which the test reaches a port of a host, whatever the faults. */
  public String reach(RealHost host, int port) {
    return clients.tunnel(Network.OPERATOR, host.address(), port);
  }

  /** The witness's node. */
  @Override
  public Api api() {
    return api;
  }

  @Override
  protected Map<String, Supplier<String>> logs() {
    Map<String, Supplier<String>> logs = new LinkedHashMap<>();
    for (RealHost host : hosts) {
      logs.put(host.name() + "-journal", host::journal);
      if (host instanceof DatabaseHost site) {
        logs.put(host.name() + "-postgresql", site::serverLog);
      }
    }
    return logs;
  }

  /** Writes the {@link #report}, and each journal and server log in full. */
  public void saveLogs(Path directory) {
    TestFiles.write(directory.resolve("report.txt"), report());
    logs().forEach((name, log) -> TestFiles.write(directory.resolve(name + ".log"), log.get()));
  }

  private String jdbcUrl(DatabaseHost from, DatabaseHost to) {
    return "jdbc:postgresql://%s/postgres?user=app&password=%s&sslmode=require"
        .formatted(
            clients.tunnel(Site.clientAddress(from.number), to.address(), to.port()),
            PostgresSetup.APP_PASSWORD);
  }

  private WritingClient started(WritingClient client) {
    closeLater(client);
    cleanUp.push(clients::hangUp);
    return client;
  }

  private <T extends AutoCloseable> T closeLater(T resource) {
    cleanUp.push(resource);
    return resource;
  }

  @Override
  public void close() {
    cleanUp.close();
  }
}
