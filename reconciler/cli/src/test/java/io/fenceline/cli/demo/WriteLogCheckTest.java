package io.fenceline.cli.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.standins.site.LoggedWrite;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WriteLogCheckTest {
  @Test
  void ownersThatTookTurnsPass() {
    WriteLogCheck check =
        WriteLogCheck.of(
            Map.of(
                "dc1", List.of(client(1, 1), client(7, 3), new LoggedWrite(false, "dc2", 1, 3)),
                "dc2", List.of(client(4, 2))),
            3);
    assertThat(check.violations()).isEmpty();
    assertThat(check.shielded()).isEqualTo(1);
  }

  @Test
  void oneLateWriteFails() {
    WriteLogCheck check =
        WriteLogCheck.of(
            Map.of("dc1", List.of(client(1, 1), client(3, 1)), "dc2", List.of(client(2, 2))), 2);
    assertThat(check.violations())
        .containsExactly("dc1 accepted 1 writes at generation 1 after dc2's first at generation 2");
  }

  @Test
  void emptyLogsProveNothing() {
    assertThat(WriteLogCheck.of(Map.of("dc1", List.of(), "dc2", List.of()), 3).passed()).isFalse();
  }

  private static LoggedWrite client(long number, long generation) {
    return new LoggedWrite(true, LoggedWrite.CLIENT, number, generation);
  }
}
