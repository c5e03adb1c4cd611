package io.fenceline.engine.mirror;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What one batch of the store's writes changed in the mirror.
 *
 * @param plans the plans with a changed state, call, request or shared device
 * @param edited the plans that a newly accepted commit adds, changes or drops
 * @param everyPlan whether every plan must be decided again, as when a node falls silent
 * @param source whether the record of the accepted commit changed
 * @param gitRefreshRequested whether a node has asked for Git to be read now
 * @param ownHeartbeat whether a heartbeat of this process came back
 * @param evacuations whether a record of an evacuation changed
 */
@RecordBuilder
public record MirrorUpdate(
    Set<PlanName> plans,
    List<PlanName> edited,
    boolean everyPlan,
    boolean source,
    boolean gitRefreshRequested,
    boolean ownHeartbeat,
    boolean evacuations,
    Map<OperationId, Reply> replies)
    implements MirrorUpdateBuilder.With {}
