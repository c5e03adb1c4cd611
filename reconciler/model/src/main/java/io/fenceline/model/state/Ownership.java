package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Who holds a plan.
 *
 * @param lastOwner the last site to have reached ACTIVE, where an abort leads
 */
@RecordBuilder
public record Ownership(
    Phase phase, Generation generation, @Nullable SiteName owner, @Nullable SiteName lastOwner)
    implements OwnershipBuilder.With {
  public static final Ownership PENDING = new Ownership(Phase.PENDING, Generation.NONE, null, null);
}
