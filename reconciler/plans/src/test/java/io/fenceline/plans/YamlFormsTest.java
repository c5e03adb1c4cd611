package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.PLAN;
import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class YamlFormsTest {
  private final Plan clean = only(read(PLAN));

  static Stream<String> sameMeaning() {
    return Stream.of(
        "\uFEFF" + PLAN,
        PLAN.replace("\n", "\r\n"),
        PLAN.strip(),
        PLAN.replace("\n", "  # é 😀\n"),
        "---\n# nothing\n---\n" + PLAN + "---\n...\n",
        "%YAML 1.2\n---\n" + PLAN,
        edit(PLAN, "name: erp", "name: !!str erp"),
        edit(PLAN, "port: 5432", "port: 5432.0"),
        edit(edit(PLAN, "initial_owner: dc1", "initial_owner: &first dc1"), "  dc1:", "  *first :"),
        edit(
            edit(PLAN, "{name: edge,", "&edge {name: edge,"),
            "{name: gate, role: shield,",
            "{name: gate, <<: *edge,"),
        edit(PLAN, "name: app, driver: exec", "<<: [{name: app}, {name: other, driver: exec}]"));
  }

  @ParameterizedTest
  @MethodSource("sameMeaning")
  void readsLikeTheCleanFile(String text) {
    assertThat(only(read(text))).isEqualTo(clean);
  }

  @Test
  void utf16WithAByteOrderMarkReadsLikeUtf8() {
    assertThat(only(read(PLAN.getBytes(UTF_16)))).isEqualTo(clean);
  }

  @Test
  void otherEncodingsAndControlCharactersAreNamedWhereTheyAre() {
    assertThat(onlyError(read((PLAN + "description: Zürich\n").getBytes(ISO_8859_1))))
        .startsWith("plans/p.yaml:21:15: this is not UTF-8");
    assertThat(onlyError(read(PLAN + "description: a\0\n")))
        .startsWith("plans/p.yaml:21:15: ")
        .contains("U+0000");
    assertThat(onlyError(read(PLAN.replace('\n', '\r') + "description: 😀\0")))
        .startsWith("plans/p.yaml:21:15: ");
    assertThat(onlyError(read(PLAN + "retired\u00a0: true\n")))
        .contains("\"retired<U+00A0>\"; did you mean \"retired\"?");
  }

  @Test
  void aByteOrderMarkAndCarriageReturnsDoNotShiftPositions() {
    String broken = edit(PLAN, "port: 5432", "port: x");
    assertThat(read("\uFEFF" + broken.replace("\n", "\r\n")).errors())
        .hasSize(1)
        .isEqualTo(read(broken).errors());
  }

  @ParameterizedTest
  @ValueSource(strings = {"no", "on", "Off", "y", "1_000", "2024-01-02", "1e999"})
  void wordsThatOlderYamlMisreadsAreText(String word) {
    Plan plan =
        only(
            read(
                PLAN.replace("dc1", word)
                    .replace("name: erp", "name: " + word)
                    .replace("[two]", "[" + word + "]")));
    assertThat(List.of(plan.name().value(), plan.initialOwner().value())).containsOnly(word);
    assertThat(plan.sites()).containsKey(new SiteName(word));
    assertThat(TestRepositories.target(plan, "dc2", "app").settings().texts("args"))
        .containsExactly(word);
  }

  @ParameterizedTest
  @CsvSource({
    "010, leading zero",
    "08, leading zero",
    "1.10, as a number",
    "0x1F, as a number",
    "1e3, as a number",
    "true, as a boolean"
  })
  void aNameThatToolsReadOtherwiseMustBeQuoted(String word, String cause) {
    assertThat(onlyError(read(edit(PLAN, "name: erp", "name: " + word))))
        .startsWith("plans/p.yaml:3:7: ")
        .contains(cause, "quote it");
    assertThat(onlyError(read(edit(PLAN, "[two]", "[" + word + "]")))).contains(cause, "quote it");
    assertThat(only(read(edit(PLAN, "name: erp", "name: '" + word + "'"))).name().value())
        .isEqualTo(word);
  }

  @Test
  void aSiteNameWithALeadingZeroMustBeQuotedToo() {
    assertThat(onlyError(read(edit(PLAN, "dc2:", "010:"))))
        .startsWith("plans/p.yaml:15:3: this has a leading zero");
    assertThat(only(read(edit(PLAN, "dc2:", "'010':"))).sites()).containsKey(new SiteName("010"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Zürich", "Zu\u0308rich", "東京 😀"})
  void accentsAreKeptAsTypedAndRefusedOnlyInNames(String word) {
    Plan plan = only(read(edit(PLAN, "[two]", "[" + word + "]") + "description: " + word + "\n"));
    assertThat(plan.description()).isEqualTo(word);
    assertThat(TestRepositories.target(plan, "dc2", "app").settings().texts("args"))
        .containsExactly(word);
    assertThat(onlyError(read(edit(PLAN, "name: erp", "name: " + word)))).contains("ASCII letters");
  }

  @Test
  void aPolicyTakesTheSameForms() {
    String merged =
        edit(TestRepositories.POLICY, "command: edge", "<<: {command: edge, args: [other]}");
    String saved = "\uFEFF---\n# nothing\n---\n" + merged + "---\n";
    assertThat(only(read(PLAN, saved.replace("\n", "\r\n")))).isEqualTo(clean);
  }

  @Test
  void aBlockOfTextHasNoCarriageReturns() {
    String text = (PLAN + "description: |\n  one\n  two\n").replace("\n", "\r\n");
    assertThat(only(read(text)).description()).isEqualTo("one\ntwo\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\uFEFF", "# nothing", "---\n...\n---\n"})
  void aFileWithNoDocumentChangesNothing(String text) {
    Map<String, String> files =
        Map.of(
            "plans/p.yaml",
            PLAN,
            "policies/e.yaml",
            TestRepositories.POLICY,
            "plans/none.yaml",
            text);
    assertThat(only(read(TestRepositories.tree(files)))).isEqualTo(clean);
  }

  @Test
  void aKeyIsAsTyped() {
    assertThat(only(read(edit(PLAN, "dc2:", "1.10:"))).sites()).containsKey(new SiteName("1.10"));
  }

  @Test
  void aPastedNoBreakSpaceIsNamed() {
    String pasted = TestRepositories.edit(TestRepositories.PLAN, "kind: ", "kind:" + (char) 0xA0);
    assertThat(TestRepositories.onlyError(TestRepositories.read(pasted)))
        .startsWith("plans/p.yaml:2:6: this is a no-break space");
  }
}
