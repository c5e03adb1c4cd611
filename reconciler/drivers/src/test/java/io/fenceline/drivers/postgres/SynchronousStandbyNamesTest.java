package io.fenceline.drivers.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Readiness;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SynchronousStandbyNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    dc2                      | dc2     | 1 | true
    dc3, DC2                 | dc2     | 1 | true
    dc22                     | dc2     | 1 | false
    *                        | dc2     | 1 | true
    2 (dc2,dc3)              | dc2     | 2 | true
    2(dc3, dc4)              | 2       | 2 | false
    7                        | 7       | 1 | true
    ANY 2 (dc3, "15/main")   | 15/main | 2 | true
    first 3(a, b, "*")       | dc2     | 3 | true
    any 1 (a)                | any     | 1 | false
    x, "a, ""b"" (c)"        | a, "b" (c) | 1 | true
    """)
  void readsEverySpelling(String setting, String name, int size, boolean member) {
    assertThat(SynchronousStandbyNames.quorum(setting, name))
        .contains(new Readiness.CommitQuorum(size, member));
  }
}
