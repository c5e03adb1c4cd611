/**
 * Device calls. A rule asks for one with a {@code Want}. The leader stores it as a {@code
 * DeviceCall} in a {@code CallRecord}, and the node that runs it adds a {@code CallResult}.
 */
@NullMarked
package io.fenceline.model.call;

import org.jspecify.annotations.NullMarked;
