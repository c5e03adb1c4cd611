package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.SiteName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecPlansTest {
  private static final SiteName DC2 = new SiteName("dc2");
  private static final String GATED =
      edit(TestRepositories.PLAN, "args: [two]", "start_gate: true");

  @Test
  void aSiteBootsSafelyOnceItsProgramHasAStartGate() {
    assertThat(only(read(TestRepositories.PLAN)).site(DC2).staysStoppedAfterReboot()).isFalse();
    assertThat(only(read(GATED)).site(DC2).staysStoppedAfterReboot()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"run_on: leader", "layer: power"})
  void aStartGateThatNoNodeWouldUseIsRefused(String field) {
    assertThat(onlyError(read(edit(GATED, "name: app,", "name: app, " + field + ","))))
        .contains("remove with.start_gate");
  }
}
