/** A node's part in routes. The package {@code core.route} describes the protocol. */
@NullMarked
package io.fenceline.engine.route;

import org.jspecify.annotations.NullMarked;
