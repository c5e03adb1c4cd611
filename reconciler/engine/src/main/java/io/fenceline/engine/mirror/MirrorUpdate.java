package io.fenceline.engine.mirror;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What one batch of writes changed.
 *
 * @param plans those with a changed state, call, request or shared device
 * @param edited those that a newly accepted commit adds, changes or drops
 * @param everyPlan whether something changed that any plan's decisions may rest on
 * @param source whether the record of the repository changed
 * @param gitRefreshRequested whether a node has been told that the repository changed
 * @param ownHeartbeat whether a report of this process came back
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
