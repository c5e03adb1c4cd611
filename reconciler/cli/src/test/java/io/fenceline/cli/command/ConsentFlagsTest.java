package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConsentFlagsTest {
  @ParameterizedTest
  @CsvSource({
    "failover erp --to dc2 --accept-unknown-loss, accept_unknown_loss",
    "failover erp --to dc2 --accept-data-loss, accept_data_loss",
    "abort erp --accept-data-loss, accept_data_loss"
  })
  void aFlagGivesItsOwnConsentAndNoOther(String line, String field) {
    var parsed = Main.parser(Map.of()).parseArgs(line.split(" ", -1));
    var body = ((ChangeCommand) parsed.subcommand().commandSpec().userObject()).body();
    body.values().removeIf(value -> !Boolean.TRUE.equals(value));
    assertThat(body).containsOnlyKeys(field);
  }
}
