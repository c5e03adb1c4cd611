package io.fenceline.cli.view;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.DataAtRisk.Basis;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ReportFiguresTest {
  @Test
  void theLossWindowIsStatedWhereverDataWasAtRisk() {
    DataAtRisk known = risk(Basis.UNCONFIRMED, Duration.ofMillis(7500));
    assertThat(ReportFigures.summary(known)).endsWith("window 7.5 s");
    assertThat(ReportFigures.explanation(known))
        .contains("`dc1` may have accepted writes for up to 7.5 s");
    assertThat(ReportFigures.summary(risk(Basis.BEHIND, null))).endsWith("window unknown");
    assertThat(ReportFigures.explanation(risk(Basis.BEHIND, null)))
        .contains("Loss window: unknown.");
    assertThat(ReportFigures.explanation(risk(Basis.CAUGHT_UP, null))).doesNotContain("window");
  }

  private static DataAtRisk risk(Basis basis, Duration window) {
    return new DataAtRisk(basis, new SiteName("dc1"), null, 0L, 1024, false, window);
  }
}
