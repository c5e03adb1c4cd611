package io.fenceline.server.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.server.metrics.SampleStatuses;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class GradeTest {
  @Test
  void aDecommissionedSiteDoesNotKeepAPlanFromBeingReady() {
    assertThat(ofAPlanThatCanFailOver(Code.DECOMMISSIONED)).isEqualTo(Grade.READY);
    assertThat(ofAPlanThatCanFailOver(Code.PREPARING)).isEqualTo(Grade.NOTICE);
  }

  @Test
  void troubleWithADrillIsANoticeAndNoOutage() {
    for (Code code : List.of(Code.DRILL_FAILED, Code.DRILL_OVERDUE, Code.DRILL_COPY_LEFT)) {
      assertThat(ofAPlanThatCanFailOver(code)).isEqualTo(Grade.NOTICE);
    }
  }

  private static Grade ofAPlanThatCanFailOver(Code attention) {
    ObjectNode status =
        Json.MAPPER.valueToTree(
            SampleStatuses.withoutDc2("erp", SampleStatuses.atStandby(attention, "")));
    return Grade.of(Json.MAPPER.treeToValue(status.put("can_fail_over", true), PlanStatus.class));
  }
}
