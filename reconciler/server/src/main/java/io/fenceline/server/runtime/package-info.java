/** The real event loop behind the engine's {@code Scheduler} port, and the text and JSON logs. */
@NullMarked
package io.fenceline.server.runtime;

import org.jspecify.annotations.NullMarked;
