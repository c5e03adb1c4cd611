package io.fenceline.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedDeviceDangersTest {
  private static final PlanReader READER = new PlanReader(DriverCatalog.installed());
  private static final String COMMON =
      """
      --- {apiVersion: fenceline/v1, kind: Device, name: bmc, driver: ipmi, with: {host: h, username: u, password: {secret: s}}}
      --- {apiVersion: fenceline/v1, kind: Device, name: dog, driver: ipmi, role: deadman, with: {host: h, username: u, password: {secret: s}, expires_seconds: 30}}
      """;
  private static final Map<String, String> SHAPES =
      Map.of(
          "manual", "",
          "auto", "failover: {automatic: true}",
          "observed", "failover: {automatic: true}\nenforcement: observe",
          "armed", "fencing: {self_fence: {enabled: true}}",
          "retired", "retired: true");

  /** The nth word is the shape of the plan pn. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          auto auto     | auto auto auto     |
          auto manual   | auto manual        |
          manual manual | manual             |
          armed armed   | armed armed armed  |
          auto auto     | auto auto manual   | p2 .* prevents the Device bmc at a from being used to fence the automatic plans p0, p1
          auto auto     | auto observed      | p1 does not fail over automatically.*
          manual manual | manual auto        | p1 cannot rely on the Device bmc .* manual plan p0
          manual manual | manual armed       | p1 arms the Device dog at a; .* the plan p0.*
          armed         | armed manual       | p1 would stop with its host .* plan p0
          manual manual | manual retired     | p1 no longer protects its host from the Device bmc .* plan p0 .*
          """)
  void aConflictOnASharedHostIsADangerOnlyIfTheChangeIntroducesIt(
      String before, String after, String expected) throws IOException {
    List<String> dangers =
        SharedDeviceDangers.between(read(before), read(after)).stream()
            .map(danger -> danger.plan() + " " + danger.message())
            .toList();
    assertThat(dangers).hasSize(expected == null ? 0 : 1).allMatch(it -> it.matches(expected));
  }

  private static List<Plan> read(String shapes) throws IOException {
    StringBuilder text = new StringBuilder(COMMON);
    int number = 0;
    for (String shape : shapes.split(" ", -1)) {
      text.append(
          """
          ---
          apiVersion: fenceline/v1
          kind: AvailabilityPlan
          name: NAME
          initial_owner: a
          sites:
            a: {probe: {tcp: "192.0.2.1:1"}, targets: [{name: host, device: bmc}%s]}
            b: {probe: {tcp: "192.0.2.2:1"}, targets: [{name: db, driver: exec, with: {command: NAME}}]}
          %s
          """
              .formatted(
                  shape.equals("armed") ? ", {name: dog, device: dog}" : "", SHAPES.get(shape))
              .replace("NAME", "p" + number++));
    }
    byte[] bytes = text.toString().getBytes(UTF_8);
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/all.yaml", bytes.length, null, () -> bytes));
    ReadResult result = READER.read(tree, List.of());
    assertThat(result.errors()).isEmpty();
    return result.plans();
  }
}
