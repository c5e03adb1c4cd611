package io.fenceline.app.source;

import static io.fenceline.app.source.Repos.PLAN;
import static io.fenceline.app.source.Repos.edit;
import static io.fenceline.app.source.Repos.only;
import static io.fenceline.app.source.Repos.onlyError;
import static io.fenceline.app.source.Repos.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.SiteName;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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
  void utf16WithAMarkReadsLikeTheCleanFile() {
    assertThat(only(read(PLAN.getBytes(UTF_16)))).isEqualTo(clean);
  }

  @Test
  void otherEncodingsAndControlCharactersAreNamedWhereTheyAre() {
    assertThat(onlyError(read((PLAN + "description: Zürich\n").getBytes(ISO_8859_1))))
        .startsWith("plans/p.yaml:21:15: this is not UTF-8");
    assertThat(onlyError(read(PLAN + "description: a\0\n")))
        .startsWith("plans/p.yaml:21:15: ")
        .contains("U+0000");
    assertThat(onlyError(read(PLAN + "retired\u00a0: true\n")))
        .contains("\"retired<U+00A0>\"; did you mean \"retired\"?");
  }

  @Test
  void aMarkAndCarriageReturnsMoveNoPosition() {
    String broken = edit(PLAN, "port: 5432", "port: x");
    assertThat(read("\uFEFF" + broken.replace("\n", "\r\n")).errors())
        .hasSize(1)
        .isEqualTo(read(broken).errors());
  }

  @ParameterizedTest
  @ValueSource(strings = {"no", "on", "Off", "y", "010", "1_000", "2024-01-02", "1e999"})
  void wordsThatOlderYamlMisreadsAreText(String word) {
    Plan plan =
        only(
            read(
                PLAN.replace("dc1", word)
                    .replace("name: erp", "name: " + word)
                    .replace("[two]", "[" + word + "]")));
    assertThat(List.of(plan.name().value(), plan.initialOwner().value())).containsOnly(word);
    assertThat(plan.sites()).containsKey(new SiteName(word));
    assertThat(Repos.target(plan, "dc2", "app").settings().texts("args")).containsExactly(word);
  }

  @Test
  void aKeyIsAsTyped() {
    assertThat(only(read(edit(PLAN, "dc2:", "1.10:"))).sites()).containsKey(new SiteName("1.10"));
  }

  @Test
  void mangledFilesGiveErrorsWithAPlaceOrPlansThatRenderAndReadBack() {
    int valid = 0;
    int rounds = Integer.getInteger("fuzz.rounds", 1000);
    for (int seed = 0; seed < rounds; seed++) {
      String text =
          mangle(
              PLAN + "move: {to: dc2, from_generation: 3}\n---\n" + Repos.POLICY, new Random(seed));
      try {
        ReadResult result = read(text, "");
        assertThat(result.errors())
            .allMatch(error -> error.matches("plans/p\\.yaml:[1-9]\\d*:[1-9]\\d*: .+; .+"));
        if (result.isValid()) {
          valid++;
          String rendered = PlanRenderer.yaml(result.plans());
          assertThat(PlanRenderer.yaml(read(rendered, "").plans())).isEqualTo(rendered);
        }
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("seed " + seed + ":\n" + text, e);
      }
    }
    assertThat(valid).isBetween(rounds / 100, rounds / 2);
  }

  private static final Pattern TOKEN = Pattern.compile("\\{[^{}]*}|\\[[^\\[\\]]*]|[\\w./]+");
  private static final List<String> PIECES =
      List.of(
          "",
          "~",
          "[]",
          "{}",
          "[[]]",
          "[~]",
          "{a: ~}",
          "true",
          "-1",
          "1.5",
          "1e99",
          "0x1F",
          "010",
          "\"\"",
          "x",
          "dc1",
          "&a x",
          "&a {}",
          "*a",
          "<<",
          "{<<: *a}",
          "!!int x",
          "!",
          "? ",
          ": ",
          "- ",
          "\n",
          "\t",
          "#",
          "\n---\n",
          "\n%",
          "\"\\U",
          "\"\\UFFFFFFFF\"",
          "\"\\ud800\"",
          "|",
          ">9",
          "'",
          "\0",
          "😀",
          "::/0",
          "0.0.0.0/0",
          "shield",
          "with",
          "allow",
          "ports",
          "targets",
          "probe",
          "node",
          "level",
          "secret",
          "policy");

  private static String mangle(String original, Random random) {
    String text = original;
    for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
      Matcher token = TOKEN.matcher(text);
      int at = random.nextInt(text.length());
      boolean whole = random.nextInt(4) > 0 && token.find(text.lastIndexOf(' ', at) + 1);
      text =
          text.substring(0, whole ? token.start() : at)
              + PIECES.get(random.nextInt(PIECES.size()))
              + text.substring(whole ? token.end() : at);
    }
    return text;
  }

  @Test
  void aPastedNoBreakSpaceIsNamed() {
    String pasted = Repos.edit(Repos.PLAN, "kind: ", "kind:" + (char) 0xA0);
    assertThat(Repos.onlyError(Repos.read(pasted)))
        .startsWith("plans/p.yaml:2:6: this is a no-break space");
  }
}
