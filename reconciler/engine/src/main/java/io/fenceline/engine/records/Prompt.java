package io.fenceline.engine.records;

import io.fenceline.core.plan.NodeName;

/** A node's word that the repository may have changed. Only the writing of it matters. */
public record Prompt(NodeName node) {}
