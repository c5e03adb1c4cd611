package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Json;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ConsentFlagsTest {
  @ParameterizedTest
  @CsvSource({
    "failover erp --to dc2 --accept-unknown-loss, accept_unknown_loss",
    "failover erp --to dc2 --accept-data-loss, accept_data_loss",
    "abort erp --accept-data-loss, accept_data_loss",
    "failover erp --to dc2 --planned, planned",
    "failover erp --to dc2 --dry-run, dry_run",
    "evacuate dc1 --to dc2 --accept-unknown-loss, accept_unknown_loss",
    "evacuate dc1 --to dc2 --accept-data-loss, accept_data_loss",
    "evacuate dc1 --to dc2 --planned, planned",
    "evacuate dc1 --to dc2 --dry-run, dry_run",
    "recover erp --owner dc2 --accept-data-loss, accept_data_loss",
    "recover erp --owner dc2 --dry-run, dry_run",
    "recover --all, detect_owner",
    "standby erp --site dc2 --discard-diverged, discard_diverged",
    "standby erp --site dc2 --dry-run, dry_run"
  })
  void eachFlagSetsItsOwnFieldAndNoOther(String line, String field) {
    var parsed = Main.parser(Map.of()).parseArgs(line.split(" ", -1));
    var request = ((ChangeCommand) parsed.subcommand().commandSpec().userObject()).request();
    ObjectNode body = Json.MAPPER.valueToTree(request);
    assertThat(body.removeIf(value -> !value.isBoolean() || !value.asBoolean()).propertyNames())
        .containsExactly(field);
  }
}
