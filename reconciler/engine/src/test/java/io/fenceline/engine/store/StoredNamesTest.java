package io.fenceline.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.Tick;
import org.junit.jupiter.api.Test;

/** The stored names of format 1 that the sample records in the fixtures do not contain. */
class StoredNamesTest {
  @Test
  void aSharedDeviceKeepsItsFields() {
    String stored = "{\"heard\":\"fence\",\"heard_at\":7,\"releasing\":true}";

    SharedDeviceState state = Json.MAPPER.readValue(stored, SharedDeviceState.class);

    assertThat(state)
        .isEqualTo(new SharedDeviceState("fence", new Tick(7), null, true, null, false));
    assertThat(Json.MAPPER.writeValueAsString(state))
        .contains("\"heard\":\"fence\"", "\"heard_at\":7", "\"releasing\":true");
  }

  @Test
  void aDetectionKeepsItsDestination() {
    String stored = "{\"mark\":3,\"obstacles\":[],\"poised_for\":\"dc2\"}";

    assertThat(
            Json.MAPPER.readValue(stored, AutomationState.Detection.class).preventedDestination())
        .isEqualTo(new SiteName("dc2"));
  }

  @Test
  void anEvacuationsFailoverKeepsItsType() {
    Command command =
        new Command.EvacuationFailover(Command.Failover.to(new SiteName("dc2")), null, true, null);

    String stored = Json.MAPPER.writerFor(Command.class).writeValueAsString(command);

    assertThat(stored).startsWith("{\"type\":\"Depart\"");
    assertThat(Json.MAPPER.readValue(stored, Command.class)).isEqualTo(command);
  }
}
