/**
 * The driver for HAProxy, through its runtime API. {@code ServerFence} takes a site's server out of
 * a backend, and {@code AclShield} has a frontend reject the other sites. {@code HaproxyDevice}
 * applies either to every instance, and to the old processes that a reload leaves running.
 */
@NullMarked
package io.fenceline.drivers.haproxy;

import org.jspecify.annotations.NullMarked;
