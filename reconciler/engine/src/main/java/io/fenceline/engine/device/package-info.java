/**
 * How every part of a node calls a driver. {@link io.fenceline.engine.device.TaskFactory} builds a
 * task, and {@link io.fenceline.engine.device.DeviceCaller} runs it and brings the result back to
 * the site loop. {@code engine.agent} describes the life of a call.
 */
@NullMarked
package io.fenceline.engine.device;

import org.jspecify.annotations.NullMarked;
