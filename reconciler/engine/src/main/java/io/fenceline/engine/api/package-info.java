/**
 * The interfaces through which the server uses a node, and the records that they take and return.
 * Start at {@link io.fenceline.engine.api.NodeApi}.
 */
@NullMarked
package io.fenceline.engine.api;

import org.jspecify.annotations.NullMarked;
