/**
 * {@code fenceline release}: removes the start gates of a host without the store, for when
 * Fenceline itself is in the way, and records who did that.
 */
@NullMarked
package io.fenceline.server.release;

import org.jspecify.annotations.NullMarked;
