/**
 * Runs the real drivers for the engine. The engine never blocks, while a driver may block, hang,
 * crash or print a secret. {@link io.fenceline.server.devices.DriverDevices} gives each call a
 * thread from a {@code CallPool} and a deadline, opens the device through {@code OpenDevices},
 * calls it through {@code DriverInvocation}, and passes the result through a {@code
 * SecretRedactor}.
 */
@NullMarked
package io.fenceline.server.devices;

import org.jspecify.annotations.NullMarked;
