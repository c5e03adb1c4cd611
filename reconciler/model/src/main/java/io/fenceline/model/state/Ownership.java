package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Which site owns a plan.
 *
 * @param owner null between a revoke and the next grant, and while the plan is pending, frozen or
 *     retired
 * @param lastOwner the last site that reached ACTIVE. An abort goes back to it
 */
@RecordBuilder
public record Ownership(
    Phase phase, Generation generation, @Nullable SiteName owner, @Nullable SiteName lastOwner)
    implements OwnershipBuilder.With {
  public static final Ownership PENDING = new Ownership(Phase.PENDING, Generation.NONE, null, null);
}
