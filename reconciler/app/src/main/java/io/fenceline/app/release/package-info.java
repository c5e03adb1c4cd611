/** Removes start gates on a host without the store, and keeps the record of who did. */
@NullMarked
package io.fenceline.app.release;

import org.jspecify.annotations.NullMarked;
