/**
 * The driver for a BMC that speaks Redfish. A fence powers the host off ({@code
 * RedfishPowerChange}), and then sets it to stay off after a power cut ({@code
 * RestorePolicyChange}), which makes the fence durable. Vendors keep that setting in different
 * places, which {@code RedfishVendor} lists.
 */
@NullMarked
package io.fenceline.drivers.redfish;

import org.jspecify.annotations.NullMarked;
