/**
 * The driver that fences a systemd service by stopping and masking it. {@code SystemdDevice} fences
 * and unfences, {@code ServiceStatus} turns what systemd and the kernel report into a reading, and
 * {@code SystemdStartGate} keeps the service stopped after a reboot until the node permits it.
 */
@NullMarked
package io.fenceline.drivers.systemd;

import org.jspecify.annotations.NullMarked;
