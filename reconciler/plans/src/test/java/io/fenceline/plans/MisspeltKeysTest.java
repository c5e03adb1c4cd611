package io.fenceline.plans;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

class MisspeltKeysTest {
  private static final Pattern KEY = Pattern.compile("\\b[a-z][A-Za-z_]+(?=:\\s)");

  /** The author chooses these. */
  private static final Set<String> FREE = Set.of("east", "west", "team");

  @Test
  void everyKeyAtEveryLevelIsSuggested() {
    String text = TestRepositories.EVERY_FIELD;
    assertThat(TestRepositories.read(text, "").errors()).isEmpty();
    List<MatchResult> keys =
        KEY.matcher(text).results().filter(key -> !FREE.contains(key.group())).toList();
    assertThat(keys).hasSizeGreaterThan(100);
    SoftAssertions each = new SoftAssertions();
    for (MatchResult key : keys) {
      String swapped = key.group().replaceFirst("(.)(.)", "$2$1");
      String misspelt = text.substring(0, key.start()) + swapped + text.substring(key.end());
      each.assertThat(TestRepositories.read(misspelt, "").errors())
          .as(swapped)
          .anyMatch(
              error ->
                  error.endsWith("\"%s\"; did you mean \"%s\"?".formatted(swapped, key.group())));
    }
    each.assertAll();
  }
}
