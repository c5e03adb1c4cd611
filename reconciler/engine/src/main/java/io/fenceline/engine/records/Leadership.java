package io.fenceline.engine.records;

import io.fenceline.core.plan.NodeName;

/**
 * Who leads.
 *
 * @param term random, because revisions repeat after a restore
 */
public record Leadership(NodeName node, String incarnation, String term) {}
