package io.fenceline.app.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.metrics.Samples;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.records.Json;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class GradeTest {
  @Test
  void aDecommissionedSiteDoesNotKeepAPlanFromBeingReady() {
    assertThat(ofAPlanThatCanFailOver(Code.DECOMMISSIONED)).isEqualTo(Grade.READY);
    assertThat(ofAPlanThatCanFailOver(Code.PREPARING)).isEqualTo(Grade.NOTICE);
  }

  private static Grade ofAPlanThatCanFailOver(Code attention) {
    ObjectNode status =
        Json.MAPPER.valueToTree(Samples.withoutDc2("erp", Samples.atStandby(attention, "")));
    return Grade.of(Json.MAPPER.treeToValue(status.put("can_fail_over", true), PlanStatus.class));
  }
}
