/**
 * Compares what the store says and what the nodes do with ground truth. It shares no rule with the
 * core.
 */
@NullMarked
package io.fenceline.sim.promises;

import org.jspecify.annotations.NullMarked;
