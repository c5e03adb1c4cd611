/** A Redfish BMC that switches whatever it is wired to. */
@NullMarked
package io.fenceline.standins.redfish;

import org.jspecify.annotations.NullMarked;
