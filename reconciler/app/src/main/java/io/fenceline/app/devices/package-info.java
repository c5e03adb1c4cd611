/** Runs driver calls for the engine: threads, deadlines, opened devices and secrets. */
@NullMarked
package io.fenceline.app.devices;

import org.jspecify.annotations.NullMarked;
