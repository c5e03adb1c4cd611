/** One seed from adoption through a storm to rest, and campaigns of many seeds. */
@NullMarked
package io.fenceline.sim.campaign;

import org.jspecify.annotations.NullMarked;
