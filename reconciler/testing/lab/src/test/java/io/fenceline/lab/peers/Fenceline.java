package io.fenceline.lab.peers;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.activeAt;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Three nodes, and a plan with a database, a BMC and a shield at each site. */
record Fenceline(
    List<String> etcdFlags,
    Duration heartbeat,
    String failoverSettings,
    String probeSettings,
    boolean synchronous)
    implements ComparedProduct.Mover {
  static final Fenceline DEFAULTS =
      new Fenceline(List.of(), Duration.ofMillis(500), "automatic: true", "", false);

  static final Fenceline SYNCHRONOUS =
      new Fenceline(List.of(), DEFAULTS.heartbeat, "automatic: true", "", true);

  /** For a benchmark that freezes the nodes. */
  static final Fenceline SYNCHRONOUS_WITHOUT_FAILOVER =
      new Fenceline(List.of(), DEFAULTS.heartbeat, "automatic: false", "", true);

  static final Fenceline TUNED =
      new Fenceline(
          Etcd.TUNED,
          Duration.ofMillis(50),
          "automatic: true, detect_seconds: 0.3",
          "connect_seconds: 0.05, ",
          false);

  @Override
  public String name() {
    return "Fenceline";
  }

  @Override
  public Lab newLab() {
    // The lab polls Git faster than a node does by default.
    return new Lab(
        etcdFlags,
        List.of("--poll-seconds=10", "--report-seconds=" + heartbeat.toMillis() / 1000.0));
  }

  @Override
  public void start(Lab lab, Host leading) {
    start(lab, leading, "");
  }

  /** The same, with further top-level fields of the plan. */
  void start(Lab lab, Host leading, String fields) {
    String replication = synchronous ? "replication: {mode: sync}\n" : "";
    lab.commit(fields + replication + "failover: {" + failoverSettings + "}\n", probeSettings);
    leading.startNode();
    lab.nodes.awaitLeader();
    Stream.of(lab.site(1).host, lab.site(2).host, lab.witness())
        .filter(host -> !host.equals(leading))
        .forEach(Host::startNode);
    lab.nodes.awaitStatus(PLAN, "adoption", activeAt("dc1", 1).and(PlanStatus::canFailOver));
    // Nodes that start at once can starve the leader for long enough to lose its lead.
    while (!lab.nodes.awaitLeader().equals(leading.node())) {
      Host usurper =
          Stream.of(lab.site(1).host, lab.site(2).host, lab.witness())
              .filter(host -> host.node().equals(lab.nodes.awaitLeader()))
              .findFirst()
              .orElseThrow();
      usurper.node().stop();
      lab.nodes.awaitLeader();
      usurper.startNode();
    }
    Etcd.lead(lab, leading);
    if (synchronous) {
      lab.nodes.awaitStatus(PLAN, "dc2 in sync", status -> status.replication().lossless());
    }
  }

  @Override
  public boolean leadsFrom(Lab lab, Host leading) {
    return lab.nodes.awaitLeader().equals(leading.node()) && Etcd.leadsFrom(lab, leading);
  }

  @Override
  public boolean fences() {
    return true;
  }

  @Override
  public void moveToDc2(Lab lab) {
    lab.nodes.api().post(PLAN, "failover", Map.of("to", "dc2", "planned", true)).expect(202);
  }

  @Override
  public List<String> timeline(Lab lab, Instant since) {
    lab.nodes.awaitStatus(PLAN, "the end of the failover", activeAt("dc2", 2));
    return history(lab, since);
  }

  static List<String> history(Lab lab, Instant since) {
    return lab.nodes.api().history(PLAN).stream()
        .filter(entry -> entry.at().isAfter(since.minusSeconds(1)))
        .map(
            entry ->
                String.format(
                    Locale.ROOT,
                    "%6d ms  %s",
                    Duration.between(since, entry.at()).toMillis(),
                    entry.message()))
        .toList();
  }
}
