package io.fenceline.review;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.PlanName;
import io.fenceline.review.Review.PlanReview;
import io.fenceline.review.forge.ForgeKind;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.StringNode;

class ReviewCommentTest {
  private static final int LIMIT = ForgeKind.GITHUB.commentLimit();

  @Test
  void aLongCommentIsCutAtASectionAndKeepsTheDangerousPlan() {
    String comment = ReviewComment.of(review(2000, List.of(danger(1999)), List.of()), LIMIT);

    assertThat(comment.length()).isBetween(LIMIT - 1000, LIMIT);
    assertThat(comment).containsSubsequence("Dangers", "p1999 moves", "#### p1999", "#### p0 ");
    long shown = comment.lines().filter(line -> line.startsWith("#### p")).count();
    assertThat(comment)
        .contains(
            "Left out: %d sections, from `p%d (changed)` on.".formatted(2000 - shown, shown - 1));
    assertThat(comment.lines().filter(line -> line.strip().startsWith("```")))
        .hasSize((int) shown * 2);
  }

  @Test
  void dangersThatAloneAreTooManyAreCutAndCounted() {
    List<Danger> dangers = IntStream.range(0, 10_000).mapToObj(ReviewCommentTest::danger).toList();

    String comment = ReviewComment.of(review(10_000, dangers, List.of()), LIMIT);

    long shown = comment.lines().filter(line -> line.startsWith("- p")).count();
    assertThat(comment.length()).isBetween(LIMIT / 2, LIMIT);
    assertThat(comment)
        .contains(
            "with 10000 dangers",
            "Left out: %d more lines, and 10000 sections".formatted(10_000 - shown));
  }

  @Test
  void oneHugeErrorIsCutWithinItsLine() {
    String comment =
        ReviewComment.of(
            review(0, List.of(), List.of("plans/a.yaml:1:1: " + "😀".repeat(LIMIT))), LIMIT);

    assertThat(comment)
        .hasSizeLessThan(LIMIT)
        .contains("plans/a.yaml:1:1: 😀", "😀 [the line is cut]");
  }

  @Test
  void aShortCommentLeavesNothingOut() {
    assertThat(ReviewComment.of(review(3, List.of(), List.of()), LIMIT))
        .contains("#### p2")
        .doesNotContain("Left out");
  }

  @Test
  void aThousandPlansOfOneTemplateFitAndFarMoreAreCutAfterTheChange() {
    List<String> from = List.of("template pair");
    List<Danger> dangers =
        IntStream.range(0, 1000)
            .mapToObj(i -> new Danger(new PlanName("p" + i), Danger.Code.ARMS, "starts"))
            .toList();
    assertThat(ReviewComment.of(review(1000, dangers, List.of(), from), LIMIT))
        .containsOnlyOnce("~ description")
        .containsOnlyOnce("starts")
        .contains("p9 and 990 more", "1000 plans", "p999")
        .doesNotContain("Left out");
    assertThat(ReviewComment.of(review(20_000, dangers, List.of(), from), LIMIT))
        .hasSizeLessThan(LIMIT)
        .contains("~ description", "more lines");
  }

  private static Danger danger(int plan) {
    return new Danger(new PlanName("p" + plan), Danger.Code.MOVES, "moves to dc2");
  }

  private static Review review(int plans, List<Danger> dangers, List<String> errors) {
    return review(plans, dangers, errors, List.of());
  }

  private static Review review(
      int plans, List<Danger> dangers, List<String> errors, List<String> from) {
    List<FieldChange> changes =
        List.of(new FieldChange("description", StringNode.valueOf("a"), StringNode.valueOf("b")));
    return new Review(
        "a".repeat(40),
        "b".repeat(40),
        errors.isEmpty() ? Review.Result.DIFFERS : Review.Result.INVALID,
        true,
        errors,
        dangers,
        IntStream.range(0, plans)
            .mapToObj(
                i ->
                    new PlanReview(new PlanName("p" + i), Review.Kind.CHANGED, changes, from, null))
            .toList(),
        List.of(),
        null);
  }
}
