/** Copies the store to a backup, and merges one into it. The file itself is the caller's. */
@NullMarked
package io.fenceline.engine.backup;

import org.jspecify.annotations.NullMarked;
