/** The internal driver behind a site's {@code probe}. */
@NullMarked
package io.fenceline.drivers.probe;

import org.jspecify.annotations.NullMarked;
