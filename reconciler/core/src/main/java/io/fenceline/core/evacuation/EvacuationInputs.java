package io.fenceline.core.evacuation;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@link EvacuationScheduler} needs to know of the plans. The leader answers from its mirror.
 */
public interface EvacuationInputs {
  /** Call this before {@link #state}, so that the state is at least as new as the result. */
  PlanResult result(PlanName plan);

  /** How long ago that record was written. */
  Duration resultAge(PlanName plan);

  /** Null for a plan that is unknown or retired. */
  @Nullable PlanState state(PlanName plan);

  /** Whether the plan exists, and no record says where it serves. */
  boolean hasUnknownOwner(PlanName plan);

  /** Why nothing is decided for the plan, if that is so. */
  Optional<String> halted(PlanName plan);

  Instant wallClock();
}
