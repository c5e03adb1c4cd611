package io.fenceline.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordCodecTest {
  record Item(String name) {}

  record Basket(int count, Map<String, Item> byName, List<Item> items) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {"format":99,"value":{}}                | a newer Fenceline wrote it
      {"format":1,"value":{"count":           | it is damaged
      {"format":1,"value":{"count":"many"}}   | it is damaged
      {"format":99,"value":{"count":"many"}}  | a newer Fenceline wrote it
          {"format":2,"value":{}} {}              | it is damaged
          {"format":2}                            | Fenceline did not write it
          null                                    | Fenceline did not write it
          {"count":1}                             | Fenceline did not write it
      ''                                      | Fenceline did not write it
      """)
  void anUnreadableRecordIsRefusedWithItsKeyAndTheCause(String value, String cause) {
    assertThatThrownBy(() -> RecordCodec.decode("live/plans/erp", value, Basket.class))
        .isInstanceOf(UnreadableRecordException.class)
        .hasMessageContainingAll("live/plans/erp", cause);
  }

  @Test
  void readsBackEveryKindOfCommand() {
    SiteName site = new SiteName("dc1");
    List<Command> commands =
        List.of(
            Command.Failover.to(site)
                .withPlanned(true)
                .withExpectedGeneration(new Generation(3))
                .withAcceptDataLoss(true)
                .withAttestation(List.of(site), "why"),
            Command.Abort.WITHOUT_DATA_LOSS,
            new Command.Attest(site),
            new Command.FenceSite(site, 3),
            Command.CheckSite.allLevels(site),
            Command.ReturnToStandby.at(site)
                .withDryRun(true)
                .withDiscardDiverged(true)
                .withTimeout(Duration.ofMillis(1500)),
            new Command.Prepare(site, Duration.ofHours(1)),
            Command.Pause.UNTIL_RESUMED,
            new Command.Resume(),
            new Command.Approve("abc"),
            Command.Recover.to(site));

    assertThat(commands)
        .allSatisfy(
            command -> {
              Request request =
                  new Request(new Origin(new OperationId("op"), "who", "why"), command);
              assertThat(RecordCodec.decode("k", RecordCodec.encode(request), Request.class))
                  .isEqualTo(request);
            });
  }
}
