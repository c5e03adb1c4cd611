/** The records through which the leader has devices called, and hears back. */
@NullMarked
package io.fenceline.core.calls;

import org.jspecify.annotations.NullMarked;
