package io.fenceline.engine.store;

import io.fenceline.model.plan.NodeName;

/**
 * Names the process that leads.
 *
 * @param term a random id for this leadership. A revision would not do, because revisions repeat
 *     after etcd is restored from a snapshot
 */
public record LeaderRecord(NodeName node, String incarnation, String term) {}
