package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.files.SourceTree;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LossLimitPlansTest {
  private static final String PROBED =
      TestRepositories.small("erp")
          .replace("a: {", "a: {probe: {tcp: \"192.0.2.1:1\"}, ")
          .replace("b: {", "b: {probe: {tcp: \"192.0.2.2:1\"}, ");

  private static final String HOSTS =
      """
      --- {apiVersion: fenceline/v1, kind: Device, name: h1, driver: exec, layer: power, run_on: leader, with: {command: h1}}
      --- {apiVersion: fenceline/v1, kind: Device, name: h2, driver: exec, layer: power, run_on: leader, with: {command: h2}}
      """;
  private static final String QUICK = onHost("quick", "h1", "automatic: true");
  private static final String SLOW = onHost("slow", "h1", "automatic: true, detect_seconds: 60");

  private static String onHost(String name, String device, String failover) {
    return "---\n"
        + PROBED
            .replace("erp", name)
            .replaceFirst("targets: \\[", "$0{name: host, device: " + device + "}, ")
        + "failover: {"
        + failover
        + "}\n";
  }

  private static List<Long> limits(ReadResult read) {
    assertThat(read.errors()).isEmpty();
    return read.plans().stream().map(plan -> plan.failover().maxLoss().toSeconds()).toList();
  }

  @Test
  void theDefaultLimitLeavesRoomForTheSlowestAutomaticPlanOnASharedHost() {
    assertThat(limits(read(QUICK + SLOW, HOSTS))).containsExactly(85L, 85L);
    assertThat(limits(read(QUICK + SLOW.replace("h1", "h2"), HOSTS))).containsExactly(30L, 85L);
    assertThat(limits(read(QUICK + SLOW.replace("true", "false"), HOSTS)))
        .containsExactly(30L, 85L);
    assertThat(limits(read(QUICK.replace("true", "false") + SLOW, HOSTS)))
        .containsExactly(30L, 85L);
    assertThat(limits(read(QUICK + SLOW + "retired: true\n", HOSTS))).containsExactly(30L, 85L);
  }

  @Test
  void aSlowPlanWhoseFileIsGoneStillCounts() {
    Plan stored = only(read(SLOW, HOSTS));
    SourceTree rest =
        TestRepositories.tree(Map.of("plans/p.yaml", QUICK, "policies/e.yaml", HOSTS));
    assertThat(limits(read(rest, stored))).containsExactly(85L);
  }

  @Test
  void aLimitThatASlowerPlanOnTheHostWouldUseUpIsRefused() {
    String plans = onHost("quick", "h1", "automatic: true, max_loss_seconds: 64") + SLOW;
    assertThat(onlyError(read(plans, HOSTS)))
        .contains("plans/p.yaml:9:", "plan slow", "Device h1", "at least 65");
    assertThat(limits(read(plans.replace("64", "65"), HOSTS))).containsExactly(65L, 85L);
  }

  @Test
  void aSecondWriterIsDemotedByDefault() {
    assertThat(only(read(PROBED)).fencing().onDrift()).isEqualTo(Fencing.OnDrift.DEMOTE);
  }

  @ParameterizedTest
  @CsvSource({"0.3,30", "5,30", "60,85", "3600,3625"})
  void theDefaultLimitLeavesRoomForDetection(String detect, int limit) {
    String yaml = PROBED + "failover: {automatic: true, detect_seconds: " + detect + "}\n";
    assertThat(only(read(yaml)).failover().maxLoss()).isEqualTo(Duration.ofSeconds(limit));
  }

  @Test
  void aLimitThatAutomaticFailoverCouldNeverMeetIsRefused() {
    String yaml =
        PROBED + "failover: {automatic: true, detect_seconds: 20, max_loss_seconds: 24}\n";
    assertThat(onlyError(read(yaml)))
        .contains(":8:67", "could never start", "raise max_loss_seconds to at least 25");
    assertThat(only(read(yaml.replace("24", "25"))).failover().maxLoss()).hasSeconds(25);
    assertThat(only(read(yaml.replace("true", "false"))).failover().maxLoss()).hasSeconds(24);
  }
}
