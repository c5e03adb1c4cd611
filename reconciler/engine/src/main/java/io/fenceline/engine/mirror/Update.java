package io.fenceline.engine.mirror;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.PlanName;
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
 * @param prompted whether a node has been told that the repository changed
 * @param ownReport whether a report of this process came back
 * @param evacuations whether a record of an evacuation changed
 */
public record Update(
    Set<PlanName> plans,
    List<PlanName> edited,
    boolean everyPlan,
    boolean source,
    boolean prompted,
    boolean ownReport,
    boolean evacuations,
    Map<OperationId, Reply> replies) {}
