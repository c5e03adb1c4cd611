/** What the engine's parts share: a node's identity, and a way to use the store from a loop. */
@NullMarked
package io.fenceline.engine.support;

import org.jspecify.annotations.NullMarked;
