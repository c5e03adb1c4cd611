package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.PLAN;
import static io.fenceline.plans.TestRepositories.POLICY;
import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Description;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each mistake gives exactly one error, at its place, with its cause and mend. */
class MistakesTest {
  private static final String TOP = "initial_owner: dc1";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      initial_owner:       | inital_owner:          | 4:1   | unknown key "inital_owner"; did you mean "initial_owner"?
      initial_owner: dc1   | ``                     | 1:1   | lacks "initial_owner"
      initial_owner: dc1   | initial_owner: dc3     | 4:16  | no site "dc3"
      sites:               | site:                  | 5:1   | did you mean "sites"?
      kind:                | Kind:                  | 2:1   | did you mean "kind"?
      AvailabilityPlan     | AvailabilityPlans      | 2:7   | did you mean "AvailabilityPlan"?
      AvailabilityPlan     | PlanTemplates          | 2:7   | did you mean "PlanTemplate"?
      AvailabilityPlan     | device                 | 2:7   | did you mean "Device"?
      fenceline/v1         | fenceline/v2           | 1:13  | "fenceline/v1"
      name: erp            | name: a/b              | 3:7   | at most 63
      name: erp            | name: "erp\\n"         | 3:7   | at most 63
      name: erp            | name: 1.10             | 3:7   | quote it
      name: erp            | name:                  | 3:6   | has no value
      dc2:                 | dc 2:                  | 15:3  | the key "dc ..." is not well formed
      targets:             | target:                | 9:5   | did you mean "targets"?
      name: host           | name: db               | 11:15 | already has a target of this name, on line 10
      name: host           | name: _probe           | 11:15 | not well formed
      driver: postgres     | driver: postgress      | 10:28 | did you mean "postgres"?
      driver: postgres     | driver: probe          | 10:28 | cannot be a target
      driver: postgres     | drivr: postgres        | 10:20 | did you mean "driver"?
      driver: postgres     | driver:postgres        | 10:20 | put a space after the colon
      `driver: postgres, ` | ``                     | 10:9  | has no driver
      with: {data_dir      | wiht: {data_dir        | 10:38 | did you mean "with"?
      data_dir:            | datadir:               | 10:45 | did you mean "data_dir"?
      `data_dir: /srv/one,`| ``                     | 10:38 | "with" lacks "data_dir"
      port: 5432           | port: 05432            | 10:71 | leading zero
      port: 5432           | port: "5432"           | 10:71 | no quotes
      port: 5432           | port: 70000            | 10:71 | at most 65535
      https://bmc1         | http://bmc1            | 13:9  | Use https://
      args: [two]          | args: [1.10]           | 19:63 | item 1 of "args" must be text
      name: app,           | name: app, required: false, | 15:3 | dc2 has no level
      name: app,           | name: app, required: no,    | 19:31 | true or false
      name: app,           | name: app, mode: always,    | 19:21 | only a shield has mode
      name: app,           | name: app, timeout: 3,      | 19:21 | did you mean "timeout_seconds"?
      name: app,           | name: app, run_on: Leader,  | 19:29 | did you mean "leader"?
      name: edge,          | name: edge, level: 2,       | 14:22 | has no level
      `role: shield, `     | ``                     | 14:22 | add "role: shield"
      policy: edge         | policy: edg            | 14:44 | did you mean "edge"?
      policy: edge         | policy: postgres-exec  | 14:44 | did you mean "builtin/postgres-exec"?
      policy: edge         | policy: builtin/none   | 14:44 | there is no policy "builtin/none"
      policy: edge         | policy: builtin/../x   | 14:44 | not well formed
      policy: edge         | policy: edge, ports: []     | 14:9 | would block etcd or the nodes, on ports [2379, 2380, 8420]
      policy: edge         | policy: edge, ports: [2380] | 14:9 | on ports [2380] from [dc2]
      policy: edge         | policy: edge, ports: [2380], allow: [{from: [203.0.113.1]}] | 14:9 | would block etcd
      policy: edge         | policy: edge, allow: [{}]   | 14:58 | lets everything through
      192.0.2.0/25         | 192.0.2.1/25           | 7:16  | host bits set; write 192.0.2.0/25
      192.0.2.0/25         | "2001:db8::1/64"       | 7:16  | host bits set; write 2001:db8::/64
      192.0.2.0/25         | 192.0.2.0/33           | 7:16  | not an IP address
      192.0.2.0/25         | 192.0.02.0/25          | 7:16  | not an IP address
      192.0.2.0/25         | 192.0.2/24             | 7:16  | not an IP address
      192.0.2.0/25         | dead.beef              | 7:16  | not an IP address
      192.0.2.0/25         | 192.0.2.*              | 7:16  | not an IP address
      198.51.100.0/25      | 198.51.100.0/25, 192.0.2.64/26 | 16:33 | overlaps 192.0.2.0/25 of dc1
      [192.0.2.11]         | [192.0.2.200]          | 8:16  | outside the networks of dc1
      [192.0.2.11]         | []                     | 6:3   | shield gate of dc2 would block PostgreSQL replication
      replicas: [192       | replica: [192          | 8:5   | did you mean "replicas"?
      replicas: [198.51.100.11] | probe: {}         | 17:12 | tcp
      replicas: [198.51.100.11] | probe: {connect_seconds: 1} | 17:12 | tcp
      replicas: [198.51.100.11] | probe: {tcp: "a:1", http: "http://a"} | 17:12 | tcp
      replicas: [198.51.100.11] | probe: {tcp: "a:1", connect_seconds: 0} | 17:42 | too small
      replicas: [198.51.100.11] | probe: {tpc: a}   | 17:13 | did you mean "tcp"?
      `name: app, driver: exec, with: {command: app, args: [two]}` | name: app, driver: exec, with: {command: shield} | 20:9 | same device as target app of site dc2
      """)
  void inAPlan(String from, String to, String at, String says) {
    assertThat(onlyError(read(edit(PLAN, from, to))))
        .startsWith("plans/p.yaml:" + at + ": ")
        .contains(says);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      name: again                                    | 21:1  | duplicate key "name", first given on line 3
      extends: base                                  | 21:10 | there is no template "base"
      depends_on: [other]                            | 21:14 | there is no plan "other"
      fencing: {retry_seconds: 0}                    | 21:26 | too small
      fencing: {retry_seconds: 5s}                   | 21:26 | no quotes, unit
      fencing: {retry_seconds: .inf}                 | 21:26 | write a number
      fencing: {retry_seconds: 1e99}                 | 21:26 | too large
      move: {to: dc9, from_generation: 1}            | 21:12 | no site "dc9"
      move: {to: dc2}                                | 21:1  | lacks "from_generation"
      move: {to: dc2, from_generation: 1.5}          | 21:34 | a whole number
      labels: {version: 1.10}                        | 21:19 | quote it
      labels: {a b: c}                               | 21:10 | label key
      labels: *none                                  | 21:9  | no complete anchor
      labels: &self {a: *self}                       | 21:19 | no complete anchor
      labels: {<<: text}                             | 21:10 | merges only maps
      labels: !custom {}                             | 21:9  | tag is unknown
      labels: {{ values }}                           | 21:10 | a key must be text
      labels: {a: one, two}                          | 21:18 | quote text that holds a comma
      description: "\\ud800"                         | 21:14 | half of a character
      labels: {a: b                                  | 22:1  | not valid YAML
      """)
  void addedToAPlan(String line, String at, String says) {
    assertThat(onlyError(read(PLAN + line + "\n")))
        .startsWith("plans/p.yaml:" + at + ": ")
        .contains(says);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      driver: exec  | driver: exe       | 4:9  | did you mean "exec"?
      command: edge | comand: edge      | 5:8  | did you mean "command"?
      command: edge | command: /bin/sh  | 5:17 | never a path
      [5432]        | [0]               | 6:9  | too small
      [5432]        | [5432             | 7:1  | not valid YAML
      name: edge    | nme: edge         | 3:1  | did you mean "name"?
      """)
  void aMistakeInAPolicyIsNotRepeatedForThePlansThatUseIt(
      String from, String to, String at, String says) {
    assertThat(onlyError(read(PLAN, edit(POLICY, from, to))))
        .startsWith("policies/e.yaml:" + at + ": ")
        .contains(says);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "password: hunter2",
        "password: {hunter2}",
        "password: [hunter2]",
        "password: {secret: ../hunter2}",
        "password: {value: hunter2}",
        "password:hunter2",
        "password=hunter2",
        "password hunter2",
        "password hunter2 system: a",
        "passwordhunter2",
        "password: a,hunter2",
        "password: a,hunter2,hunter2",
        "password: *hunter2",
        "password: !hunter2 x",
        "password: !hunter2!x y",
        "password: \"hunter2",
        "password: @hunter2",
        "password: a: hunter2",
        "password: {secret: a}, system: \"a/hunter2\""
      })
  void aPasswordIsRefusedAndNeverRepeated(String written) {
    assertThat(read(edit(PLAN, "password: {secret: bmc}", written)).errors())
        .isNotEmpty()
        .noneMatch(error -> error.contains("hunter2"));
  }

  @Test
  void aLiteralPasswordIsToldHowToBecomeASecret() {
    assertThat(onlyError(read(edit(PLAN, "{secret: bmc}", "hunter2"))))
        .startsWith("plans/p.yaml:13:76: \"password\"")
        .contains("{secret: NAME}");
  }

  @Test
  void everyKindOfErrorComesAtOnceInOrder() {
    String plan =
        edit(
                edit(edit(PLAN, TOP, "initial_owner: dc7"), "port: 5432", "port: x"),
                "198.51.100.0/25",
                "198.51.100.1/25")
            + "retierd: true\nfailover: {automatic: true}\n";
    assertThat(read(plan, POLICY + "mode: never\n").problems())
        .extracting(problem -> problem.at().file() + ":" + problem.at().line())
        .containsExactly(
            "plans/p.yaml:4",
            "plans/p.yaml:6",
            "plans/p.yaml:10",
            "plans/p.yaml:15",
            "plans/p.yaml:16",
            "plans/p.yaml:21",
            "policies/e.yaml:7");
  }

  @Test
  void networkFencesAloneAreNoLevelUnderSharedStorage() {
    String plan = edit(PLAN, "name: app,", "name: app, layer: network,");
    assertThat(read(plan).errors()).isEmpty();
    assertThat(onlyError(read(plan + "shared_storage: true\n")))
        .startsWith("plans/p.yaml:19:9: level 2 of dc2");
  }

  @Test
  void aShieldOfAllPortsIsFineOnceItAllowsEtcdAndTheNodes() {
    String allow =
        "policy: edge, ports: [], allow: [{ports: [2379, 2380]}, {from: [198.51.100.5], ports: [8420]}]";
    assertThat(read(edit(PLAN, "policy: edge", allow)).errors()).isEmpty();
  }

  @Test
  void aDriversAlternativesGiveOneError() throws IOException {
    Driver either =
        new SchemaOnlyDriver(
            """
        {"properties": {"a": {"anyOf": [{"type": "integer"}, {"type": "array"}]}, "b": {}},
         "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}""");
    assertThat(errorsWith(either, "{}")).singleElement().asString().contains("give one of: a, b");
    assertThat(errorsWith(either, "{a: 1, b: 1}"))
        .singleElement()
        .asString()
        .contains("give one of: a, b");
    assertThat(errorsWith(either, "{a: true}"))
        .singleElement()
        .asString()
        .contains("a whole number or a list");
    assertThat(errorsWith(either, "{a: 1}")).singleElement().asString().contains("cannot fence");
  }

  private static List<String> errorsWith(Driver driver, String with) throws IOException {
    String plan =
        edit(
            TestRepositories.small("x"),
            "driver: exec, with: {command: app, args: [\"x\"]}",
            "driver: test, with: " + with);
    DriverCatalog drivers =
        new DriverCatalog(List.of(driver, TestRepositories.DRIVERS.find("exec").orElseThrow()));
    return new PlanReader(drivers)
        .read(TestRepositories.tree(Map.of("plans/p.yaml", plan)), List.of())
        .errors();
  }

  private record SchemaOnlyDriver(String schema) implements Driver {
    @Override
    public String name() {
      return "test";
    }

    @Override
    public Description describe(Settings settings) {
      return new Description(Layer.POWER, Place.LEADER, "one", false, Set.of(), Set.of());
    }

    @Override
    public io.fenceline.driver.Device open(Settings settings, io.fenceline.driver.Host host) {
      throw new AssertionError("validation opened a device");
    }
  }
}
