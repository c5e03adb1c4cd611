package io.fenceline.engine.store;

import io.fenceline.model.plan.NodeName;

/**
 * Who leads.
 *
 * @param term random, because revisions repeat after a restore
 */
public record LeaderRecord(NodeName node, String incarnation, String term) {}
