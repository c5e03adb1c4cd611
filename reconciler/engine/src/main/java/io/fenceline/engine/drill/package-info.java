/** A node's part in drills. The package {@code core.drill} describes the protocol. */
@NullMarked
package io.fenceline.engine.drill;

import org.jspecify.annotations.NullMarked;
