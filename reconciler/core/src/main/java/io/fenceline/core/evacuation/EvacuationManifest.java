package io.fenceline.core.evacuation;

import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The plans of an evacuation in their order, or one page of them. It never changes. */
public record EvacuationManifest(List<Line> lines) {
  /**
   * All pages are written in the transaction that begins an evacuation, which limits their size.
   */
  public static final int MAX_PLANS = 10_000;

  private static final int PLANS_PER_PAGE = 100;

  /**
   * One plan.
   *
   * @param generation when it was selected; a plan that has left it was moved by something else
   * @param wave from 1, and above that of every plan here that it depends on
   * @param group the same for plans that are revoked together; 0 for one that waits unrevoked
   * @param chosen the site that it goes to, if the order names a zone
   */
  public record Line(
      PlanName plan, Generation generation, int wave, int group, @Nullable SiteName chosen) {
    public SiteName destination(EvacuationOrder order) {
      return chosen == null ? order.to() : chosen;
    }
  }

  public List<EvacuationManifest> pages() {
    return IntStream.iterate(0, first -> first < lines.size(), first -> first + PLANS_PER_PAGE)
        .mapToObj(first -> lines.subList(first, Math.min(first + PLANS_PER_PAGE, lines.size())))
        .map(page -> new EvacuationManifest(List.copyOf(page)))
        .toList();
  }
}
