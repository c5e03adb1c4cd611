package io.fenceline.model.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectorTest {
  private static final Map<String, String> LABELS =
      Map.of("tier", "gold", "example.com/team", "data base", "backup", "");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                            | true
          tier=gold                     | true
          tier==gold                    | true
          tier=Gold                     | false
          tier!=gold                    | false
          tier!=silver                  | true
          zone!=a                       | true
          zone=                         | false
          backup=                       | true
          backup                        | true
          !backup                       | false
          !zone                         | true
          tier = gold , ! zone          | true
          tier=gold,zone                | false
          example.com/team=data base    | true
          """)
  void matchesWhenEveryTermHoldsAndParsesBack(String text, boolean matches) {
    Selector selector = Selector.parse(text);

    assertThat(selector.matches(LABELS)).isEqualTo(matches);
    assertThat(Selector.parse(selector.toString())).isEqualTo(selector);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "=x", "!", "!a=b", "a=b=c", "a=!b", "a=~b", "a in (b)", "a>1", "-a"})
  void namesTheFaultyTerm(String term) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Selector.parse("tier=gold," + term))
        .withMessageStartingWith("the term \"" + term + "\" is not");
  }

  @Test
  void refusesAnEndlessSelector() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Selector.parse("a,".repeat(500) + "a"))
        .withMessageContaining("at most 1000");
  }
}
