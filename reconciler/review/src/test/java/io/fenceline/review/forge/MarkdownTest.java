package io.fenceline.review.forge;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.support.Markdown;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code GiteaTest} gives the same samples to a real renderer. */
public class MarkdownTest {
  private static final String MARKUP =
      """
      <img src=x> <b>bold</b> <!-- hidden
      &amp; &#64;ops &lt;
      [link](https://example.com) ![image](x.png) [ref]: x [[wiki]] [^1]
      https://example.com/a www.example.com <https://example.com> ann@example.com
      @ops (@ops) "@ops", @ops/team
      #1 !1 ops/plans#1 closes #1. GH-1 ABC-1 ~label %milestone $1 &1
      :smile: :+1: a:smile:b (:smile:)
      *a* **b** _c_ __d__ ~~e~~ a-_b_-c a_b_ {+f+} [-g-]
      `a` ``b`` ``` c
      ```
      ~~~
      $x$ $$y$$ $`z`$ \\(w\\)
      a | b || c \\| `d|e`
      --- | ---
      # heading
      > quote
      >>>
      - item
      + item
      1. item
      1) item
      1.
      - [ ] task
      ===
      ---
      : definition
      /merge
      back\\slash\\
      """;
  private static final List<String> PIECES =
      List.of(
          "a", "b", "1", " ", " ", "ops", "smile", "www", "é", "`", "_", "*", "|", "\\", "@", "#",
          ":", "(", ")", "[", "]", "<", ">", "!", ".", "-", "/", "'", "\"", "$", "&", ";", "~");

  /** Single lines with single spaces: the known markup, then a fixed random mixture. */
  public static Stream<String> samples() {
    Random random = new Random(1);
    Stream<String> mixtures =
        Stream.generate(
                () -> random.ints(10, 0, PIECES.size()).mapToObj(PIECES::get).collect(joining()))
            .map(line -> line.replaceAll(" +", " ").strip())
            .limit(500);
    return Stream.concat(MARKUP.lines(), mixtures);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "erp-db moves from dc1 to dc2 (generation 6), and dc1's host isn't fenced.",
        "Held: from_generation is 5, not \"6\"; wait 0.5 s and/or ask 192.0.2.11!",
        "Zürich – 東京 feedback"
      })
  void leavesOrdinarySentencesAlone(String sentence) {
    assertThat(Markdown.text(sentence)).isEqualTo(sentence);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "@all",
        "#1",
        "!1",
        "~bug",
        "%v1",
        "$1",
        "&1",
        "GH-1",
        "gh-1",
        "OPS-12",
        "a/b@1",
        "deadbeef",
        "www.example.com",
        "/merge",
        "{+a+}",
        "[[_TOC_]]"
      })
  void setsWhatAnyForgeWouldActOnAsCode(String word) {
    assertThat(Markdown.text("see (" + word + ").")).isEqualTo("see (`" + word + "`).");
  }

  @Test
  void noLineCanRunAsAQuickAction() {
    String lines = "/merge\n/close\r/approve\u2028/lock";

    assertThat(Markdown.text("\n" + lines)).isEqualTo("`/merge` `/close` `/approve` `/lock`");
    assertThat(Markdown.code(lines)).startsWith("`").doesNotContainPattern("\\R");
    assertThat(Markdown.block(List.of("/merge", lines, "```", "/close")).split("\\R", -1))
        .hasSize(6)
        .allMatch(line -> line.startsWith(" "));
  }

  @Test
  void spellsOutWhatCannotBeSeen() {
    String hidden = "a" + (char) 0x202e + (char) 0x200b + (char) 0x1b + (char) 0xd800;
    String spelt = "a\\u202e\\u200b\\u001b\\ud800";

    assertThat(Markdown.text(hidden)).isEqualTo("`" + spelt + "`");
    assertThat(Markdown.code(hidden)).isEqualTo("`" + spelt + "`");
    assertThat(Markdown.block(List.of(hidden))).contains(spelt);
  }

  @Test
  void noRunOfBackticksNeedsALongFence() {
    String run = "`".repeat(300);

    assertThat(Markdown.code(run)).doesNotContain("``");
    assertThat(Markdown.block(List.of(run))).doesNotContain("````");
  }

  @Test
  void takesEmptyAndVeryLongText() {
    assertThat(Markdown.text(" ")).isEmpty();
    assertThat(Markdown.code("")).isEqualTo("` `");
    assertThat(Markdown.block(List.of())).isEqualTo(" ```text\n ```");
    assertThat(Markdown.text("x-".repeat(100_000) + "@")).hasSize(200_003);
  }
}
