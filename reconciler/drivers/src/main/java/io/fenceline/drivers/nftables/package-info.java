/** The driver for a shield in the Linux packet filter. */
@NullMarked
package io.fenceline.drivers.nftables;

import org.jspecify.annotations.NullMarked;
