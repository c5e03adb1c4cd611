package io.fenceline.lab.peers;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.sites.Host;
import io.fenceline.lab.sites.Lab;
import io.fenceline.lab.sites.Site;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.IpmiSim;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Three cluster nodes, which fence with fence_ipmilan and then promote PostgreSQL.
 *
 * @param totem lines of corosync's section of that name
 * @param fenceOptions of fence_ipmilan, beyond what it needs to log in
 */
record Pacemaker(
    Duration heartbeat, String totem, String fenceAction, Map<String, String> fenceOptions)
    implements ComparedProduct {
  static final String PACKAGES = "pacemaker pacemaker-cli-utils corosync";
  static final Pacemaker DEFAULTS = new Pacemaker(Duration.ofSeconds(1), "", "reboot", Map.of());
  static final Pacemaker TUNED =
      new Pacemaker(
          Duration.ofMillis(100),
          // Left to follow the token, knet's own timers would take healthy links down.
          """
          token: 200
          token_coefficient: 0
          interface {
            linknumber: 0
            knet_ping_interval: 200
            knet_ping_timeout: 2000
          }""",
          "off",
          Map.of("power_wait", "0", "stonith_status_sleep", "0"));

  private static final String COROSYNC =
      """
      totem {
        version: 2
        cluster_name: bench
        transport: knet
        %s
      }
      system {
        sched_rr: no
        move_to_root_cgroup: no
      }
      resources {
        watchdog_device: off
      }
      logging {
        to_stderr: yes
        to_syslog: no
      }
      quorum {
        provider: corosync_votequorum
      }
      nodelist {
      %s}
      """;

  /** dc-deadtime and startup-fencing matter only while the cluster forms. */
  private static final String CIB =
      """
      <cib validate-with="pacemaker-3.7" admin_epoch="0" epoch="%d" num_updates="0">
        <configuration>
          <crm_config><cluster_property_set id="cib-bootstrap-options">
            <nvpair id="reaction" name="fence-reaction" value="stop"/>
            <nvpair id="action" name="stonith-action" value="%s"/>
            <nvpair id="deadtime" name="dc-deadtime" value="%s"/>
            <nvpair id="startup" name="startup-fencing" value="false"/>
          </cluster_property_set></crm_config>
          <nodes>
            <node id="1" uname="dc1"><instance_attributes id="one">
              <nvpair id="one-score" name="master-db" value="100"/></instance_attributes></node>
            <node id="2" uname="dc2"><instance_attributes id="two">
              <nvpair id="two-score" name="master-db" value="50"/></instance_attributes></node>
            <node id="3" uname="witness"/>
          </nodes>
          <resources/>
          <constraints/>
        </configuration>
        <status/>
      </cib>
      """;

  private static final String RESOURCES =
      """
      <configuration>
        <resources>
          %s
          <clone id="db-clone">
            <meta_attributes id="db-meta">
              <nvpair id="db-promotable" name="promotable" value="true"/>
              <nvpair id="db-max" name="clone-max" value="2"/>
            </meta_attributes>
            <primitive id="db" class="ocf" provider="bench" type="postgres"><operations>
              <op id="db-standby" name="monitor" interval="11s" role="Unpromoted"/>
              <op id="db-primary" name="monitor" interval="10s" role="Promoted"/>
            </operations></primitive>
          </clone>
        </resources>
        <constraints>
          <rsc_location id="no-db" rsc="db-clone" node="witness" score="-INFINITY"
            resource-discovery="never"/>
          <rsc_location id="dc1-apart" rsc="fence-dc1" node="dc1" score="-INFINITY"/>
          <rsc_location id="dc2-apart" rsc="fence-dc2" node="dc2" score="-INFINITY"/>
        </constraints>
      </configuration>
      """;

  /** The least that promotes. Debian's pgsql agent would first compare positions for a while. */
  private static final String AGENT =
      """
      #!/bin/sh
      sql() { %s -XAtqw -h %s -U postgres -c "$1"; }
      case $1 in
        meta-data) echo '<resource-agent name="postgres"><version>1.1</version>
          <parameters/><actions/></resource-agent>' ;;
        monitor) case $(sql 'select pg_is_in_recovery()') in t) ;; f) exit 8 ;; *) exit 7 ;; esac ;;
        promote) [ "$(sql 'select pg_promote()')" = t ] ;;
        *) exit 3 ;;
      esac
      """;

  @Override
  public String name() {
    return "Pacemaker";
  }

  @Override
  public Lab newLab() {
    return new Lab();
  }

  @Override
  public void start(Lab lab, Host leading) {
    List<PacemakerNode> all =
        Stream.of(lab.site(1).host, lab.site(2).host, lab.witness())
            .map(host -> new PacemakerNode(host, directory(lab, host.node().name())))
            .toList();
    all.forEach(node -> node.host().etcd().ifPresent(ProcessHandle::destroyForcibly));
    lab.site(1).bootBare();
    PacemakerNode first = new PacemakerNode(leading, directory(lab, leading.node().name()));
    String coordinator = "Current DC: " + first.name();
    boot(first, all, CIB.formatted(2, fenceAction, "1s"));
    await(lab, first, coordinator);
    all.stream()
        .filter(node -> !node.equals(first))
        .forEach(node -> boot(node, all, CIB.formatted(1, fenceAction, "20s")));
    await(lab, first, "Online: [ dc1 dc2 witness ]");

    String resources = RESOURCES.formatted(fence(lab.site(1)) + fence(lab.site(2)));
    Path file = TestFiles.write(first.directory().resolve("resources.xml"), resources);
    first.run("cibadmin", "--modify", "--allow-create", "--xml-file=" + file);
    await(lab, first, "Promoted: [ dc1 ]", "Unpromoted: [ dc2 ]");
    first.run("crm_resource", "--wait");
    await(lab, first, coordinator);
  }

  @Override
  public boolean leadsFrom(Lab lab, Host leading) {
    PacemakerNode node = new PacemakerNode(leading, directory(lab, leading.node().name()));
    return node.run("crm_mon", "--one-shot").contains("Current DC: " + node.name());
  }

  @Override
  public boolean fences() {
    return true;
  }

  private void boot(PacemakerNode node, List<PacemakerNode> all, String cib) {
    String members =
        all.stream()
            .map(
                each ->
                    "node {\nname: %s\nnodeid: %d\nring0_addr: %s\n}\n"
                        .formatted(each.name(), all.indexOf(each) + 1, each.host().address()))
            .collect(joining());
    Path psql =
        TestFiles.unchecked(() -> Services.program("pg_ctl", "postgresql").toRealPath())
            .resolveSibling("psql");
    node.start(
        COROSYNC.formatted(totem, members), cib, AGENT.formatted(psql, node.host().address()));
  }

  private String fence(Site site) {
    String id = "fence-" + site.name();
    Map<String, String> options = new TreeMap<>(fenceOptions);
    options.putAll(Map.of("ip", site.bmcAddress(), "lanplus", "1", "cipher", "3"));
    options.putAll(Map.of("username", IpmiSim.USER, "password", IpmiSim.PASSWORD));
    options.put("pcmk_host_list", site.name());
    String pair = "<nvpair id='%1$s-%2$s' name='%2$s' value='%3$s'/>";
    return """
        <primitive id="%1$s" class="stonith" type="fence_ipmilan">
          <instance_attributes id="%1$s-options">%2$s</instance_attributes>
        </primitive>
        """
        .formatted(
            id,
            options.entrySet().stream()
                .map(option -> pair.formatted(id, option.getKey(), option.getValue()))
                .collect(joining()));
  }

  private static void await(Lab lab, PacemakerNode node, String... phrases) {
    lab.nodes.await(
        "Pacemaker to say " + List.of(phrases),
        () -> node.run("crm_mon", "--one-shot"),
        status -> Stream.of(phrases).allMatch(status::contains));
  }

  private static Path directory(Lab lab, String name) {
    return lab.workspace.root().resolve(name).resolve("pacemaker");
  }
}
