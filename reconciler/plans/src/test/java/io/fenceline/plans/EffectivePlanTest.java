package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.PLAN;
import static io.fenceline.plans.TestRepositories.POLICY;
import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Driver;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.schema.BundledFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class EffectivePlanTest {
  private static final String SETTINGS =
      """
      description: "Zürich: \\"ERP\\"\\nsecond line"
      labels: {"no": "010", "1.10": "true"}
      shared_storage: true
      enforcement: observe
      fencing:
        recheck_seconds: 0.25
        retry_seconds: 7
        backoff_seconds: 100
        on_drift: fence
        self_fence: {enabled: false, after_seconds: 60, backs_failover: false}
      failover: {detect_seconds: 1.5, cooldown_seconds: 30, max_lag_bytes: 5000000000, max_loss_seconds: 2.5}
      move: {to: dc2, from_generation: 6, attempt: 2}
      """;

  @Test
  void driversSupplyTheDefaultsOfATarget() {
    Plan plan = only(read(PLAN));
    assertThat(target(plan, "dc1", "db"))
        .extracting(
            Target::layer,
            Target::level,
            Target::runOn,
            Target::unfenceOn,
            Target::required,
            Target::device)
        .containsExactly(Layer.WORKLOAD, 1, Place.SITE, Place.SITE, true, "postgres:/srv/one@dc1");
    Target host = target(plan, "dc1", "host");
    assertThat(host)
        .extracting(Target::layer, Target::level, Target::runOn)
        .containsExactly(Layer.POWER, 3, Place.LEADER);
    assertThat(host.device())
        .startsWith("redfish:")
        .contains("bmc1.example.com")
        .doesNotContain("@");
    assertThat(host.credentialKeys()).contains("password");
    assertThat(host.settings().values()).containsEntry("password", Map.of("secret", "bmc"));
  }

  @Test
  void everySettingReachesTheModel() {
    Plan plan = only(read(PLAN + SETTINGS));
    assertThat(plan.fencing())
        .isEqualTo(
            new Fencing(
                Duration.ofMillis(250),
                Duration.ofSeconds(7),
                Duration.ofSeconds(100),
                Fencing.OnDrift.FENCE,
                SelfFence.OFF));
    assertThat(plan.failover())
        .isEqualTo(
            new FailoverPolicy(
                false,
                Duration.ofMillis(1500),
                Duration.ofSeconds(30),
                5_000_000_000L,
                Duration.ofMillis(2500)));
    assertThat(plan.move()).isEqualTo(new Move(new SiteName("dc2"), new Generation(6), 2));
    assertThat(plan.labels()).isEqualTo(Map.of("no", "010", "1.10", "true"));
    assertThat(plan)
        .extracting(Plan::sharedStorage, Plan::observesOnly, Plan::retired)
        .containsExactly(true, true, false);
  }

  @Test
  void aLocalDeviceIsQualifiedByTheNodeThatRunsIt() {
    assertThat(
            target(only(read(edit(PLAN, "  dc2:\n", "  dc2:\n    node: n2\n"))), "dc2", "app")
                .device())
        .isEqualTo("exec:app two@n2");
    Target led =
        target(only(read(edit(PLAN, "name: app,", "name: app, run_on: leader,"))), "dc2", "app");
    assertThat(led)
        .extracting(Target::device, Target::unfenceOn)
        .containsExactly("exec:app two@leader", Place.LEADER);
  }

  @Test
  void aShieldTakesItsPolicyAndOverridesItFieldByField() {
    String policy =
        POLICY
            + "mode: always\nallow: [{description: backups, from: [192.0.2.9], ports: [5432]}]\n";
    Target edge =
        target(
            only(
                read(
                    edit(
                        PLAN,
                        "policy: edge",
                        "policy: edge, ports: [6432, 5432], with: {args: [erp]}"),
                    policy)),
            "dc1",
            "edge");
    assertThat(edge.layer()).isEqualTo(Layer.NETWORK);
    assertThat(edge.settings().values())
        .isEqualTo(Map.of("command", "edge", "args", List.of("erp")));
    assertThat(edge.shield())
        .isEqualTo(
            new Shield(
                Shield.Mode.ALWAYS,
                "edge",
                List.of(5432, 6432),
                List.of(new Perimeter.Allowance(List.of("192.0.2.9/32"), List.of(5432)))));
  }

  @Test
  void aPolicyMayComeAfterItsUserInAnyFile() {
    assertThat(read(PLAN + "---\n" + POLICY, "").plans()).containsExactly(only(read(PLAN)));
  }

  @Test
  void aProbeBecomesAnOptionalTargetOnTheLeader() {
    Plan plan =
        only(read(edit(PLAN, "  dc2:\n", "  dc2:\n    probe: {tcp: \"198.51.100.11:5432\"}\n")));
    assertThat(target(plan, "dc2", Target.PROBE.value()))
        .extracting(
            Target::role,
            Target::driver,
            Target::runOn,
            Target::required,
            Target::timeout,
            Target::device)
        .containsExactly(
            Target.Role.PROBE,
            "probe",
            Place.LEADER,
            false,
            Duration.ofSeconds(2),
            "probe:erp/dc2");
  }

  @Test
  void addressesAreCanonical() {
    Site site =
        only(read(
                edit(
                    edit(PLAN, "[192.0.2.0/25]", "[192.0.2.11, \"2001:DB8:0::/48\"]"),
                    "replicas: [192.0.2.11]",
                    "replicas: [192.0.2.11/32, \"2001:db8::0:5\"]")))
            .site(new SiteName("dc1"));
    assertThat(site.networks()).containsExactly("192.0.2.11/32", "2001:db8::/48");
    assertThat(site.replicas()).containsExactly("192.0.2.11", "2001:db8::5");
  }

  @Test
  void aRenderedPlanReadsBackTheSameWithoutItsPolicies() {
    String policy = POLICY + "allow: [{from: [192.0.2.9]}]\n";
    Plan plan =
        only(
            read(
                edit(PLAN, "  dc2:\n", "  dc2:\n    probe: {tcp: \"db:1\"}\n") + SETTINGS, policy));
    Plan again = only(read(PlanRenderer.yaml(List.of(plan)), ""));
    assertThat(again)
        .usingRecursiveComparison()
        .ignoringFieldsMatchingRegexes(".*shield\\.policy")
        .isEqualTo(plan);
  }

  @Test
  void theSchemaStatesTheDefaultsThatAreUsed() {
    JsonNode schema = schema("availability-plan");
    JsonNode plan =
        JsonMapper.shared()
            .readTree(PlanRenderer.document(only(read(TestRepositories.small("x")))).toString());
    JsonNode site = plan.path("sites").path("a");
    assertThat(sameDefaults(schema, plan)).isEqualTo(5);
    assertThat(sameDefaults(schema.at("/properties/fencing"), plan.path("fencing"))).isEqualTo(4);
    assertThat(
            sameDefaults(
                schema.at("/properties/fencing/properties/self_fence"),
                plan.at("/fencing/self_fence")))
        .isEqualTo(3);
    assertThat(sameDefaults(schema.at("/properties/failover"), plan.path("failover"))).isEqualTo(5);
    assertThat(sameDefaults(schema.at("/$defs/site"), site)).isEqualTo(4);
    assertThat(sameDefaults(schema.at("/$defs/target"), site.path("targets").path(0))).isEqualTo(3);
  }

  private static long sameDefaults(JsonNode schema, JsonNode rendered) {
    return schema
        .path("properties")
        .propertyStream()
        .filter(field -> field.getValue().path("default").equals(rendered.get(field.getKey())))
        .count();
  }

  @ParameterizedTest
  @ValueSource(strings = {"availability-plan", "shield-policy", "secret"})
  void everyFieldIsDescribed(String name) {
    assertThat(undescribed(schema(name))).isEmpty();
  }

  private static List<String> undescribed(JsonNode node) {
    return Stream.concat(
            node.path("properties")
                .propertyStream()
                .filter(field -> !field.getValue().path("description").isString())
                .map(Map.Entry::getKey),
            node.valueStream().flatMap(child -> undescribed(child).stream()))
        .toList();
  }

  @Test
  void everyPatternInABuiltInDriversSchemaHasATitleForErrorMessages() {
    for (Driver driver : TestRepositories.DRIVERS.all()) {
      assertThat(
              JsonMapper.shared()
                  .readTree(driver.schema())
                  .path("properties")
                  .findParents("pattern"))
          .as(driver.name())
          .allMatch(rule -> rule.has("title"));
    }
  }

  @Test
  void theCooldownMayBeTurnedOff() {
    Plan plan = only(read(PLAN + "failover: {cooldown_seconds: 0}\n"));
    assertThat(plan.failover().cooldown()).isZero();
  }

  @Test
  void bothSchemasAgreeOnWhatTheyShare() {
    JsonNode plan = schema("availability-plan").path("$defs");
    assertThat(schema("shield-policy").path("$defs").properties())
        .isNotEmpty()
        .allSatisfy(
            shared ->
                assertThat(shared.getValue().toString())
                    .isEqualTo(plan.path(shared.getKey()).toString()));
  }

  @Test
  void everyBuiltinPolicyIsValidAndNamedAfterItsFile() throws IOException {
    try (Stream<Path> files =
        Files.list(Path.of(System.getProperty("fenceline.root"), "policies"))) {
      assertThat(files.filter(file -> file.toString().endsWith(".yaml")))
          .isNotEmpty()
          .allSatisfy(
              file -> {
                String text = Files.readString(file);
                assertThat(read("", text).errors()).isEmpty();
                assertThat(text)
                    .contains("\nname: " + file.getFileName().toString().replace(".yaml", "\n"));
              });
    }
  }

  private static JsonNode schema(String name) {
    return JsonMapper.shared()
        .readTree(BundledFiles.read("schema/" + name + ".schema.json").orElseThrow());
  }
}
