/** A route that is a floating IP address on the owner's host. */
@NullMarked
package io.fenceline.drivers.address;

import org.jspecify.annotations.NullMarked;
