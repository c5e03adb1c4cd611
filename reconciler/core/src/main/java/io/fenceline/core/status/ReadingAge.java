package io.fenceline.core.status;

import io.fenceline.driver.Place;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RoutineCheck;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How old a target's reading can be. An unchanged reading is not stored, so its exact age is not
 * known. The bounds follow from its check's schedule and the heartbeats of the node that makes it.
 *
 * @param intervalSeconds how often it is read; null if it has no routine check now
 * @param atMostSeconds null unless a node that sends heartbeats is reading it
 * @param atLeastSeconds how long the node that should read it has been silent; otherwise null
 */
public record ReadingAge(
    @Nullable Duration intervalSeconds,
    @Nullable Duration atMostSeconds,
    @Nullable Duration atLeastSeconds) {

  /** Nothing is known of its age. */
  public static final ReadingAge UNKNOWN = new ReadingAge(null, null, null);

  static ReadingAge of(PlanContext context, SiteEvidence site, Target target) {
    Optional<RoutineCheck> check = RoutineCheck.readingOf(context.state(), site.site(), target);
    if (check.isEmpty() || site.of(target).evidence() == null) {
      return UNKNOWN;
    }
    Duration interval = check.get().interval();
    NodeName reader = target.runOn() == Place.SITE ? site.site().node() : context.facts().leader();
    if (reader == null) {
      return new ReadingAge(interval, null, null);
    }
    Facts.NodeFacts node = context.facts().nodes().get(reader);
    if (node == null || !node.isLive()) {
      return new ReadingAge(
          interval, null, Duration.ofSeconds(context.silence(reader).toSeconds()));
    }
    // Heartbeats also stop arriving while this node is cut off from the store.
    Duration unheard = Duration.ofSeconds(node.heartbeatAge().toSeconds());
    Duration bound =
        interval
            .plus(target.timeout())
            .plus(node.checksOverdueBy())
            .plus(Collections.max(List.of(unheard, node.silentAfter())));
    return new ReadingAge(interval, bound, null);
  }
}
