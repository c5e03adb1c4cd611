/** The driver for a Linux watchdog device: a dead-man switch that reboots the node's own host. */
@NullMarked
package io.fenceline.drivers.watchdog;

import org.jspecify.annotations.NullMarked;
