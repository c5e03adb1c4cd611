package io.fenceline.cli.view;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus.SelfFenceStatus;
import org.junit.jupiter.api.Test;

class PlanViewTest {
  @Test
  void aWaitIsCountedDownBesideTheTimingsThatItRestsOn() {
    var waiting =
        new SelfFenceStatus(
            true, true, ofSeconds(10), ofSeconds(4), ofMillis(19_900), ofMillis(5300));
    assertThat(PlanView.selfFence(waiting))
        .isEqualTo(
            "self-fence: armed after 10 s, with a dead-man switch of 4 s; 5.3 s left of a wait of 19.9 s");
  }

  @Test
  void noWaitIsShownUnlessSelfFencingBacksFailover() {
    var unbacked =
        new SelfFenceStatus(true, false, ofSeconds(10), ofSeconds(4), ofMillis(19_900), null);
    assertThat(PlanView.selfFence(unbacked))
        .isEqualTo("self-fence: armed after 10 s, with a dead-man switch of 4 s");
  }
}
