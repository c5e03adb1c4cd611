/** A route that is a name in DNS. */
@NullMarked
package io.fenceline.drivers.dns;

import org.jspecify.annotations.NullMarked;
