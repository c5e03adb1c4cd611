package io.fenceline.cli.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.conformance.DriverConformance;
import io.fenceline.driver.Driver;
import io.fenceline.server.plugins.Jars;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The example driver from the docs, built against the API alone. */
@Timeout(300)
class PluginDriverTest {
  private static final Path EXAMPLE =
      Path.of(System.getProperty("fenceline.root"), "docs/examples/driver/src");
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          node: n1
          targets:
            - name: host
              driver: example-pdu
              with: {host: 127.0.0.1, port: %d, outlet: 1, token: {secret: pdu}}
        dc2:
          node: n1
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc2, db]}}
      """;

  @TempDir static Path built;
  private static Path plugins;
  private static URLClassLoader exampleTests;

  @TempDir Path directory;

  @BeforeAll
  static void build() throws Exception {
    Path api = Jars.homeOf(Driver.class);
    Path main = Jars.compile(EXAMPLE.resolve("main/java"), built.resolve("main"), api);
    plugins = built.resolve("plugins");
    Jars.pack(plugins.resolve("pdu.jar"), Jars.entries(main, EXAMPLE.resolve("main/resources")));
    Path kit = Jars.homeOf(DriverConformance.class);
    Path junit = Jars.homeOf(Test.class);
    Path tests =
        Jars.compile(EXAMPLE.resolve("test/java"), built.resolve("test"), main, api, kit, junit);
    exampleTests =
        new URLClassLoader(
            new URL[] {main.toUri().toURL(), tests.toUri().toURL()}, Driver.class.getClassLoader());
  }

  @AfterAll
  static void unload() throws IOException {
    exampleTests.close();
  }

  @Test
  void aNodeFailsOverWithIt() throws Exception {
    try (AutoCloseable pdu = (AutoCloseable) make("StandInPdu");
        TestCluster cluster = new TestCluster(directory)) {
      Class<?> type = pdu.getClass();
      Files.writeString(directory.resolve("pdu"), (String) type.getField("TOKEN").get(null));
      cluster.commit(PLAN.formatted((Integer) type.getMethod("port").invoke(pdu)), true);
      Path config = Files.writeString(directory.resolve("node.yaml"), "plugin_dir: " + plugins);
      cluster.start("n1", "--config=" + config, "--secrets-dir=" + directory);
      cluster.awaitReady();
      assertThat(type.getMethod("isOff", int.class).invoke(pdu, 1)).isEqualTo(false);

      cluster.runLine("failover erp --to dc2").expect(Exit.DONE);

      assertThat(type.getMethod("isOff", int.class).invoke(pdu, 1)).isEqualTo(true);
      JsonNode status = cluster.runLine("status erp -o json").json();
      assertThat(status.path("owner").asString()).isEqualTo("dc2");
      assertThat(status.at("/sites/dc1/targets/host/detail").asString()).contains("outlet is off");
    }
  }

  @Test
  void aNodeThatLacksItIsNamed() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      String store = "--etcd=" + etcd.endpoints().get(0);
      String plan =
          PLAN.formatted(Services.freePort())
              .replace("dc1:\n    node: n1", "dc1:\n    node: n2")
              .replace("driver: example-pdu", "driver: example-pdu\n        run_on: site");
      cluster.commit(plan, true);
      NodeServer first = cluster.start("n1", store);
      cluster.awaitOutput("status", "node n1 has no driver named \"example-pdu\"");
      first.close();

      // Accepted, since n2 has never reported.
      cluster.start("n1", store, "--plugin-dir=" + plugins);
      cluster.awaitOutput("status erp", "PENDING");
      cluster.start("n2", store, "--no-lead");
      cluster.awaitOutput("status erp", "node n2 has no driver named example-pdu");

      cluster.commit(
          plan.replace("erp", "crm")
              .replace("dc2, db", "dc2, crm")
              .replace("outlet: 1", "outlet: 2"),
          false);
      cluster.awaitOutput("status", "plans/erp.yaml:9:9: node n2 has no driver named example-pdu");
    }
  }

  @Test
  void everyCommandThatReadsPlansKnowsIt() throws Exception {
    String repo = directory.resolve("repo").toString();
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.commit(PLAN.formatted(4000), false);
    }
    String flag = "--plugin-dir=" + plugins;
    assertThat(run("validate", repo).expect(Exit.NO).err()).contains("no driver is named");
    run("validate", repo, flag).expect(Exit.DONE);
    CommandRun.of(Map.of("FENCELINE_PLUGIN_DIR", plugins.toString()), "validate", repo)
        .expect(Exit.DONE);
    assertThat(run("render", repo, flag).out()).contains("example-pdu", "power");
    assertThat(run("diff", "--repo=" + repo, "--base=HEAD~", flag).expect(Exit.NO).out())
        .contains("example-pdu");
    assertThat(run("schema", flag).out()).contains("driver.example-pdu");
    run("init", directory.resolve("new").toString(), flag).expect(Exit.DONE);
    assertThat(directory.resolve("new/schema/availability-plan.schema.json"))
        .content()
        .contains("driver.example-pdu");
  }

  @Test
  void itIsListedWithItsJarAndTheProbeIsNot() {
    String flag = "--plugin-dir=" + plugins;
    assertThat(run("drivers", flag).out())
        .containsPattern("example-pdu +" + Pattern.quote(plugins + "/pdu.jar") + " +Switches")
        .containsPattern("exec +built-in")
        .doesNotContainPattern("(?m)^ *probe ");
    assertThat(run("drivers", "example-pdu", flag).out()).containsPattern("outlet +required");
    assertThat(run("drivers", "-o", "json", flag).json().at("/exec/x-origin").asString())
        .isEqualTo("built-in");
  }

  @Test
  void aBadDirectoryIsOneLineAndTheFlagOverridesTheVariable() throws Exception {
    Map<String, String> missing = Map.of("FENCELINE_PLUGIN_DIR", directory + "/none");
    try (TestCluster cluster = new TestCluster(directory)) {
      for (List<String> command : List.of(List.of("validate"), cluster.serveArguments("n1"))) {
        CommandRun refused =
            CommandRun.of(missing, command.toArray(String[]::new)).expect(Exit.COULD_NOT_RUN);
        assertThat(refused.err()).hasLineCount(1).contains("/none: it is not a directory");
      }
    }
    CommandRun.of(missing, "drivers", "--plugin-dir=" + plugins).expect(Exit.DONE);
    CommandRun.of(missing, "drivers", "--plugin-dir=").expect(Exit.DONE);
  }

  @TestFactory
  Stream<DynamicTest> itPassesItsConformanceTest() throws Exception {
    DriverConformance test = (DriverConformance) make("PduConformanceTest");
    return test.conforms().onClose(() -> closeFields(test));
  }

  private static void closeFields(Object test) {
    try {
      for (Field field : test.getClass().getDeclaredFields()) {
        field.setAccessible(true);
        ((AutoCloseable) field.get(test)).close();
      }
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private static Object make(String name) throws ReflectiveOperationException {
    Constructor<?> constructor =
        exampleTests.loadClass("com.example.pdu." + name).getDeclaredConstructor();
    constructor.setAccessible(true);
    return constructor.newInstance();
  }

  private static CommandRun run(String... args) {
    return CommandRun.of(Map.of(), args);
  }
}
