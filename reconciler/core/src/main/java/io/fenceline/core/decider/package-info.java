/** The one entry point: a plan's state and facts in, and everything to commit out. */
@NullMarked
package io.fenceline.core.decider;

import org.jspecify.annotations.NullMarked;
