package io.fenceline.engine.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HousekeepingConfigTest {
  @ParameterizedTest
  @CsvSource({"0, 5000", "100, 5000", "1000, 500", "10000, 50", "50000, 50"})
  void manyPlansShareTheHistoryAndEachKeepsItsLastFailover(int plans, int records) {
    assertThat(HousekeepingConfig.DEFAULT.historyRecordsPerPlan(plans)).isEqualTo(records);
  }
}
