package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Target;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plans with the built-in policies, nftables and IPMI. */
class ShieldPlansTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          networks: [192.0.2.0/25]
          replicas: [192.0.2.11]
          targets:
            - {name: db, driver: postgres, with: {data_dir: /srv/erp, host: 192.0.2.11}}
            - {name: bmc, driver: ipmi, with: {host: bmc1, username: f, password: {secret: erp}}}
            - {name: edge, role: shield, policy: builtin/postgres}
        dc2:
          networks: [198.51.100.0/25]
          replicas: [198.51.100.11]
          targets:
            - {name: db, driver: postgres, with: {data_dir: /srv/erp, host: db2.example.com}}
            - {name: edge, role: shield, policy: builtin/tcp}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"postgres | [5432, 6432]", "mysql | [3306, 33060, 33062]", "tcp | []"})
  void aBuiltInPolicyNeedsNoSettings(String policy, String ports) {
    String plan = edit(PLAN, "builtin/postgres", "builtin/" + policy);
    String onItsPort = policy.equals("mysql") ? withPort(plan, 3306) : plan;
    Target edge = target(only(read(onItsPort)), "dc1", "edge");
    assertThat(edge.driver()).isEqualTo("nftables");
    assertThat(edge.shield().ports()).hasToString(ports);
  }

  @Test
  void aBuiltInPolicyMustGuardTheDatabasesPort() {
    String plan = withPort(PLAN, 5433);
    assertThat(onlyError(read(plan))).startsWith("plans/p.yaml:12:9:").contains("ports: [5433]");
    only(read(edit(plan, "builtin/postgres", "builtin/postgres, ports: [6432]")));
  }

  private static String withPort(String plan, int port) {
    return edit(plan, "host: 192.0.2.11", "host: 192.0.2.11, port: " + port);
  }

  @Test
  void twoPlansMayShieldOneHost() {
    String other = PLAN.replace("erp", "crm").replace("bmc1", "bmc3");
    ReadResult result = read(PLAN + "---\n" + other);
    assertThat(result.errors()).isEmpty();
    assertThat(result.plans())
        .extracting(plan -> target(plan, "dc1", "edge").device())
        .containsExactlyInAnyOrder("nftables:erp/dc1/edge@dc1", "nftables:crm/dc1/edge@dc1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      replicas: [192.0.2.11] | replicas: [192.0.2.12]                 | 8:5  | replication to 192.0.2.11
      replicas: [192.0.2.11] | replicas: []                           | 6:3  | block PostgreSQL replication
      builtin/tcp   | builtin/tcp, allow: [{ports: [22]}]             | 18:9 | would block etcd or the nodes
      builtin/tcp   | builtin/tcp, run_on: leader                     | 18:9 | not at this site
      builtin/tcp   | builtin/tcp, unfence_on: leader                 | 18:9 | not at this site
      builtin/tcp   | builtin/tcp, with: {hook: output}               | 18:70 | input
      builtin/tcp   | builtin/tcp, with: {destinations: [db2]}        | 18:79 | destinations
      role: shield, policy: builtin/tcp | driver: nftables            | 18:9 | add "role: shield"
      name: db,     | name: db, run_on: leader,                       | 10:9 | not at this site
      name: db,     | name: db, unfence_on: leader,                   | 10:9 | not at this site
      name: bmc,    | name: bmc, role: shield, ports: [5432],         | 11:9 | would fence the owner itself
      name: db,     | name: db, role: shield, ports: [5432],          | 10:9 | would fence the owner itself
      builtin/tcp   | builtin/tcp, allow: [{from: [192.0.2.0/24]}]    | 18:9 | block nothing from dc1
      builtin/tcp   | builtin/postgres, allow: [{ports: [5432]}, {from: [0.0.0.0/0], ports: [6432]}] | 18:9 | block nothing from dc1
      policy: builtin/tcp | driver: haproxy, ports: [5432], with: {master_sockets: [/run/h], server: {backend: b, name: s}} | 18:9 | exactly when
      policy: builtin/tcp | driver: haproxy, ports: [5432], run_on: leader, with: {master_sockets: [/run/h], shield: {frontend: f, port: 5432, acl: a}} | 18:9 | not at this site
      policy: builtin/tcp | driver: kubernetes, ports: [5432], with: {url: "https://k.example.com", token: {secret: t}, namespace: a, kind: Deployment, name: b} | 18:9 | "network_policy" exactly when
      replicas: [192.0.2.11] | replicas: [192.0.2.0/25]               | 18:9 | block nothing from dc1
      host: bmc1    | host: "bmc1:623"                                | 11:48 | no port
      host: 192.0.2.11 | host: "192.0.2.11:5432"                      | 10:71 | no port
      host: 192.0.2.11 | keep_dir: /srv/erp/kept                      | 10:38 | outside the data directory
      driver: ipmi, with: {host: bmc1, username: f | driver: sql-token, with: {host: "db:5432", database: d, user: f | 11:53 | no port
      host: bmc1    | host: bmc1, cipher_suite: 0                     | 11:68 | 17
      {secret: erp} | hunter2                                         | 11:77 | secret
      """)
  void mistakes(String from, String to, String at, String says) {
    assertThat(onlyError(read(edit(PLAN, from, to))))
        .startsWith("plans/p.yaml:" + at + ":")
        .contains(says);
  }

  @Test
  void aRequiredHaproxyShieldNeedsACanary() {
    String plan =
        edit(
            PLAN,
            "policy: builtin/tcp",
            "driver: haproxy, ports: [5432], with: {master_sockets: [/run/h], shield: {frontend: f, port: 5432, acl: a}}");
    String canary = "canary: {from: 127.0.0.77, to: [127.0.0.1]}";

    assertThat(onlyError(read(plan))).startsWith("plans/p.yaml:18:9:").contains(canary);
    assertThat(read(edit(plan, "acl: a", "acl: a, " + canary)).errors()).isEmpty();
    assertThat(read(edit(plan, "driver: haproxy", "required: false, driver: haproxy")).errors())
        .isEmpty();
  }

  @Test
  void aDatabasesHostMayBeAnIpv6AddressButHasNoPort() {
    only(read(edit(PLAN, "db2.example.com", "\"2001:db8::5432\"")));
    String probed = edit(PLAN, "  dc2:\n", "  dc2:\n    probe: {postgres: {host: \"db2:5432\"}}\n");
    assertThat(onlyError(read(probed))).startsWith("plans/p.yaml:14:30:").contains("no port");
  }

  @Test
  void allDatabasesMayRunOnTheLeadersHostIfTheirDirectoriesDiffer() {
    String trial = PLAN.replace("name: db,", "name: db, run_on: leader,");
    assertThat(onlyError(read(trial))).contains("same device");
    only(read(edit(trial, "/srv/erp", "/srv/other")));
  }

  @Test
  void anAllowanceServesInPlaceOfAReplica() {
    String plan = edit(PLAN, "replicas: [192.0.2.11]", "replicas: [192.0.2.12]");
    only(read(edit(plan, "builtin/tcp", "builtin/postgres, allow: [{from: [192.0.2.8/29]}]")));
  }

  @Test
  void aShieldMayLeaveOnePortOrOneNetworkOpenAndASiteMayBeOneHost() {
    only(read(edit(PLAN, "builtin/tcp", "builtin/postgres, allow: [{ports: [5432]}]")));
    only(read(edit(PLAN, "[192.0.2.0/25]", "[192.0.2.11]")));
    String twoNetworks = edit(PLAN, "[192.0.2.0/25]", "[192.0.2.0/25, 203.0.113.0/24]");
    only(read(edit(twoNetworks, "replicas: [192.0.2.11]", "replicas: [192.0.2.0/25]")));
  }

  @Test
  void aSiteWithNoNetworksWouldPassTheShield() {
    String plan = edit(PLAN, "    networks: [192.0.2.0/25]\n    replicas: [192.0.2.11]\n", "");
    assertThat(onlyError(read(plan))).contains("would block nothing from [dc1]");
  }

  @Test
  void aMysqlShieldNeedsToBeToldOfReplicas() {
    String plan =
        edit(
            edit(PLAN, "builtin/tcp", "builtin/mysql, ports: [3306]"),
            "    replicas: [192.0.2.11]\n",
            "    #\n");
    assertThat(onlyError(read(plan))).contains("would block MySQL replication to dc1");
    only(read(edit(plan, "#", "replicas: []")));
  }
}
