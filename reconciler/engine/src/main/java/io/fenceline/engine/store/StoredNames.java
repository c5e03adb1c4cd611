package io.fenceline.engine.store;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import io.fenceline.model.command.Command;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.SiteState;
import tools.jackson.databind.module.SimpleModule;

/**
 * The stored names that differ from the Java names. A record's component is normally stored under
 * its name in snake case, and a command under its class name. To rename one in Java without
 * changing the stored format, give its stored name here.
 */
final class StoredNames {
  private StoredNames() {}

  static SimpleModule module() {
    return new SimpleModule("stored names")
        .setMixInAnnotation(Command.class, OfCommand.class)
        .setMixInAnnotation(Command.EvacuationFailover.class, OfEvacuationFailover.class)
        .setMixInAnnotation(PlanState.class, OfPlanState.class)
        .setMixInAnnotation(PlanStateRecord.class, OfPlanState.class)
        .setMixInAnnotation(SiteState.class, OfSiteState.class)
        .setMixInAnnotation(AutomationState.class, OfAutomationState.class)
        .setMixInAnnotation(AutomationState.Detection.class, OfDetection.class)
        .setMixInAnnotation(SharedDeviceState.class, OfSharedDeviceState.class)
        .setMixInAnnotation(SourceRecord.class, OfSourceRecord.class);
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
  interface OfCommand {}

  @JsonTypeName("Depart")
  interface OfEvacuationFailover {}

  interface OfPlanState {
    @JsonProperty("inquiry")
    Object preflight();
  }

  interface OfSiteState {
    @JsonProperty("errand")
    Object task();
  }

  interface OfAutomationState {
    @JsonProperty("noted")
    Object armingInHistory();

    @JsonProperty("stand_down")
    Object disarmRequested();
  }

  interface OfDetection {
    @JsonProperty("poised_for")
    Object preventedDestination();
  }

  interface OfSharedDeviceState {
    @JsonProperty("heard")
    Object othersChange();

    @JsonProperty("heard_at")
    Object othersChangeSeen();

    @JsonProperty("releasing")
    Object wantsPowerOn();
  }

  interface OfSourceRecord {
    @JsonProperty("look")
    Object headStatus();
  }
}
