package io.fenceline.core.evacuation;

import io.fenceline.model.plan.PlanName;
import java.util.Map;
import java.util.Set;

/**
 * What an evacuation does next.
 *
 * @param changes the records that no longer say how their plans fare
 * @param plansWithSlot the plans that have a slot and have not started; the next round leaves it to
 *     them
 * @param state the evacuation's, once the changes are written
 * @param underWay whether a failover is taking any of its plans to the destination
 * @param frozen whether any of its plans is, which shows that the store was lost
 */
public record EvacuationRound(
    Map<PlanName, PlanResult> changes,
    Map<PlanName, EvacuationRequest> requests,
    Set<PlanName> plansWithSlot,
    Evacuation.State state,
    boolean underWay,
    boolean frozen) {}
