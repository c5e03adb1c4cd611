package io.fenceline.engine.store;

import io.fenceline.model.plan.NodeName;

/** A node's word that the repository may have changed. Only the writing of it matters. */
public record GitRefreshRequest(NodeName node) {}
