package io.fenceline.plans.validation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NodeDriverRulesTest {
  private static final PlanReader READER = new PlanReader(DriverCatalog.installed());
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: a
      sites:
        a:
          targets:
            - {name: db, driver: exec, with: {command: db}}
            - {name: host, driver: ipmi, with: {host: bmc.example.com, username: u, password: {secret: s}}}
        b: {targets: [{name: db, driver: exec, with: {command: db}}]}
      """;

  @Test
  void aSitesNodeNeedsTheDriversThatRunThere() throws IOException {
    assertThat(read(PLAN, List.of(), "a", false, "exec").errors()).isEmpty();
    assertThat(read(PLAN, List.of(), "a", false, "ipmi").errors())
        .singleElement()
        .asString()
        .startsWith(
            "plans/erp.yaml:8:9: node a has no driver named exec; put its jar in a's --plugin-dir");
  }

  @Test
  void withSelfFencingASitesNodeAlsoNeedsTheLeadersDrivers() throws IOException {
    String plan = PLAN + "fencing: {self_fence: {enabled: true}}\n";

    assertThat(read(plan, List.of(), "a", false, "exec").errors())
        .singleElement()
        .asString()
        .contains("node a has no driver named ipmi");
  }

  @Test
  void anotherNodeNeedsTheLeadersDriversOnlyIfItMayLead() throws IOException {
    assertThat(read(PLAN, List.of(), "witness", false).errors()).isEmpty();
    assertThat(read(PLAN, List.of(), "witness", true).errors())
        .hasSize(3)
        .allMatch(error -> error.contains("node witness"));
  }

  @Test
  void aDriverThatANodeHasLostStopsNoOtherChange() throws IOException {
    List<Plan> inForce = read(PLAN, List.of(), "a", true, "exec", "ipmi").plans();

    assertThat(read(PLAN + "description: new\n", inForce, "a", true, "exec").errors()).isEmpty();
    assertThat(read(PLAN.replace("  b: {", "  b: {node: c, "), inForce, "c", false).errors())
        .hasSize(1);
  }

  private static ReadResult read(
      String plan, List<Plan> inForce, String node, boolean mayLead, String... drivers)
      throws IOException {
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/erp.yaml", plan.length(), null, () -> plan.getBytes(UTF_8)));
    return READER.read(
        tree, inForce, Map.of(new NodeName(node), new NodeDrivers(mayLead, Set.of(drivers), null)));
  }
}
