package io.fenceline.server.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Fence;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StartGate;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.PlanDirectory;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.support.UserException;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

/** One driver is compiled, and each jar tells it by resources how to misbehave. */
class PluginsTest {
  private static final String DRIVER =
      """
      package acme;
      import io.fenceline.driver.*;
      import java.time.Duration;
      import java.util.*;
      public class Acme implements Driver {
        public Acme() {
          misbehave(resource("constructor"));
        }
        public String name() { return resource("name"); }
        public String schema() { return resource("schema"); }
        public Map<SettingKind, Set<String>> settingKinds() { return Map.of(SettingKind.TIMING, Set.of("wait")); }
        public Description describe(Settings settings) {
          String how = settings.optionalText("how").orElse("");
          misbehave(how);
          Description.Builder strict = Description.builder(Layer.POWER, Place.SITE, how).abilities(Ability.FENCE);
          switch (how) {
            case "fence-only": return strict.roles(Description.Role.FENCE).build();
            case "shield-only": return strict.roles(Description.Role.SHIELD).build();
            case "site-only": return strict.runsOn(Description.RunsOn.SITE_ONLY).build();
            case "by-network": return strict.needsNetworks(true).build();
            case "unprovable": return strict.whyUnprovable("add a sensor").build();
          }
          return how.equals("null") ? null : new Description(
              how.equals("no-layer") ? null : Layer.POWER, Place.LEADER,
              how.equals("huge") ? "x".repeat(1 << 20) : resource("name") + how, false,
              Set.of(Ability.FENCE), Set.of(),
              how.equals("endless") ? new Expiry(Duration.ofSeconds(Long.MAX_VALUE), true) : null);
        }
        public Device open(Settings settings, Host host) { return new Box(resource("name")); }
        interface Own extends PowerRestore, StartGate, ReadinessSource {}
        record Box(String openedAs) implements Own {
          public Reading check(Call call) {
            return new Reading(FenceState.NOT_FENCED, false, true,
                openedAs + " " + resource("name") + " " + tools.jackson.databind.JsonNode.whose())
                .withMachine(Machine.of(null, "CZ20000001", null));
          }
          public Readiness readiness(Call call) { return new Readiness(true, 0L, "close"); }
          public Outcome setRestorePolicy(Call call, String policy) { return Outcome.done(policy); }
          public Outcome installGate(Call call) { throw new ConfigurationException("no unit"); }
          public Outcome permitStandby(Call call) { return Outcome.done(""); }
          public Outcome permitPrimary(Call call) { return Outcome.done(""); }
          public Outcome removeGate(Call call) { return Outcome.done(""); }
          public Outcome fence(Call call) { throw new DeviceException("jammed"); }
          public Outcome unfence(Call call) { return Outcome.unsupported(""); }
        }
        static void misbehave(String how) {
          if ("throw".equals(how)) throw new IllegalStateException("out of order");
          if ("refuse".equals(how)) throw new DeviceException("no such outlet");
          if ("error".equals(how)) throw new NoClassDefFoundError("gone");
          if ("recurse".equals(how)) misbehave(how);
          if ("hang".equals(how)) {
            while (System.getProperty("acme.hangs") != null) {
              java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
              Thread.interrupted();
            }
          }
        }
        // Through the context loader, as libraries do.
        static String resource(String name) {
          try (var in = Thread.currentThread().getContextClassLoader().getResourceAsStream(name)) {
            return in == null ? null : new String(in.readAllBytes());
          } catch (java.io.IOException e) {
            throw new IllegalStateException(e);
          }
        }
      }
      """;
  private static final String OWN_JACKSON =
      """
      package tools.jackson.databind;
      public class JsonNode { public static String whose() { return "its own Jackson"; } }
      """;
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          targets:
            - {name: host, driver: acme, with: {how: "%s"}}
        dc2:
          targets:
            - {name: db, driver: exec, with: {command: db}}
      """;
  private static final String BOX = "acme/Acme$Box.class";
  private static final Duration AMPLE = Duration.ofMinutes(2);
  private static final Settings NONE = new Settings(Map.of());
  private static Map<String, byte[]> classes;

  @TempDir Path directory;
  private final Map<String, byte[]> entries = new TreeMap<>(classes);

  @BeforeAll
  static void compile(@TempDir Path sources, @TempDir Path out) throws Exception {
    Files.writeString(sources.resolve("Acme.java"), DRIVER);
    Files.writeString(sources.resolve("JsonNode.java"), OWN_JACKSON);
    classes = Jars.entries(Jars.compile(sources, out, Jars.homeOf(Driver.class)));
  }

  @BeforeEach
  void fill() {
    put(Jars.SERVICES, "acme.Acme");
    put("name", "acme");
    put("schema", "{\"type\": \"object\"}");
    System.setProperty("acme.hangs", "");
  }

  @AfterEach
  void releaseWhatHangs() {
    System.clearProperty("acme.hangs");
  }

  @Test
  void eachJarHasItsOwnClassesAndIsTheContextOfItsCalls() throws IOException {
    Path first = pack("acme.jar");
    put("name", "other");
    pack("other.jar");
    Files.writeString(directory.resolve("README"), "not a jar");
    Files.writeString(directory.resolve("._acme.jar"), "not a jar");
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    DriverCatalog catalog = load();
    for (String name : List.of("acme", "other")) {
      Driver driver = catalog.find(name).orElseThrow();
      assertThat(driver.describe(NONE).identity()).isEqualTo(name);
      Device device = driver.open(NONE, null);
      assertThat(device).isNotInstanceOf(Deadman.class);
      assertThat(device.check(null).detail()).isEqualTo(name + " " + name + " its own Jackson");
      assertThatThrownBy(() -> ((Fence) device).fence(null)).isInstanceOf(DeviceException.class);
    }
    assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(context);
    assertThat(catalog.origin(catalog.find("acme").orElseThrow())).isEqualTo(first.toString());
  }

  @Test
  void aPluginsDeviceKeepsItsInterfacesResultsAndExceptions() throws IOException {
    pack("acme.jar");
    Device device = load().find("acme").orElseThrow().open(NONE, null);
    assertThat(device.check(null).machine().serial()).isEqualTo("CZ20000001");
    assertThat(((ReadinessSource) device).readiness(null).detail()).isEqualTo("close");
    assertThat(((PowerRestore) device).setRestorePolicy(null, "on").detail()).isEqualTo("on");
    assertThatThrownBy(() -> ((StartGate) device).installGate(null))
        .isInstanceOf(ConfigurationException.class);
  }

  @Test
  void aPluginSeesOnlyTheJdkAndTheNodesOwnApi() throws Exception {
    put("io/fenceline/driver/Driver.class", "a packed copy of the API");
    try (PluginClassLoader loader = new PluginClassLoader(pack("acme.jar"))) {
      assertThat(loader.loadClass(Driver.class.getName())).isSameAs(Driver.class);
      assertThat(loader.loadClass("java.net.http.HttpClient")).isNotNull();
      for (String hidden :
          List.of(
              Plugins.class.getName(),
              JsonMapper.class.getName(),
              "io.fenceline.drivers.exec.ExecDriver")) {
        assertThatThrownBy(() -> loader.loadClass(hidden))
            .isInstanceOf(ClassNotFoundException.class);
      }
    }
    assertThat(load().find("acme")).isPresent();
  }

  /** A default method that the API gains would otherwise never reach a plugin. */
  @Test
  void everyMethodOfADriverIsPassedOn() {
    assertThat(Stream.of(PluginDriver.class.getDeclaredMethods()).map(Method::getName))
        .containsAll(Stream.of(Driver.class.getMethods()).map(Method::getName).toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          name        | Acme PDU                                  | cannot name a driver
          name        | -acme                                     | cannot name a driver
          name        | exec                                      | already a driver named exec (built-in)
          name        | probe                                     | already a driver named probe
          name        | secret                                    | is reserved
          name        |                                           | name() returned null
          schema      |                                           | schema() returned null
          schema      | {                                         | is not JSON
          schema      | true                                      | is not a JSON object
          schema      | {"type": "thing"}                         | is not valid
          schema      | {"pattern": "("}                          | is not valid
          schema      | {"$ref": "#/$defs/none"}                  | is not valid
          schema      | {"$ref": "#"}                             | without end
          schema      | {"not": {"$ref": "http://127.0.0.1:1/s"}} | nothing is fetched
          schema      | {"$schema": "http://127.0.0.1:1/s"}       | nothing is fetched
          constructor | throw                                     | out of order
          constructor | error                                     | NoClassDefFoundError
          META-INF/services/io.fenceline.driver.Driver |           | names no driver
          META-INF/services/io.fenceline.driver.Driver | acme.Gone | acme.Gone not found
          META-INF/MANIFEST.MF | Class-Path: lib.jar\\n            | has a Class-Path
          META-INF/MANIFEST.MF | Fenceline-Driver-Api: two\\n    | must be a whole number
          acme/Junk.class      | junk                             | acme/Junk.class is no class
          """)
  void aFaultyJarIsRefusedByName(String entry, String text, String why) throws IOException {
    entries.remove(entry);
    if (text != null) {
      put(entry, text.replace("\\n", "\n"));
    }
    assertRefused(pack("acme.jar"), why);
  }

  @Test
  void aNameThatTwoJarsUseNamesBoth() throws IOException {
    Path first = pack("acme-1.jar");
    assertRefused(pack("acme-2.jar"), first.toString());
  }

  @Test
  void aDamagedJarIsRefusedWhereverTheDamageIs() throws IOException {
    Path jar = pack("acme.jar");
    byte[] whole = Files.readAllBytes(jar);
    assertRefused(Files.write(jar, Arrays.copyOf(whole, whole.length / 2)), "is damaged");
    assertRefused(Files.write(jar, new byte[0]), "is damaged");
    whole[new String(whole, StandardCharsets.ISO_8859_1).indexOf(BOX) + 200] ^= 1;
    assertRefused(Files.write(jar, whole), "is damaged");
  }

  @Test
  void aClassForANewerJavaIsRefusedThoughNothingHasLoadedIt() throws IOException {
    byte[] box = entries.get(BOX).clone();
    box[7] = 44 + 80;
    entries.put(BOX, box);
    assertRefused(pack("acme.jar"), "needs Java 80");
  }

  @Test
  void butNotOneThatALibraryKeepsForThatJava() throws IOException {
    byte[] box = entries.get(BOX).clone();
    box[7] = 44 + 80;
    entries.put("META-INF/versions/80/" + BOX, box);
    pack("acme.jar");
    assertThat(load().find("acme")).isPresent();
  }

  @Test
  void aJarForANewerApiIsRefusedAndOneForThisApiIsNot() throws IOException {
    put("META-INF/MANIFEST.MF", "Fenceline-Driver-Api: " + (Driver.API_VERSION + 1) + "\n");
    assertRefused(
        pack("acme.jar"), "needs version " + (Driver.API_VERSION + 1) + " of the driver API");
    put("META-INF/MANIFEST.MF", "Fenceline-Driver-Api: " + Driver.API_VERSION + "\n");
    pack("acme.jar");
    assertThat(load().find("acme")).isPresent();
  }

  /** The jar is the docs' example, compiled against version 1 of the API. Never rebuild it. */
  @ParameterizedTest
  @ValueSource(strings = {"role: fence", "role: fence, run_on: site", "role: shield, ports: [80]"})
  void aJarForTheFirstApiMayHaveAnyRoleAndPlace(String fields) throws IOException {
    try (InputStream jar = getClass().getResourceAsStream("example-pdu-api-1.jar")) {
      Jars.chmod(Files.write(directory.resolve("pdu.jar"), jar.readAllBytes()), "rw-r--r--");
    }
    Map<String, Object> with =
        Map.of("host", "pdu.example", "port", 23, "outlet", 1, "token", Map.of("secret", "pdu"));

    assertThat(
            errorsWith(
                "driver: example-pdu, with: "
                    + JsonMapper.shared().writeValueAsString(with)
                    + ", "
                    + fields))
        .isEmpty();
    Driver driver = load().find("example-pdu").orElseThrow();
    assertThat(driver.settingKinds()).isEmpty();
    assertThat(driver.open(new Settings(with), null)).isInstanceOf(Fence.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence-only   | role: shield, ports: [80] | the acme driver cannot be a shield
          shield-only  | role: fence               | the acme driver makes shields
          site-only    | run_on: leader            | would act on the leader's host
          by-network   | role: shield, ports: [80] | this shield would block nothing from [dc2]
          unprovable   | role: fence               | add a sensor
          """)
  void aPluginIsHeldToItsOwnDescription(String how, String fields, String why) throws IOException {
    pack("acme.jar");
    String target = "driver: acme, with: {how: %s}, " + fields;

    assertThat(errorsWith(target.formatted("plain"))).isEmpty();
    assertThat(errorsWith(target.formatted(how))).singleElement().asString().contains(why);
  }

  @Test
  void aPluginSaysWhichOfItsSettingsCannotWeakenAFence() throws IOException {
    pack("acme.jar");
    Path plan =
        Files.writeString(
            directory.resolve("erp.yaml"), PLAN.replace("how: \"%s\"", "outlet: 1, wait: 2"));

    Target host =
        PlanDirectory.read(plan, load()).plans().get(0).site(new SiteName("dc1")).targets().get(0);

    assertThat(host.settingsDecidingProof()).containsOnlyKeys("outlet");
  }

  @Test
  void aConstructorThatHangsIsGivenUpOn() throws IOException {
    put("constructor", "hang");
    Path jar = pack("acme.jar");
    assertThatThrownBy(() -> Plugins.catalog(directory, Duration.ofMillis(200)))
        .hasMessageContainingAll(jar.toString(), "was not made in");
  }

  @Test
  void whatOthersMayWriteIsRefused(@TempDir Path elsewhere) throws IOException {
    Path jar = pack("acme.jar");
    assertRefused(Jars.chmod(jar, "rw-rw-r--"), "others may write");
    Jars.chmod(jar, "rw-r--r--");
    assertRefused(Jars.chmod(directory, "rwxr-xrwx"), "others may write");
    Jars.chmod(directory, "rwxr-xr-x");
    Files.createSymbolicLink(jar, Files.move(jar, elsewhere.resolve("real.jar")));
    assertThat(load().find("acme")).isPresent();
    Jars.chmod(elsewhere, "rwxrwxr-x");
    assertRefused(jar, "others may write " + elsewhere.toRealPath());
    Files.delete(elsewhere.resolve("real.jar"));
    assertRefused(jar, "no such file");
  }

  @Test
  void soIsAJarOfAnotherUser() throws IOException {
    Services.requireRoot("give a file away");
    assertRefused(Files.setAttribute(pack("acme.jar"), "unix:uid", 65534), "belongs to");
  }

  @ParameterizedTest
  @CsvSource({
    "throw, IllegalStateException",
    "refuse, no such outlet",
    "error, NoClassDefFoundError",
    "recurse, StackOverflowError",
    "null, is null",
    "no-layer, has a null",
    "huge, too long",
    "endless, has an expiry"
  })
  void aFaultyDescriptionIsAnErrorAtTheTargetsLine(String how, String why) throws IOException {
    pack("acme.jar");
    Path plan = Files.writeString(directory.resolve("erp.yaml"), PLAN.formatted(how));
    assertThat(PlanDirectory.read(plan, load()).errors())
        .singleElement()
        .asString()
        .contains("erp.yaml:8:", "the acme driver", why)
        .doesNotContain("out of order");
  }

  @Test
  void aDescriptionThatHangsIsGivenUpOnAndHoldsOneThread() throws Exception {
    try (PluginClassLoader loader = new PluginClassLoader(pack("acme.jar"))) {
      Driver driver =
          loader.run(
              () ->
                  new PluginDriver(
                      ServiceLoader.load(Driver.class).findFirst().orElseThrow(),
                      loader,
                      Duration.ofMillis(200)));
      Settings hanging = new Settings(Map.of("how", "hang"));
      assertThatThrownBy(() -> driver.describe(hanging)).hasMessageContaining("did not return");
      assertThatThrownBy(() -> driver.describe(hanging)).hasMessageContaining("an earlier call");
      await().atMost(AMPLE).ignoreExceptions().until(() -> driver.describe(NONE) != null);
    }
  }

  /** The errors in a plan whose first site has a fence, and a second target with these fields. */
  private List<?> errorsWith(String fields) throws IOException {
    String targets =
        "{name: db, driver: exec, with: {command: first}}\n      - {name: host, " + fields + "}";
    String plan = PLAN.replace("{name: host, driver: acme, with: {how: \"%s\"}}", targets);
    return PlanDirectory.read(Files.writeString(directory.resolve("erp.yaml"), plan), load())
        .errors();
  }

  private void put(String entry, String text) {
    entries.put(entry, text.getBytes(UTF_8));
  }

  private Path pack(String name) throws IOException {
    return Jars.pack(directory.resolve(name), entries);
  }

  private DriverCatalog load() {
    return Plugins.catalog(directory, AMPLE);
  }

  private void assertRefused(Path culprit, String why) {
    assertThatThrownBy(this::load)
        .isInstanceOf(UserException.class)
        .hasMessageContainingAll(culprit + ": ", why);
  }
}
