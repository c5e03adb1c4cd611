package io.fenceline.core.evacuation;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the leader sees of an evacuation's plans. */
public interface EvacuationInputs {
  /** Read before the plan's state, which is then at least as new. */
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
