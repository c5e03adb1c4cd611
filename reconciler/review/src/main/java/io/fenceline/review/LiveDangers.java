package io.fenceline.review;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.whatif.Preview;
import io.fenceline.model.command.Finding;
import io.fenceline.review.Danger.Code;
import java.util.ArrayList;
import java.util.List;

/** The warnings that need the live state. {@link Reviewer} takes them from a node's preview. */
final class LiveDangers {
  private LiveDangers() {}

  static List<Danger> of(Preview preview) {
    List<Danger> dangers = new ArrayList<>();
    if (!preview.actions().isEmpty()) {
      dangers.add(
          danger(
              preview,
              Code.ACTS_AT_ONCE,
              "would immediately " + String.join(", and ", preview.actions())));
    }
    Preview.MovePreview move = preview.move();
    if (move != null) {
      dangers.add(move(preview, move));
    }
    if (preview.canFailOverNow()
        && !preview.canFailOverAfter()
        && preview.effect() != Preview.Effect.RETIRED) {
      dangers.add(
          danger(
              preview,
              Code.CANNOT_FAIL_OVER,
              "could no longer fail over: " + messages(preview.cannotFailOver())));
    }
    if (!preview.held().isEmpty()) {
      dangers.add(
          danger(preview, Code.HELD, "would not be applied in full: " + messages(preview.held())));
    }
    return dangers;
  }

  private static Danger move(Preview preview, Preview.MovePreview move) {
    return switch (move.fate()) {
      case RUNS ->
          danger(
              preview,
              Code.MOVES,
              "moves from %s to %s when this is merged; writes stop during the switchover"
                  .formatted(preview.owner(), move.to()));
      case STALE ->
          danger(
              preview,
              Code.MOVE_REFUSED,
              "would not move to %s: the move is stale, because the plan is at generation %s"
                  .formatted(move.to(), preview.generation()));
      case REFUSED ->
          danger(
              preview,
              Code.MOVE_REFUSED,
              "would not move to %s in its current state, and a refused move is not retried: %s"
                  .formatted(move.to(), messages(move.dryRun().refusals())));
    };
  }

  private static String messages(List<Finding> findings) {
    return findings.stream().map(Finding::message).collect(joining("; "));
  }

  private static Danger danger(Preview preview, Code code, String message) {
    return new Danger(preview.plan(), code, message);
  }
}
