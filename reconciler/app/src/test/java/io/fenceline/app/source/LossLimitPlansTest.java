package io.fenceline.app.source;

import static io.fenceline.app.source.Repos.only;
import static io.fenceline.app.source.Repos.onlyError;
import static io.fenceline.app.source.Repos.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.Fencing;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LossLimitPlansTest {
  private static final String PROBED =
      Repos.small("erp")
          .replace("a: {", "a: {probe: {tcp: \"192.0.2.1:1\"}, ")
          .replace("b: {", "b: {probe: {tcp: \"192.0.2.2:1\"}, ");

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
