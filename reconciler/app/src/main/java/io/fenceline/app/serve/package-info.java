/** Wires the adapters into one running node. */
@NullMarked
package io.fenceline.app.serve;

import org.jspecify.annotations.NullMarked;
