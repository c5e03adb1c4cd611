/** Scenarios written as words, and run on the simulator in fair weather. */
@NullMarked
package io.fenceline.sim.scenario;

import org.jspecify.annotations.NullMarked;
