package io.fenceline.engine.store;

import io.fenceline.model.plan.NodeName;

/**
 * Written by a node that has received a webhook, to make the leader read Git at once. The leader
 * reacts to the write and ignores the content.
 */
public record GitRefreshRequest(NodeName node) {}
