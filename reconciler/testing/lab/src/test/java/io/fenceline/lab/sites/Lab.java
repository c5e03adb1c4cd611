package io.fenceline.lab.sites;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.support.CleanUpStack;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.lab.support.Workspace;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.DirectoryCleaner;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.WritingClient;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sites dc1, dc2 and so on, and a witness. PostgreSQL's primary is at dc1. The witness has an etcd
 * member only where that makes the count odd.
 */
public final class Lab implements AutoCloseable {
  public static final String PLAN = "erp-db";
  private static final int WITNESS = 9;
  public static final int API_PORT = 8420;

  public final Nodes nodes = new Nodes();
  private final CleanUpStack cleanUp = new CleanUpStack();
  private final List<Site> sites = new ArrayList<>();
  private final List<Host> hosts = new ArrayList<>();
  private final List<Integer> members = new ArrayList<>();
  private final List<String> etcdFlags;
  private final List<String> nodeFlags;
  public Network network;
  Clients clients;
  public Workspace workspace;
  private DirectoryCleaner cleaner;
  private boolean limitsNodes;

  public Lab() {
    this(List.of(), List.of());
  }

  /** With further flags for every etcd member and every node. */
  public Lab(List<String> etcdFlags, List<String> nodeFlags) {
    this.etcdFlags = etcdFlags;
    this.nodeFlags = nodeFlags;
  }

  /** Gives each node {@link NodeResources} that can run out. Call it before {@link #build}. */
  public void limitNodes() {
    limitsNodes = true;
  }

  /**
   * Starts everything but the nodes. Close the lab even if this fails.
   *
   * @param postgresConfiguration lines for every server's postgresql.conf
   */
  public void build(int siteCount, String... postgresConfiguration) {
    build(siteCount, 1, postgresConfiguration);
  }

  void build(int siteCount, int databasesPerHost, String... postgresConfiguration) {
    network = new Network();
    cleaner = new DirectoryCleaner();
    cleanUp.push(cleaner);
    cleanUp.push(nodes);
    cleanUp.push(network);
    workspace = new Workspace(cleaner.newDirectory());
    List<Integer> numbers = IntStream.rangeClosed(1, siteCount).boxed().toList();
    members.addAll(numbers);
    if (siteCount % 2 == 0) {
      members.add(WITNESS);
    }
    Stream<String> addresses = numbers.stream().map(Site::clientAddress);
    clients =
        new Clients(
            network,
            workspace.root(),
            Stream.concat(Stream.of(Network.OPERATOR), addresses).toList());
    cleanUp.push(clients);
    numbers.forEach(number -> addSite(number, databasesPerHost, postgresConfiguration));
    addHost("witness", WITNESS);
  }

  /** Commits the plan, with these top-level settings, and starts the nodes. */
  void serve(String settings) {
    commit(settings);
    startNodes();
  }

  void startNodes() {
    hosts.forEach(Host::startNode);
    nodes.awaitLeader();
  }

  void commit(String settings) {
    commit(settings, "");
  }

  /** The probe's settings are entries of a YAML flow mapping, each with a comma after it. */
  public void commit(String settings, String probeSettings) {
    commit(settings, site -> site.yaml(probeSettings));
  }

  /** Returns the commit's id. */
  String commit(String settings, Function<Site, String> siteYaml) {
    String head =
        "apiVersion: fenceline/v1\nkind: AvailabilityPlan\nname: %s\ninitial_owner: dc1\nsites:\n";
    String body = sites.stream().map(siteYaml).collect(joining());
    return workspace.repository().commit(PLAN, head.formatted(PLAN) + body + settings);
  }

  public Host witness() {
    return hosts.get(hosts.size() - 1);
  }

  /** Where the test reaches an HTTP server of a host. */
  public URI reach(Host host, int port) {
    return URI.create("http://" + clients.tunnel(Network.OPERATOR, host.address(), port));
  }

  public Site site(int number) {
    return sites.get(number - 1);
  }

  /** Each site's clients write to that site's database, which no partition or shield prevents. */
  public WritingClient writeLocally() {
    return writeLocally(0);
  }

  WritingClient writeLocally(int index) {
    return started(
        WritingClient.start(
            db -> {
              Site site =
                  sites.stream().filter(each -> each.db(index) == db).findFirst().orElseThrow();
              return jdbcUrl(site, db);
            },
            sites.stream().map(site -> site.db(index)).toList()));
  }

  WritingClient write(Site from, Site to) {
    return started(WritingClient.start(db -> jdbcUrl(from, to), List.of(to.db())));
  }

  public String jdbcUrl(Site from, Site to) {
    return jdbcUrl(from, to.db());
  }

  private String jdbcUrl(Site from, PostgresServer to) {
    String mouth = clients.tunnel(Site.clientAddress(from.number), to.address(), to.port());
    return "jdbc:postgresql://" + mouth + "/postgres?user=postgres&sslmode=disable";
  }

  private WritingClient started(WritingClient client) {
    cleanUp.push(
        () -> {
          clients.hangUp();
          client.close();
        });
    return client;
  }

  private void addSite(int number, int databases, String... configuration) {
    Host host = addHost("dc" + number, number);
    Site site = new Site(number, host, network, workspace.root().resolve("bmc" + number));
    cleanUp.push(site);
    sites.add(site);
    workspace.secret(site.name() + "-bmc", IpmiSim.PASSWORD);
    for (int index = 0; index < databases; index++) {
      if (number == 1) {
        PostgresServer db = site.install(where -> PostgresServer.primary(where, configuration));
        cleaner.adopt(db.home());
        db.query(WritingClient.CREATE_TABLE);
        db.query(
            "alter table writes add client inet default inet_client_addr(), add server inet default inet_server_addr()");
      } else {
        cleaner.adopt(site.install(site(1).db(index)::newStandby).home());
      }
    }
  }

  private Host addHost(String name, int number) {
    String address = Site.hostAddress(number);
    Path disk = TestFiles.directory(workspace.root().resolve(name));
    String ownMemberFirst =
        members.stream()
            .sorted(Comparator.comparing(member -> member != number))
            .map(member -> url(member, 2379))
            .collect(joining(","));
    URI api = URI.create("http://" + clients.tunnel(Network.OPERATOR, address, API_PORT));
    String[] flags =
        Stream.concat(
                Stream.of("--etcd=" + ownMemberFirst, "--allow-plain-http"), nodeFlags.stream())
            .toArray(String[]::new);
    NodeProcess node = new NodeProcess(workspace, name, address + ":" + API_PORT, api, flags);
    List<String> etcd =
        members.contains(number)
            ? Stream.concat(etcd(number, disk).stream(), etcdFlags.stream()).toList()
            : List.of();
    NodeResources resources = limitsNodes ? new NodeResources(node.dataDir()) : null;
    if (resources != null) {
      cleanUp.push(resources);
    }
    Host host = new Host(address, disk, network, etcd, nodes.add(node), resources);
    cleanUp.push(host);
    hosts.add(host);
    host.boot();
    return host;
  }

  private List<String> etcd(int number, Path disk) {
    return List.of(
        Services.program("etcd", "etcd-server").toString(),
        "--name=m" + number,
        "--data-dir=" + disk.resolve("etcd"),
        "--listen-client-urls=" + url(number, 2379),
        "--advertise-client-urls=" + url(number, 2379),
        "--listen-peer-urls=" + url(number, 2380),
        "--initial-advertise-peer-urls=" + url(number, 2380),
        "--initial-cluster="
            + members.stream()
                .map(each -> "m" + each + "=" + url(each, 2380))
                .collect(joining(",")),
        "--pre-vote=true");
  }

  private static String url(int number, int port) {
    return "http://" + Site.hostAddress(number) + ":" + port;
  }

  @Override
  public void close() {
    cleanUp.close();
  }
}
