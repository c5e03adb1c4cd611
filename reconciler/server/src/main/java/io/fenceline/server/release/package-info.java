/** Removes start gates on a host without the store, and keeps the record of who did. */
@NullMarked
package io.fenceline.server.release;

import org.jspecify.annotations.NullMarked;
