package io.fenceline.plans;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HeapLimitsTest {
  private static final String PLAN =
      """
      ---
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: p%d
      initial_owner: a
      sites:
        a: {targets: [{name: app, driver: exec, with: {command: p%<d}}]}
        b: {targets: [{name: app, driver: exec, with: {command: p%<d}}]}
      """;

  @Test
  void aSmallNodeRefusesToParseWhatItCouldNotHold() throws IOException {
    PlanReader small = new PlanReader(TestRepositories.DRIVERS, 56);

    assertThat(small.read(tree(plans(0, 1400)), List.of()).errors())
        .singleElement()
        .asString()
        .contains("more than 60000 values", "heap of 56 MiB", "raise -Xmx");
    assertThat(small.read(tree("#".repeat(1 << 20)), List.of()).errors())
        .singleElement()
        .asString()
        .contains("the file is larger than 327 KiB", "heap of 56 MiB");
    assertThat(small.read(tree(plans(0, 10)), List.of()).plans()).hasSize(10);
  }

  @Test
  void everyNodeMustHoldThePlansAndTheOrphans() throws IOException {
    List<Plan> inForce = read(plans(0, 100), List.of(), 50).plans();
    assertThat(inForce).hasSize(100);

    assertThat(read(plans(100, 200), inForce, 50).errors())
        .singleElement()
        .asString()
        .contains("would have 200 plans", "node small has 50 MiB");
    assertThat(read(plans(100, 200), inForce, 64).errors()).isEmpty();
  }

  @Test
  void aClusterThatIsAlreadyOverTheLimitTakesEditsButNoNewPlan() throws IOException {
    List<Plan> inForce = read(plans(0, 100), List.of(), 512).plans();

    assertThat(read(plans(0, 100) + "description: new\n", inForce, 48).errors()).isEmpty();
    assertThat(read(plans(0, 1), inForce, 48).errors()).isEmpty();
    assertThat(read(plans(0, 101), inForce, 48).errors()).hasSize(1);
  }

  private static ReadResult read(String text, List<Plan> inForce, int smallHeap)
      throws IOException {
    return new PlanReader(TestRepositories.DRIVERS, 512)
        .read(
            tree(text),
            inForce,
            Map.of(
                new NodeName("leader"), new NodeDrivers(true, Set.of("exec"), 512),
                new NodeName("older"), new NodeDrivers(false, Set.of("exec"), null),
                new NodeName("small"), new NodeDrivers(false, Set.of("exec"), smallHeap)));
  }

  private static String plans(int from, int to) {
    return IntStream.range(from, to).mapToObj(PLAN::formatted).collect(joining());
  }

  private static SourceTree tree(String text) {
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/all.yaml", text.length(), null, () -> text.getBytes(UTF_8)));
    return tree;
  }
}
