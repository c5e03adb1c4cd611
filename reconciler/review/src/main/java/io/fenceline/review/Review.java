package io.fenceline.review;

import io.fenceline.core.whatif.Preview;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What merging one commit into another would do. Its JSON form is the output of {@code diff}.
 *
 * @param errors why the merge result would be refused, or cannot be made
 * @param dangers the worst first
 * @param notes what the reader should know of how this was made
 * @param live null if no node was asked, or none answered
 */
public record Review(
    String base,
    String head,
    Result result,
    boolean touchesPlanFiles,
    List<String> errors,
    List<Danger> dangers,
    List<PlanReview> plans,
    List<String> notes,
    @Nullable LiveSource live) {
  /** The verdict on the merge. */
  public enum Result {
    SAME,
    DIFFERS,
    INVALID,
    CONFLICT
  }

  /** The node that gave the live state, and the commit that it has accepted. */
  public record LiveSource(String node, @Nullable String accepted) {}

  /**
   * One plan that would change.
   *
   * @param from the templates and Devices whose edits bring some of the changes
   */
  public record PlanReview(
      PlanName plan,
      Kind kind,
      List<FieldChange> changes,
      List<String> from,
      @Nullable Preview live) {}

  /**
   * How a plan differs from the base. An unchanged one is listed if the node is behind the base.
   */
  public enum Kind {
    ADDED,
    CHANGED,
    REMOVED,
    UNCHANGED
  }

  public boolean isMergeable() {
    return result == Result.SAME || result == Result.DIFFERS;
  }

  /** One line, which is also the commit's status. */
  public String summary() {
    return switch (result) {
      case CONFLICT -> "the plan files cannot be merged as they are";
      case INVALID -> "invalid: " + count(errors.size(), "error");
      case SAME, DIFFERS ->
          plans.isEmpty()
              ? "no plan changes"
              : count(plans.size(), "plan")
                  + " would change"
                  + (dangers.isEmpty() ? "" : ", with " + count(dangers.size(), "danger"));
    };
  }

  static String count(int number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
