/** The driver that stops and masks a systemd service. */
@NullMarked
package io.fenceline.drivers.systemd;

import org.jspecify.annotations.NullMarked;
