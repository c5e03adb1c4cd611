/**
 * The driver for a BMC that speaks IPMI 2.0 over the network. {@code IpmiDevice} is the power
 * fence, and {@code IpmiWatchdog} the dead-man switch. Both send their requests with {@code
 * Ipmitool}.
 */
@NullMarked
package io.fenceline.drivers.ipmi;

import org.jspecify.annotations.NullMarked;
