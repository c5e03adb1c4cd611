package io.fenceline.plans.schema;

import static io.fenceline.plans.TestRepositories.PLAN;
import static io.fenceline.plans.TestRepositories.POLICY;
import static io.fenceline.plans.TestRepositories.edit;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.fenceline.driver.Driver;
import io.fenceline.plans.TestRepositories;
import io.fenceline.plans.yaml.YamlParser;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The printed schemas, in a validator that has nothing else to refer to. */
class EditorSchemasTest {
  private static final Map<String, String> INSTALLED =
      new EditorSchemas(TestRepositories.DRIVERS).byName();

  private static List<String> errors(Map<String, String> schemas, String yaml) {
    String kind =
        Map.of(
                "ShieldPolicy",
                EditorSchemas.POLICY,
                "PlanTemplate",
                EditorSchemas.TEMPLATE,
                "Device",
                EditorSchemas.DEVICE)
            .getOrDefault(yaml.replaceFirst("(?s).*?\nkind: (\\w+).*", "$1"), EditorSchemas.PLAN);
    Schema schema =
        SchemaRegistry.withDefaultDialect(
                SpecificationVersion.DRAFT_2020_12,
                builder -> builder.schemaLoader(loader -> loader.fetchRemoteResources(false)))
            .getSchema(schemas.get(kind));
    List<JsonNode> documents = new ArrayList<>();
    YamlParser.parse(
        "test.yaml",
        yaml.getBytes(UTF_8),
        document -> documents.add(JsonMapper.shared().valueToTree(document.plain())),
        problem -> {});
    assertThat(documents).hasSize(1);
    return schema.validate(documents.get(0)).stream().map(Object::toString).toList();
  }

  @ParameterizedTest
  @MethodSource("io.fenceline.plans.TestRepositories#shipped")
  void theExamplesTheStarterAndTheBuiltInPoliciesPass(String yaml) {
    assertThat(errors(INSTALLED, yaml)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          port: 5432                | prot: 5432                                     | prot
          'data_dir: /srv/one, '    | ''                                             | data_dir
          ', with: {command: app, args: [two]}' | ''                                 | with
          {secret: bmc}             | hunter2                                        | password
          driver: redfish           | driver: redfsh                                 | driver
          policy: edge              | policy: edge, driver: exec, with: {arsg: [a]}  | arsg
          'replicas: [192.0.2.11]'  | 'probe: {tpc: "a:1"}'                          | tpc
          """)
  void aMistakeInADriversSettingsFails(String from, String to, String named) {
    assertThat(errors(INSTALLED, edit(PLAN, from, to))).singleElement().asString().contains(named);
  }

  @Test
  void aPolicyAndItsTargetMayEachHoldPartOfTheSettings() {
    String target = edit(PLAN, "policy: edge", "policy: edge, driver: exec, with: {args: [a]}");
    assertThat(errors(INSTALLED, target)).isEmpty();
    assertThat(errors(INSTALLED, edit(POLICY, "command: edge, ", ""))).isEmpty();
    assertThat(errors(INSTALLED, edit(POLICY, "command:", "comand:")))
        .singleElement()
        .asString()
        .contains("comand");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 | username:        | user_name:            | user_name
          0 | driver: redfish  | driver: redfsh        | driver
          2 | 'with: {host:'   | 'with: {hots:'        | hots
          2 | user: probe      | usr: probe            | usr
          2 | initial_owner    | move                  | move
          3 | 'name: db,'      | 'name: db, driver: exec,' | data_dir
          3 | extends:         | description:          | initial_owner
          """)
  void anEstatesDocumentsPassAndTheirMistakesFail(int index, String from, String to, String named) {
    String document = TestRepositories.estate().split("---\n", -1)[index];
    assertThat(errors(INSTALLED, document)).isEmpty();
    assertThat(errors(INSTALLED, edit(document, from, to))).anyMatch(it -> it.contains(named));
  }

  @Test
  void everyReferenceResolvesInsideItsOwnFile() {
    INSTALLED.forEach(
        (name, text) -> {
          JsonNode schema = JsonMapper.shared().readTree(text);
          assertThat(schema.findValuesAsString("$ref"))
              .as(name)
              .allMatch(link -> link.startsWith("#/") && schema.at(link.substring(1)).isObject());
        });
  }

  @Test
  void anAddedDriverKeepsItsOwnDefinitions() {
    String own =
        """
        {"$id": "urn:example:pdu", "properties": {"outlet": {"$ref": "#/$defs/name"}},
         "$defs": {"name": {"type": "integer"}}}
        """;
    Driver pdu =
        (Driver)
            Proxy.newProxyInstance(
                Driver.class.getClassLoader(),
                new Class<?>[] {Driver.class},
                (self, method, args) -> method.getName().equals("name") ? "pdu" : own);
    Map<String, String> schemas = new EditorSchemas(new DriverCatalog(List.of(pdu))).byName();
    String plan = TestRepositories.small("p").replace("exec", "pdu");
    assertThat(errors(schemas, edit(plan, "command: app", "outlet: 4"))).isEmpty();
    assertThat(errors(schemas, edit(plan, "command: app", "outlet: four"))).hasSize(1);
  }
}
