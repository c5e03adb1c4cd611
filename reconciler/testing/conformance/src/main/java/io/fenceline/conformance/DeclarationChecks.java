package io.fenceline.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaException;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Fence;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Place;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Replication;
import io.fenceline.driver.ReplicationUpkeep;
import io.fenceline.driver.Restartable;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.Settings;
import io.fenceline.driver.SiteRoute;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyStart;
import io.fenceline.driver.StartGate;
import io.fenceline.driver.Switchover;
import io.fenceline.driver.SynchronousCommit;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Checks what a driver says of itself. */
final class DeclarationChecks {
  private static final String SECRET = "urn:fenceline:secret";
  private static final Map<Ability, Class<? extends Device>> INTERFACES =
      Map.ofEntries(
          Map.entry(Ability.FENCE, Fence.class),
          Map.entry(Ability.STANDBY, Standby.class),
          Map.entry(Ability.RESTART, Restartable.class),
          Map.entry(Ability.SYNCHRONOUS_COMMIT, SynchronousCommit.class),
          Map.entry(Ability.REPLICATION_UPKEEP, ReplicationUpkeep.class),
          Map.entry(Ability.READINESS, ReadinessSource.class),
          Map.entry(Ability.REPLICATION, Replication.class),
          Map.entry(Ability.SWITCHOVER, Switchover.class),
          Map.entry(Ability.STANDBY_START, StandbyStart.class),
          Map.entry(Ability.DRILL, Drillable.class),
          Map.entry(Ability.DRILL_SQL, Drillable.class),
          Map.entry(Ability.DEADMAN, Deadman.class),
          Map.entry(Ability.START_GATE, StartGate.class),
          Map.entry(Ability.POWER_RESTORE, PowerRestore.class),
          Map.entry(Ability.ROUTE, RouteDevice.class),
          Map.entry(Ability.ROUTE_HOLD, HoldableRoute.class),
          Map.entry(Ability.ROUTE_AT_SITE, SiteRoute.class),
          Map.entry(Ability.ROUTE_NEEDS_ENDPOINT, RouteDevice.class),
          Map.entry(Ability.ROUTE_IN_DNS, RouteDevice.class),
          Map.entry(Ability.ROUTE_PER_PLAN, RouteDevice.class),
          Map.entry(Ability.CHEAP_READS, Device.class),
          Map.entry(Ability.TELLS_ROLE, Device.class));

  private DeclarationChecks() {}

  static void checkSchema(DriverUnderTest subject) throws IOException {
    assertThat(subject.driver.name())
        .as("the driver's name")
        .matches("[a-z]([a-z0-9-]{0,61}[a-z0-9])?");
    Schema schema = compile(subject.driver.schema());
    assertThat(schema.validate(json(subject.rig.settings())))
        .as("what the schema has against settings()")
        .isEmpty();
    for (Map<String, Object> spelling : subject.rig.otherSpellings()) {
      assertThat(schema.validate(json(spelling))).as("what it has against %s", spelling).isEmpty();
    }
    Map<String, Object> misspelt = new HashMap<>(subject.rig.settings());
    misspelt.put("no_such_setting", "x");
    assertThat(schema.validate(json(misspelt)))
        .withFailMessage("the schema accepts an unknown key; set additionalProperties to false")
        .isNotEmpty();
    List<String> settings =
        settingNames(JsonMapper.shared().readTree(subject.driver.schema())).toList();
    subject
        .driver
        .settingKinds()
        .forEach(
            (kind, keys) ->
                assertThat(keys)
                    .as("the settings of the kind %s, which must be in the schema", kind)
                    .isSubsetOf(settings));
  }

  /** The keys that a schema allows, including those inside nested settings. */
  private static Stream<String> settingNames(JsonNode schema) {
    return Stream.concat(
        schema.path("properties").propertyNames().stream(),
        schema.valueStream().flatMap(DeclarationChecks::settingNames));
  }

  static void checkDescription(DriverUnderTest subject, CheckSession session) throws Exception {
    Description description = session.describe(subject.settings());
    assertThat(description)
        .as("the description")
        .hasNoNullFieldsOrPropertiesExcept(
            "expiry", "whyUnprovable", "replicationEndpoint", "passwordExposure", "fixedWait");
    assertThat(session.describe(subject.settings()))
        .as("a second description of the same settings")
        .isEqualTo(description);
    for (Map<String, Object> spelling : subject.rig.otherSpellings()) {
      assertThat(session.describe(new Settings(spelling)).identity())
          .as("the identity of %s", spelling)
          .isEqualTo(description.identity());
    }
    assertThat(description.expiry() != null)
        .as("whether it has an expiry, as exactly the dead-man switches do")
        .isEqualTo(description.abilities().contains(Ability.DEADMAN));
    if (description.abilities().contains(Ability.FENCE)) {
      assertThat(description.roles())
          .as("the roles, which must allow a shield if there is a perimeter(), and else a fence")
          .contains(subject.rig.perimeter().isPresent() ? Role.SHIELD : Role.FENCE);
    }
    if (description.abilities().contains(Ability.ROUTE)) {
      assertThat(subject.driver.name())
          .as("the name of a route's driver")
          .endsWith(RouteDevice.DRIVER_SUFFIX);
    }
    if (description.runsOn() != RunsOn.ANY_NODE) {
      assertThat(description.place())
          .as("the default place of a driver that runs only at its site")
          .isEqualTo(Place.SITE);
    }
    Device device = session.device();
    for (Ability ability : description.abilities()) {
      assertThat(device)
          .as("a device with the ability %s", ability)
          .isInstanceOf(INTERFACES.get(ability));
    }
  }

  private static Schema compile(String text) throws IOException {
    String secret = secretSchema();
    SchemaRegistry registry =
        SchemaRegistry.withDefaultDialect(
            SpecificationVersion.DRAFT_2020_12,
            builder ->
                builder
                    .schemaLoader(loader -> loader.fetchRemoteResources(false))
                    .schemas(Map.of(SECRET, secret)));
    try {
      JsonNode tree = JsonMapper.shared().readTree(text);
      Schema dialect =
          registry.getSchema(SchemaLocation.of(SpecificationVersion.DRAFT_2020_12.getDialectId()));
      assertThat(dialect.validate(tree)).as("the schema's breaches of JSON Schema").isEmpty();
      assertThat(
              tree.findValues("$ref").stream().filter(JsonNode::isString).map(JsonNode::asString))
          .as("the schema's references, which stay inside it or are " + SECRET)
          .allMatch(target -> target.startsWith("#") || target.equals(SECRET));
      Schema schema = registry.getSchema(SchemaLocation.of("urn:fenceline:driver"), tree);
      schema.initializeValidators();
      return schema;
    } catch (JacksonException | SchemaException e) {
      throw new AssertionError("the schema cannot be read: " + e.getMessage(), e);
    }
  }

  private static String secretSchema() throws IOException {
    try (InputStream in = DeclarationChecks.class.getResourceAsStream("secret.schema.json")) {
      return new String(Objects.requireNonNull(in).readAllBytes(), UTF_8);
    }
  }

  private static JsonNode json(Map<String, Object> settings) {
    return JsonMapper.shared().valueToTree(settings);
  }
}
