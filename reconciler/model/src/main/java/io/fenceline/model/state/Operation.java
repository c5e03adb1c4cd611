package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change of owner that is under way, as it is stored. {@code FailoverSteps} lists what each kind
 * does.
 *
 * @param from the site that held the plan before; set at the revoke
 * @param backedGrant the generation of that site's grant, while its self-fence may stand in for
 *     proof
 * @param stageBegan the tick of the request, of the revoke or of the grant, depending on the stage
 * @param confirmingSince set while the proofs and shields are being read for the last time
 * @param replaces the operation that was under way before. It goes on if this one is called off
 *     before its revoke.
 * @param obstacles what it has tried without success, and is still waiting for
 * @param failure why a planned failover turned back
 * @param writer the site whose writes it must carry over; set at the revoke, except in a recovery
 * @param preparedAgain whether a switchover has begun its preparation for a second time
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
    @Nullable PreviousWriter writer,
    @Nullable LagWait lagWait,
    boolean preparedAgain)
    implements OperationBuilder.With {
  /** The lowest lag that a switchover has seen while it waits for its destination, and when. */
  public record LagWait(long bytes, Tick since) {}

  /**
   * Selects the steps. Code that needs to know what an operation does asks {@code FailoverSteps}.
   */
  public enum Kind {
    /** A new plan goes to its initial owner. */
    ADOPTION,
    /** An unplanned failover, manual or automatic. */
    FAILOVER,
    /** A switchover, in which a healthy owner hands over. */
    PLANNED,
    /** Back to the last owner. */
    RETURN,
    /** A frozen plan gets an owner again. */
    RECOVERY
  }

  /** How far it has got. The steps within a stage are not stored. */
  public enum Stage {
    /** A switchover gets ready. The plan is run as if there were no operation. */
    PREPARE,
    /** Just before the revoke. */
    RAISE,
    /** Between the revoke and the grant. */
    FENCE,
    /** After the grant. */
    UNFENCE
  }

  public static Operation begin(Origin origin, Kind kind, SiteName to, Consent consent, Tick now) {
    return new Operation(
        origin,
        kind,
        to,
        null,
        null,
        consent,
        Stage.RAISE,
        now,
        null,
        null,
        List.of(),
        null,
        null,
        null,
        false);
  }

  public boolean isPreparing() {
    return stage == Stage.PREPARE;
  }

  public boolean precedesRevoke() {
    return stage == Stage.PREPARE || stage == Stage.RAISE;
  }

  public boolean leadsTo(SiteName site) {
    return to.equals(site) || (replaces != null && replaces.leadsTo(site));
  }

  public Operation entering(Stage next, Tick now) {
    return withStage(next)
        .withStageBegan(now)
        .withConfirmingSince(null)
        .withReplaces(null)
        .withLagWait(null)
        .withObstacles(List.of());
  }

  /** This operation, and any that it would replace, relying no more on a site's self-fence. */
  public Operation withoutSelfFenceOf(SiteName site) {
    return withBackedGrant(site.equals(from) ? null : backedGrant)
        .withReplaces(replaces == null ? null : replaces.withoutSelfFenceOf(site));
  }
}
