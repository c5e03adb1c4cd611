/**
 * Whole nodes on simulated ports, from one seed, with the promises checked against what really
 * happens.
 */
@NullMarked
package io.fenceline.sim;

import org.jspecify.annotations.NullMarked;
