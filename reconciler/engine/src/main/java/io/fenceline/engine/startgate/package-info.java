/**
 * Installs, opens and removes the start gates of the workloads on this node's host. The states,
 * invariants and races are described in {@link io.fenceline.core.startgate}.
 */
@NullMarked
package io.fenceline.engine.startgate;

import org.jspecify.annotations.NullMarked;
