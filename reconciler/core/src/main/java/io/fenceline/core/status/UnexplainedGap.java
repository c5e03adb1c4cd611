package io.fenceline.core.status;

import io.fenceline.core.failover.FailoverAdvice;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Makes sure that the attention list gives a cause whenever a plan cannot fail over. The added item
 * has a code of its own, because alerts on a code such as SITE_DOWN mean that it has happened, and
 * not that a failover would run into it.
 */
public final class UnexplainedGap {
  /** The status has these in full under attention, and again in short as reasons. */
  private static final Set<Code> LISTED_TWICE =
      Set.of(Code.OWES_FENCE, Code.MISWIRED, Code.PREPARING, Code.DRIFT);

  private static final Set<Code> FOLLOW_FROM_SITE_DOWN = Set.of(Code.DEVICE_SILENT, Code.NOT_READY);

  /** Whatever is on the attention list says more than these do. */
  private static final Set<Code> GENERAL = Set.of(Code.BUSY, Code.WRONG_STATE);

  private UnexplainedGap() {}

  /** The attention item for the first reason, unless the list already gives one of the reasons. */
  static Optional<Finding> of(List<Finding> gaps, List<Finding> attention) {
    boolean explained =
        gaps.stream()
            .anyMatch(
                gap ->
                    isExplainedBy(attention, gap)
                        || FailoverAdvice.onlyRepeats(gap, attention)
                        || (GENERAL.contains(gap.code()) && !attention.isEmpty()));
    return gaps.stream()
        .filter(gap -> !explained)
        .findFirst()
        .map(gap -> new Finding(Code.CANNOT_FAIL_OVER, gap.site(), gap.message(), gap.remedies()));
  }

  /** The attention list for a view that also shows the reasons. */
  public static List<Finding> omitFrom(List<Finding> attention) {
    return attention.stream().filter(item -> item.code() != Code.CANNOT_FAIL_OVER).toList();
  }

  /** Whether a reason for not being able to fail over would only repeat the attention list. */
  public static boolean isExplainedBy(List<Finding> attention, Finding gap) {
    if (gap.code() == Code.NOT_IN_SYNC
        && attention.stream().anyMatch(shown -> shown.code() == Code.NONE_IN_SYNC)) {
      return true;
    }
    return attention.stream()
        .filter(shown -> Objects.equals(shown.site(), gap.site()))
        .anyMatch(
            shown ->
                shown.equals(gap)
                    || (shown.code() == gap.code() && LISTED_TWICE.contains(gap.code()))
                    || (shown.code() == Code.SITE_DOWN
                        && FOLLOW_FROM_SITE_DOWN.contains(gap.code())));
  }
}
