/** The simulator's store. */
@NullMarked
package io.fenceline.sim.store;

import org.jspecify.annotations.NullMarked;
