/** Runs driver calls for the engine: threads, deadlines, opened devices and secrets. */
@NullMarked
package io.fenceline.server.devices;

import org.jspecify.annotations.NullMarked;
