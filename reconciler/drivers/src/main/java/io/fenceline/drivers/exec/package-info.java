/** The driver that runs an operator's own program. */
@NullMarked
package io.fenceline.drivers.exec;

import org.jspecify.annotations.NullMarked;
