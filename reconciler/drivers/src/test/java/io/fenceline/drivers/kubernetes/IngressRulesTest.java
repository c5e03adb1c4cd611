package io.fenceline.drivers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Perimeter;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.json.JsonMapper;

/** Which rules of other policies let the other site through a shield on port 5432. */
class IngressRulesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      true  | {}
      true  | {'ports': [{'protocol': 'TCP', 'port': 5432}]}
      true  | {'ports': [{'protocol': 'TCP', 'port': 5000, 'endPort': 6000}]}
      true  | {'ports': [{'protocol': 'TCP', 'port': 'postgres'}]}
      true  | {'ports': [{'protocol': 'TCP'}]}
      false | {'ports': [{'protocol': 'TCP', 'port': 9187}, {'protocol': 'UDP', 'port': 5432}]}
      true  | {'from': [{'ipBlock': {'cidr': '192.0.2.5/32'}}]}
      true  | {'from': [{'ipBlock': {'cidr': '0.0.0.0/0', 'except': ['192.0.2.0/26']}}]}
      false | {'from': [{'ipBlock': {'cidr': '0.0.0.0/0', 'except': ['192.0.2.0/24']}}]}
      false | {'from': [{'ipBlock': {'cidr': '192.0.2.11/32'}}, {'ipBlock': {'cidr': '::/0'}}]}
      false | {'from': [{'podSelector': {}}]}
      """)
  void aRuleDefeatsTheShieldIfItAdmitsARejectedAddressToAGuardedPort(boolean defeats, String rule) {
    IngressRules ingress =
        new IngressRules(
            new Perimeter(
                List.of(5432), List.of("192.0.2.0/25"), List.of("192.0.2.11"), List.of()));

    assertThat(ingress.isDefeatedBy(JsonMapper.shared().readTree(rule.replace('\'', '"'))))
        .isEqualTo(defeats);
  }
}
