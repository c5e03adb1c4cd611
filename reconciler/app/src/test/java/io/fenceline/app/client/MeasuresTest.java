package io.fenceline.app.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.DataAtRisk;
import io.fenceline.core.state.DataAtRisk.Basis;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MeasuresTest {
  @Test
  void theLossWindowIsStatedWhereverDataWasAtRisk() {
    DataAtRisk known = risk(Basis.UNCONFIRMED, Duration.ofMillis(7500));
    assertThat(Measures.briefly(known)).endsWith("window 7.5 s");
    assertThat(Measures.fully(known)).contains("`dc1` can have taken writes for up to 7.5 s");
    assertThat(Measures.briefly(risk(Basis.BEHIND, null))).endsWith("window unknown");
    assertThat(Measures.fully(risk(Basis.BEHIND, null))).contains("Loss window: unknown.");
    assertThat(Measures.fully(risk(Basis.CAUGHT_UP, null))).doesNotContain("window");
  }

  private static DataAtRisk risk(Basis basis, Duration window) {
    return new DataAtRisk(basis, new SiteName("dc1"), null, 0L, 1024, false, window);
  }
}
