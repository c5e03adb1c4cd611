/** The driver for a BMC that speaks IPMI 2.0 over the network. */
@NullMarked
package io.fenceline.drivers.ipmi;

import org.jspecify.annotations.NullMarked;
