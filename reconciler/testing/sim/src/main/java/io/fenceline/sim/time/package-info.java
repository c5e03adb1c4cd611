/** Simulated time, and processes that can be frozen and killed. */
@NullMarked
package io.fenceline.sim.time;

import org.jspecify.annotations.NullMarked;
