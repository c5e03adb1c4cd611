/** Wires the adapters into one running node. */
@NullMarked
package io.fenceline.server.wiring;

import org.jspecify.annotations.NullMarked;
