package io.fenceline.app.source;

import static io.fenceline.app.source.Repos.edit;
import static io.fenceline.app.source.Repos.only;
import static io.fenceline.app.source.Repos.onlyError;
import static io.fenceline.app.source.Repos.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.SiteName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecPlansTest {
  private static final SiteName DC2 = new SiteName("dc2");
  private static final String GATED = edit(Repos.PLAN, "args: [two]", "start_gate: true");

  @Test
  void aSiteBootsSafelyOnceItsProgramHasAStartGate() {
    assertThat(only(read(Repos.PLAN)).site(DC2).bootsSafely()).isFalse();
    assertThat(only(read(GATED)).site(DC2).bootsSafely()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"run_on: leader", "layer: power"})
  void aStartGateThatNoNodeWouldUseIsRefused(String field) {
    assertThat(onlyError(read(edit(GATED, "name: app,", "name: app, " + field + ","))))
        .contains("remove with.start_gate");
  }
}
