/** The records through which the leader has devices called, and hears back. */
@NullMarked
package io.fenceline.model.call;

import org.jspecify.annotations.NullMarked;
