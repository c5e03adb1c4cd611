/**
 * Random faults, commits and commands. Each fault is repaired after a random time, or at the latest
 * when {@code FaultInjector} ends.
 */
@NullMarked
package io.fenceline.sim.faults;

import org.jspecify.annotations.NullMarked;
