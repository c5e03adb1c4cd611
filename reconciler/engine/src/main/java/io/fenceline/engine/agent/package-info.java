/** A node's duties towards devices: recorded calls, routine checks, and shields at boot. */
@NullMarked
package io.fenceline.engine.agent;

import org.jspecify.annotations.NullMarked;
