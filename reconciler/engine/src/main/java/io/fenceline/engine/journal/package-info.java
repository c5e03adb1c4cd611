/**
 * What a node keeps on its own disk, so that it can raise shields and fence its site without the
 * store, and can tell when the store has lost data.
 */
@NullMarked
package io.fenceline.engine.journal;

import org.jspecify.annotations.NullMarked;
