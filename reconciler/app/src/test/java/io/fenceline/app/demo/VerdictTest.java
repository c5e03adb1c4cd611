package io.fenceline.app.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.standins.site.Write;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class VerdictTest {
  @Test
  void ownersThatTookTurnsPass() {
    Verdict verdict =
        Verdict.of(
            Map.of(
                "dc1", List.of(client(1, 1), client(7, 3), new Write(false, "dc2", 1, 3)),
                "dc2", List.of(client(4, 2))),
            3);
    assertThat(verdict.violations()).isEmpty();
    assertThat(verdict.shielded()).isEqualTo(1);
  }

  @Test
  void oneLateWriteFails() {
    Verdict verdict =
        Verdict.of(
            Map.of("dc1", List.of(client(1, 1), client(3, 1)), "dc2", List.of(client(2, 2))), 2);
    assertThat(verdict.violations())
        .containsExactly("dc1 accepted 1 writes at generation 1 after dc2's first at generation 2");
  }

  @Test
  void emptyLogsProveNothing() {
    assertThat(Verdict.of(Map.of("dc1", List.of(), "dc2", List.of()), 3).passed()).isFalse();
  }

  private static Write client(long number, long generation) {
    return new Write(true, Write.CLIENT, number, generation);
  }
}
