/** A node's copy of the store's live keys. One loop writes it, and any thread may read it. */
@NullMarked
package io.fenceline.engine.mirror;

import org.jspecify.annotations.NullMarked;
