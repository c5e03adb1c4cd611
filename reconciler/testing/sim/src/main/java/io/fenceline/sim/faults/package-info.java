/**
 * Random faults, commits and commands. Every fault mends itself, at the latest when its storm ends.
 */
@NullMarked
package io.fenceline.sim.faults;

import org.jspecify.annotations.NullMarked;
