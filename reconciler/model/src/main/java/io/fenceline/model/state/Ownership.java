package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import org.jspecify.annotations.Nullable;

/**
 * Who holds a plan.
 *
 * @param lastOwner the last site to have reached ACTIVE, where an abort leads
 */
public record Ownership(
    Phase phase, Generation generation, @Nullable SiteName owner, @Nullable SiteName lastOwner) {
  public static final Ownership PENDING = new Ownership(Phase.PENDING, Generation.NONE, null, null);

  public Ownership withPhase(Phase value) {
    return new Ownership(value, generation, owner, lastOwner);
  }
}
