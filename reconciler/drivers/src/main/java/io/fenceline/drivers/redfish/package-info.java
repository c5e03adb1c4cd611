/** The driver for a BMC that speaks Redfish. */
@NullMarked
package io.fenceline.drivers.redfish;

import org.jspecify.annotations.NullMarked;
