package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change of owner, under way.
 *
 * @param from the site that held the plan before it
 * @param backedGrant the generation of that site's grant, while its self-fence may stand in for
 *     proof
 * @param confirmingSince set while the proofs and shields are being read for the last time
 * @param replaces the operation that goes on if this one cannot raise its shields
 * @param obstacles what it has tried and is still waiting for
 * @param failure why a planned failover turned back
 * @param writer set at the revoke, unless a recovery does not know who wrote last
 */
@RecordBuilder
public record Operation(
    Origin origin,
    Kind kind,
    SiteName to,
    @Nullable SiteName from,
    @Nullable Generation backedGrant,
    Consent consent,
    Stage stage,
    Tick stageBegan,
    @Nullable Tick confirmingSince,
    @Nullable Operation replaces,
    List<Finding> obstacles,
    @Nullable String failure,
    @Nullable PreviousWriter writer)
    implements OperationBuilder.With {
  /** The kinds of operation. */
  public enum Kind {
    ADOPTION,
    FAILOVER,
    PLANNED,
    /** Back to the last owner. */
    RETURN,
    RECOVERY
  }

  /** Its stages: before the revoke, between the revoke and the grant, and after the grant. */
  public enum Stage {
    RAISE,
    FENCE,
    UNFENCE
  }

  public static Operation begin(Origin origin, Kind kind, SiteName to, Consent consent, Tick now) {
    return new Operation(
        origin, kind, to, null, null, consent, Stage.RAISE, now, null, null, List.of(), null, null);
  }

  public boolean leadsTo(SiteName site) {
    return to.equals(site) || (replaces != null && replaces.leadsTo(site));
  }

  public Operation entering(Stage next, Tick now) {
    return new Operation(
        origin,
        kind,
        to,
        from,
        backedGrant,
        consent,
        next,
        now,
        null,
        null,
        List.of(),
        failure,
        writer);
  }

  /** This operation, and any that it would replace, relying no more on a site's self-fence. */
  public Operation withoutSelfFenceOf(SiteName site) {
    return withBackedGrant(site.equals(from) ? null : backedGrant)
        .withReplaces(replaces == null ? null : replaces.withoutSelfFenceOf(site));
  }
}
